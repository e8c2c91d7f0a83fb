package local

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// abortOpenTransactions writes the markers that the broker leaves out after a crash. Without them, readers
// drop the producer's later, committed records too, and the next crash commits the aborted ones.
// Every step can be repeated if this is interrupted.
func abortOpenTransactions(spec childSpec, unsettled []*partition) error {
	// Without what a clean stop saved, the broker takes it for a crash and fences the producers.
	err := os.RemoveAll(filepath.Join(spec.path(""), "session_state.json"))
	for _, p := range unsettled {
		err = errors.Join(err, os.RemoveAll(filepath.Join(filepath.Dir(p.lastSegment), "snapshot.json")))
	}
	if err != nil {
		return err
	}
	cluster, err := openBroker(spec, listenToNoOne)
	if err != nil {
		return err
	}
	cluster.Close()
	for _, p := range unsettled {
		if err := p.appendAbortMarkers(); err != nil {
			return err
		}
	}
	_, err = checkBrokerFolder(spec.path("")) // to index the markers
	return err
}

func listenToNoOne(network, _ string) (net.Listener, error) {
	listener, err := net.Listen(network, loopback(0))
	if err != nil {
		return nil, err
	}
	return listener, listener.Close()
}

func (p *partition) appendAbortMarkers() error {
	var markers []byte
	for producer, epoch := range p.openTransactions {
		markers = append(markers, abortMarker(p.next, producer, epoch)...)
		p.next++
	}
	file, err := os.OpenFile(p.lastSegment+".dat", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(markers)
	return errors.Join(err, file.Sync(), file.Close())
}

func abortMarker(offset, producer int64, epoch int16) []byte {
	// All zeros: the key is version 0 and type "abort", the value version 0 and coordinator epoch 0.
	record := kmsg.Record{Key: make([]byte, 4), Value: make([]byte, 6)}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	now := time.Now().UnixMilli()
	batch := kmsg.RecordBatch{
		FirstOffset: offset, Magic: 2, Attributes: transactionalBit | controlBit, FirstTimestamp: now, MaxTimestamp: now,
		ProducerID: producer, ProducerEpoch: epoch, FirstSequence: -1, NumRecords: 1, Records: record.AppendTo(nil),
	}
	encoded := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[lengthAt:], uint32(len(encoded)-lengthEnd))
	binary.BigEndian.PutUint32(encoded[checksumAt:], crc32.Checksum(encoded[attributesAt:], castagnoli))
	return encoded
}
