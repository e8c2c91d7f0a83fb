package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
)

const (
	runBytes    = 16 << 20
	blockBytes  = 16 << 10 // each run needs about two while runs are merged
	headerBytes = 4 + 4
)

// entry is a payload and its place in the order.
type entry struct{ key, payload []byte }

func compareEntries(a, b entry) int { return bytes.Compare(a.key, b.key) }

// split returns the entry that ends some bytes.
func split(data []byte, keyBytes, payloadBytes int) entry {
	payload := len(data) - payloadBytes
	return entry{data[payload-keyBytes : payload], data[payload:]}
}

// spool is a stable external sort: it holds at most limit bytes of payloads, and the rest in sorted, compressed runs on disk.
type spool struct {
	limit   int
	count   int64
	arena   []byte
	entries []entry
	file    *tempFile
	runEnds []int64
}

func (s *spool) add(key, payload []byte) error {
	if len(s.arena)+len(key)+len(payload) > s.limit {
		if err := s.spill(); err != nil {
			return err
		}
	}
	if s.arena == nil {
		s.arena = make([]byte, 0, s.limit)
	}
	s.arena = append(append(s.arena, key...), payload...)
	s.entries = append(s.entries, split(s.arena, len(key), len(payload)))
	s.count++
	return nil
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = newTempFile(); err != nil {
			return err
		}
	}
	slices.SortStableFunc(s.entries, compareEntries)
	buffered := bufio.NewWriterSize(s.file, 256<<10)
	run := s2.NewWriter(buffered, s2.WriterBlockSize(blockBytes), s2.WriterConcurrency(1))
	var header [headerBytes]byte
	for _, e := range s.entries {
		binary.LittleEndian.PutUint32(header[:], uint32(len(e.key)))
		binary.LittleEndian.PutUint32(header[4:], uint32(len(e.payload)))
		_, _ = run.Write(header[:]) // Close returns the first error.
		_, _ = run.Write(e.key)
		_, _ = run.Write(e.payload)
	}
	if err := cmp.Or(run.Close(), buffered.Flush()); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.arena, s.entries, s.runEnds = s.arena[:0], s.entries[:0], append(s.runEnds, end)
	return err
}

// each visits the entries in order, ties as they were added. A payload lasts only for its visit.
func (s *spool) each(visit func(entry) error) error {
	if s.file == nil {
		slices.SortStableFunc(s.entries, compareEntries)
		for _, e := range s.entries {
			if err := visit(e); err != nil {
				return err
			}
		}
		return nil
	}
	if len(s.entries) > 0 {
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.arena, s.entries = nil, nil
	return s.merge(visit)
}

func (s *spool) merge(visit func(entry) error) error {
	var runs runHeap
	var start int64
	for number, end := range s.runEnds {
		r := &run{number: number, reader: s2.NewReader(io.NewSectionReader(s.file, start, end-start), s2.ReaderMaxBlockSize(blockBytes))}
		if more, err := r.advance(); err != nil {
			return err
		} else if more {
			heap.Push(&runs, r)
		}
		start = end
	}
	for len(runs) > 0 {
		if err := visit(runs[0].entry); err != nil {
			return err
		}
		switch more, err := runs[0].advance(); {
		case err != nil:
			return err
		case more:
			heap.Fix(&runs, 0)
		default:
			heap.Pop(&runs)
		}
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

type run struct {
	entry
	number int
	reader io.Reader
	header [headerBytes]byte
	data   []byte
}

func (r *run) advance() (more bool, err error) {
	if _, err = io.ReadFull(r.reader, r.header[:]); errors.Is(err, io.EOF) {
		return false, nil
	}
	if err == nil {
		keyBytes, payloadBytes := int(binary.LittleEndian.Uint32(r.header[:])), int(binary.LittleEndian.Uint32(r.header[4:]))
		r.data = slices.Grow(r.data[:0], keyBytes+payloadBytes)[:keyBytes+payloadBytes]
		r.entry = split(r.data, keyBytes, payloadBytes)
		_, err = io.ReadFull(r.reader, r.data)
	}
	if err != nil {
		return false, tempError(fmt.Errorf("reading it back: %w", err))
	}
	return true, nil
}

type runHeap []*run

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h runHeap) Less(i, j int) bool {
	return cmp.Or(compareEntries(h[i].entry, h[j].entry), h[i].number-h[j].number) < 0
}

func (h *runHeap) Push(item any) {
	r, _ := item.(*run)
	*h = append(*h, r)
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
