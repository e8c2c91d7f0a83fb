package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSON is a streaming decoder that knows which line it is on. It leaves repeated keys to whoever reads a value.
type JSON struct {
	*jsontext.Decoder
	content io.Reader
	breaks  int
}

// NewJSON reads JSON values from a Reader.
func NewJSON(content io.Reader) *JSON {
	j := &JSON{content: content}
	j.Decoder = jsontext.NewDecoder(countingReader{j}, jsontext.AllowDuplicateNames(true))
	return j
}

type countingReader struct{ json *JSON }

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.json.content.Read(p)
	r.json.breaks += bytes.Count(p[:n], []byte("\n"))
	return n, err
}

// LineOf returns the line on which the value that was just read starts, or for nil that on which the last token ends.
func (j *JSON) LineOf(value jsontext.Value) int {
	return j.lineBefore(j.UnreadBuffer()) - bytes.Count(value, []byte("\n"))
}

func (j *JSON) lineBefore(unread []byte) int { return 1 + j.breaks - bytes.Count(unread, []byte("\n")) }

// Explain gives an error of the decoder its file and line.
func (j *JSON) Explain(file string, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return fmt.Errorf("%s: %w", file, err)
	}
	unread := j.UnreadBuffer()
	line := j.lineBefore(unread[min(max(int(syntax.ByteOffset-j.InputOffset()), 0), len(unread)):])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s:%d: the JSON ends too soon; is the file cut short?", file, line)
	}
	return fmt.Errorf("%s:%d: not valid JSON: %w", file, line, syntax.Err)
}

// Unmarshal is json.Unmarshal with errors that name the field at fault and no Go type. The subject is what the value is, such as "job".
func Unmarshal(subject string, value []byte, target any, options ...json.Options) error {
	err := json.Unmarshal(value, target, options...)
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("the %s's %s: %w", subject, cmp.Or(strings.TrimPrefix(string(semantic.JSONPointer), "/"), "record"),
			cmp.Or(semantic.Err, errors.New("has the wrong type")))
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("the %s's %s: is repeated", subject, strings.TrimPrefix(string(syntax.JSONPointer), "/"))
	}
	return err
}
