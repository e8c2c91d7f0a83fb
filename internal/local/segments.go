package local

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The broker keeps a partition as OFFSET.dat files of Kafka record batches. Beside each, OFFSET.idx
// gains an entry per batch, written after the batch and before its acknowledgement.
const (
	indexEntryBytes  = 15
	batchHeaderBytes = 61
	// Positions in a batch's header.
	lengthAt, lengthEnd, checksumAt, attributesAt, lastDeltaAt = 8, 12, 17, 21, 23

	transactionalBit, controlBit = 0x10, 0x20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checkBrokerFolder refuses a folder from which the broker would silently drop acknowledged records:
// at its start it cuts a segment off at the first bad batch, and ignores data that it has no list of.
func checkBrokerFolder(dir string) error {
	partitions, err := os.ReadDir(filepath.Join(dir, "partitions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, partition := range partitions {
		if !partition.IsDir() {
			continue
		}
		if err := checkPartition(dir, filepath.Join(dir, "partitions", partition.Name())); err != nil {
			return fmt.Errorf("the broker's data is damaged, and was left as it is: %w. "+
				"Put back a copy of %s, or restore an export into a new data folder", err, dir)
		}
	}
	return nil
}

func checkPartition(brokerDir, dir string) error {
	bases, err := segmentBases(dir)
	if err != nil || len(bases) == 0 {
		return err
	}
	for _, list := range []string{"meta.json", "topics.json"} {
		if _, err := os.Stat(filepath.Join(brokerDir, list)); err != nil {
			return err
		}
	}
	next := bases[0]
	for i, base := range bases {
		name := filepath.Join(dir, strconv.FormatInt(base, 10))
		if base != next {
			return fmt.Errorf("%s.dat should start at offset %d", name, next)
		}
		if next, err = checkSegment(name, base, i == len(bases)-1); err != nil {
			return err
		}
	}
	return nil
}

// segmentBases also counts an index whose segment has gone, so that the loss is noticed.
func segmentBases(dir string) ([]int64, error) {
	files, err := os.ReadDir(dir)
	var bases []int64
	for _, file := range files {
		stem, extension, _ := strings.Cut(file.Name(), ".")
		if base, err := strconv.ParseInt(stem, 10, 64); err == nil && (extension == "dat" || extension == "idx") {
			bases = append(bases, base)
		}
	}
	slices.Sort(bases)
	return slices.Compact(bases), err
}

// checkSegment returns the offset after the segment's last sound batch. The only damage
// that it lets pass is what a crash leaves: an unfinished batch, last of all and never indexed.
func checkSegment(name string, base int64, isLast bool) (next int64, err error) {
	var indexed int
	if info, err := os.Stat(name + ".idx"); err == nil {
		indexed = int(info.Size() / indexEntryBytes)
	}
	scan, err := scanSegment(name+".dat", base)
	if err != nil {
		return 0, err
	}
	sound := len(scan.inTransaction)
	if indexed > sound || scan.hasBadTail && (!isLast || indexed < sound) {
		return 0, fmt.Errorf("%s.dat is unreadable from byte %d, offset %d", name, scan.soundBytes, scan.next)
	}
	if indexed < sound {
		err = completeIndex(name+".idx", indexed, scan.inTransaction[indexed:])
	}
	return scan.next, err
}

type segmentScan struct {
	inTransaction []bool // one per sound batch
	soundBytes    int64
	next          int64
	hasBadTail    bool
}

func scanSegment(path string, base int64) (segmentScan, error) {
	scan := segmentScan{next: base}
	file, err := os.Open(path)
	if err != nil {
		return scan, err
	}
	defer file.Close()
	reader, buffer := bufio.NewReaderSize(file, 1<<20), make([]byte, 64<<10)
	for header := make([]byte, batchHeaderBytes); ; {
		if count, err := io.ReadFull(reader, header); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			scan.hasBadTail = count > 0
			return scan, nil
		} else if err != nil {
			return scan, err
		}
		size := lengthEnd + int64(binary.BigEndian.Uint32(header[lengthAt:]))
		checksum := crc32.New(castagnoli)
		checksum.Write(header[attributesAt:])
		count, err := io.CopyBuffer(checksum, io.LimitReader(reader, size-batchHeaderBytes), buffer)
		if err != nil {
			return scan, err
		}
		if batchHeaderBytes+count != size || checksum.Sum32() != binary.BigEndian.Uint32(header[checksumAt:]) ||
			int64(binary.BigEndian.Uint64(header)) != scan.next {
			scan.hasBadTail = true
			return scan, nil
		}
		attributes := binary.BigEndian.Uint16(header[attributesAt:])
		scan.inTransaction = append(scan.inTransaction, attributes&(transactionalBit|controlBit) == transactionalBit)
		scan.soundBytes += size
		scan.next += int64(binary.BigEndian.Uint32(header[lastDeltaAt:])) + 1
	}
}

// completeIndex adds the entries that a crash left out. The broker
// does not, and would pair every later batch with the wrong entry.
func completeIndex(path string, indexed int, inTransaction []bool) error {
	var entries []byte
	for _, flagged := range inTransaction {
		entry := [indexEntryBytes]byte{0: 1} // version, checksum, leader epoch, an unused time, flags
		if flagged {
			entry[indexEntryBytes-1] = 1
		}
		entry[1] = byte(crc32.Checksum(entry[2:], castagnoli))
		entries = append(entries, entry[:]...)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(entries, int64(indexed)*indexEntryBytes)
	return errors.Join(err, file.Sync(), file.Close())
}
