package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/allocledger/allocledger/internal/reports/report"
)

const (
	// spoolPieceBytes is what each spool may keep in memory whatever the others hold, so a small request needs nothing shared.
	spoolPieceBytes  = 32 << 10
	spoolMemoryBytes = report.MaxRequestBytes
	spoolDiskBytes   = 2 << 30 // for each token
)

var errSpoolFull = report.NewProblem(http.StatusServiceUnavailable,
	fmt.Sprintf("the server has been busy with over %d GiB of this caller's other requests and answers; try again", spoolDiskBytes>>30))

// spoolSpace is where one token's spools keep their bytes.
type spoolSpace struct {
	memory *semaphore.Weighted // shared by all tokens
	onDisk atomic.Int64
}

func (s *spoolSpace) isFull() bool { return s.onDisk.Load() >= spoolDiskBytes }

type spoolSpaces struct {
	memory  *semaphore.Weighted
	byToken sync.Map
}

func (s *spoolSpaces) of(token string) *spoolSpace {
	space, _ := s.byToken.LoadOrStore(token, &spoolSpace{memory: s.memory})
	return space.(*spoolSpace)
}

// A spool keeps a body while it arrives, or an answer while it leaves, so that no permit is held at a client's pace.
// Its bytes are, in order: whole pieces in memory while there is some to spare, then a temporary file, then the last piece.
type spool struct {
	space     *spoolSpace
	pieces    net.Buffers
	file      *os.File
	fileBytes int64
	last      []byte
}

func (s *spool) size() int64 { return s.piecesBytes() + s.fileBytes + int64(len(s.last)) }

func (s *spool) piecesBytes() int64 { return int64(len(s.pieces)) * spoolPieceBytes }

func (s *spool) Write(text []byte) (written int, err error) {
	for written < len(text) {
		if len(s.last) == spoolPieceBytes {
			if err := s.putAwayLast(); err != nil {
				return written, &outage{"the server cannot write to its temporary folder", err}
			}
		}
		count := min(len(text)-written, spoolPieceBytes-len(s.last))
		s.last = append(s.last, text[written:written+count]...)
		written += count
	}
	return written, nil
}

func (s *spool) putAwayLast() (err error) {
	if s.file == nil && s.space.memory.TryAcquire(spoolPieceBytes) {
		s.pieces, s.last = append(s.pieces, s.last), make([]byte, 0, spoolPieceBytes)
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "allocledger-spool-"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil { // Without a name, it is gone even after a kill.
			return err
		}
	}
	if _, err := s.file.WriteAt(s.last, s.fileBytes); err != nil {
		return err
	}
	s.space.onDisk.Add(spoolPieceBytes)
	s.fileBytes, s.last = s.fileBytes+spoolPieceBytes, s.last[:0]
	return nil
}

// fill reads a body to its end, unless that takes more than the token's share of the disk.
func (s *spool) fill(body io.Reader) error {
	buffer := make([]byte, spoolPieceBytes/4)
	for s.file == nil || !s.space.isFull() {
		count, readErr := body.Read(buffer)
		if _, err := s.Write(buffer[:count]); err != nil || errors.Is(readErr, io.EOF) {
			return err
		} else if readErr != nil {
			return bodyProblem("cannot be read", readErr)
		}
	}
	return errSpoolFull
}

func (s *spool) reader() io.Reader {
	pieces := slices.Clone(s.pieces) // Reading uses them up.
	return io.MultiReader(&pieces, io.NewSectionReader(s.file, 0, s.fileBytes), bytes.NewReader(s.last))
}

// discard empties the spool.
func (s *spool) discard() {
	s.space.memory.Release(s.piecesBytes())
	s.space.onDisk.Add(-s.fileBytes)
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is wanted.
	}
	*s = spool{space: s.space}
}
