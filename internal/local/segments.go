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
	producerAt, producerEpochAt                                = 43, 51

	transactionalBit, controlBit = 0x10, 0x20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A partition is what a scan of its segments has found so far.
type partition struct {
	lastSegment string // its path, without the extension
	next        int64
	// openTransactions has the epoch of each producer whose records no marker follows.
	openTransactions map[int64]int16
}

// checkBrokerFolder refuses a folder from which the broker would silently drop acknowledged records:
// at its start it cuts a segment off at the first bad batch, and ignores data that it has no list of.
// It returns the partitions that have open transactions.
func checkBrokerFolder(dir string) (unsettled []*partition, err error) {
	folders, err := os.ReadDir(filepath.Join(dir, "partitions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		p := &partition{openTransactions: map[int64]int16{}}
		if err := p.check(dir, filepath.Join(dir, "partitions", folder.Name())); err != nil {
			return nil, fmt.Errorf("the broker's data is damaged, and was left as it is: %w. "+
				"Put back a copy of %s, or restore an export into a new data folder", err, dir)
		}
		if len(p.openTransactions) > 0 {
			unsettled = append(unsettled, p)
		}
	}
	return unsettled, nil
}

func (p *partition) check(brokerDir, dir string) error {
	bases, err := segmentBases(dir)
	if err != nil || len(bases) == 0 {
		return err
	}
	for _, list := range []string{"meta.json", "topics.json"} {
		if _, err := os.Stat(filepath.Join(brokerDir, list)); err != nil {
			return err
		}
	}
	p.next = bases[0]
	for i, base := range bases {
		p.lastSegment = filepath.Join(dir, strconv.FormatInt(base, 10))
		if base != p.next {
			return fmt.Errorf("%s.dat should start at offset %d", p.lastSegment, p.next)
		}
		if err := p.checkSegment(p.lastSegment, i == len(bases)-1); err != nil {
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

// checkSegment lets pass only what a crash leaves: an unfinished batch, last of all and never indexed.
func (p *partition) checkSegment(name string, isLast bool) error {
	var indexed int
	if info, err := os.Stat(name + ".idx"); err == nil {
		indexed = int(info.Size() / indexEntryBytes)
	}
	scan, err := p.scanSegment(name + ".dat")
	if err != nil {
		return err
	}
	sound := len(scan.inTransaction)
	if indexed > sound || scan.hasBadTail && (!isLast || indexed < sound) {
		return fmt.Errorf("%s.dat is unreadable from byte %d, offset %d", name, scan.soundBytes, p.next)
	}
	if indexed < sound {
		return completeIndex(name+".idx", indexed, scan.inTransaction[indexed:])
	}
	return nil
}

type segmentScan struct {
	inTransaction []bool // one per sound batch
	soundBytes    int64
	hasBadTail    bool
}

func (p *partition) scanSegment(path string) (scan segmentScan, err error) {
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
			int64(binary.BigEndian.Uint64(header)) != p.next {
			scan.hasBadTail = true
			return scan, nil
		}
		scan.inTransaction = append(scan.inTransaction, p.pass(header))
		scan.soundBytes += size
	}
}

// pass moves past a sound batch, and reports whether it holds a transaction's records.
func (p *partition) pass(header []byte) (inTransaction bool) {
	p.next += int64(binary.BigEndian.Uint32(header[lastDeltaAt:])) + 1
	producer := int64(binary.BigEndian.Uint64(header[producerAt:]))
	switch attributes := binary.BigEndian.Uint16(header[attributesAt:]); {
	case attributes&controlBit != 0:
		delete(p.openTransactions, producer)
	case attributes&transactionalBit != 0:
		p.openTransactions[producer] = int16(binary.BigEndian.Uint16(header[producerEpochAt:]))
		return true
	}
	return false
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
