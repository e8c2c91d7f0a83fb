package events

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// fieldError names the field at fault by its dotted path.
type fieldError struct {
	path  string
	cause error
}

func (e *fieldError) Error() string { return e.path + ": " + e.cause.Error() }

func inField(name string, err error) error {
	if len(name) > 64 || name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		name = strconv.Quote(fmt.Sprintf("%.64s", name))
	}
	if inner, ok := errors.AsType[*fieldError](err); ok {
		return &fieldError{name + "." + inner.path, inner.cause}
	}
	return &fieldError{name, plainly(err)}
}

// plainly rewords the JSON library's errors. They are stored with rejected records, so the
// words must be the same on every replay, which the library's are not.
func plainly(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too soon")
	case !isSyntax:
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the key %.64q is repeated", syntax.JSONPointer.LastToken())
	default:
		return fmt.Errorf("not valid JSON at byte %d", syntax.ByteOffset+1)
	}
}
