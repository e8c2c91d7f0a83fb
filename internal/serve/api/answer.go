package api

import (
	"io"
	"net/http"
	"time"

	"github.com/allocledger/allocledger/internal/serve/connections"
)

// An answer is dropped if its client does not take a piece of it in time.
const (
	answerPiece     = spoolPieceBytes
	answerPieceTime = 30 * time.Second
)

// pacedWriter drops a client that has stopped reading.
type pacedWriter struct {
	http.ResponseWriter
	conn *connections.Conn
}

func (w pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w pacedWriter) Write(text []byte) (written int, err error) {
	defer w.conn.WaitingForClient()()
	for written < len(text) && err == nil {
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(answerPieceTime))
		var count int
		count, err = w.ResponseWriter.Write(text[written:min(written+answerPiece, len(text))])
		written += count
	}
	return written, err
}

// spooledAnswer takes an answer as fast as it is made, and gives it to the client once the call has released its permits.
// A route that must stream flushes: from then on the answer goes straight to the client, as it does if the spool fails.
type spooledAnswer struct {
	pacedWriter
	spool     spool
	streaming bool
}

func (a *spooledAnswer) Write(text []byte) (spooled int, err error) {
	if !a.streaming {
		if spooled, err = a.spool.Write(text); err == nil {
			return spooled, nil
		}
		if err := a.send(); err != nil {
			return 0, err
		}
	}
	sent, err := a.pacedWriter.Write(text[spooled:])
	return spooled + sent, err
}

func (a *spooledAnswer) FlushError() error {
	if err := a.send(); err != nil {
		return err
	}
	return http.NewResponseController(a.pacedWriter).Flush()
}

func (a *spooledAnswer) send() error {
	defer a.spool.discard()
	a.streaming = true
	_, err := io.Copy(a.pacedWriter, a.spool.reader())
	return err
}

// abortAnswer drops the connection, and does not return. Once an answer has begun, that is the only way to say that it is not whole.
func abortAnswer() { panic(http.ErrAbortHandler) }
