package kubernetes

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// withoutLogs blanks the containers' logs, which kubectl cluster-info dump writes between its lists. Lines keep their numbers.
type withoutLogs struct {
	lines   *bufio.Reader
	ready   []byte
	midLine bool
	logsEnd []byte // the end of the line that will close the current log; nil outside one
	err     error
}

func (w *withoutLogs) Read(p []byte) (n int, err error) {
	for n < len(p) && (len(w.ready) > 0 || w.err == nil) {
		if len(w.ready) == 0 {
			w.ready, w.err = w.next()
		}
		copied := copy(p[n:], w.ready)
		w.ready, n = w.ready[copied:], n+copied
	}
	if n > 0 {
		return n, nil
	}
	return 0, w.err
}

// next returns a line, or part of a long one.
func (w *withoutLogs) next() ([]byte, error) {
	if w.logsEnd != nil {
		line, err := w.lines.ReadBytes('\n')
		if bytes.HasSuffix(bytes.TrimSpace(line), w.logsEnd) {
			w.logsEnd = nil
		} else if errors.Is(err, io.EOF) {
			err = errors.New("the dump is cut short, in the log of a container")
		}
		return []byte("\n"), err
	}
	line, err := w.lines.ReadSlice('\n')
	if whose, isLog := bytes.CutPrefix(line, []byte("==== START logs for ")); isLog && !w.midLine {
		line, w.logsEnd = []byte("\n"), append([]byte("==== END logs for "), bytes.TrimSpace(whose)...)
	}
	if w.midLine = errors.Is(err, bufio.ErrBufferFull); w.midLine {
		err = nil
	}
	return line, err
}
