package kubernetes

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/internal/sources/text"
)

// eachJSONObject gathers the members of each top-level object, which shows only by its items that it is a list.
func eachJSONObject(file string, content io.Reader, visit visitor) error {
	decoder := text.NewJSON(content)
	var members []byte // nil in a list
	var line int
	for {
		depth, kind := decoder.StackDepth(), decoder.PeekKind()
		opensItems := depth == 1 && (kind == '[' || kind == 'n') && decoder.StackPointer() == "/items"
		var value jsontext.Value
		var err error
		if depth == 0 || opensItems || kind == ']' || kind == '}' {
			_, err = decoder.ReadToken()
		} else {
			value, err = decoder.ReadValue()
		}
		switch _, count := decoder.StackIndex(decoder.StackDepth()); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return decoder.Explain(file, err)
		case depth == 0 && kind != '{':
			return fmt.Errorf("%s:%d: a Kubernetes object or list must begin with {", file, decoder.LineOf(nil))
		case depth == 0:
			members, line = []byte{}, decoder.LineOf(nil)
		case opensItems:
			members = nil
		case depth == 2 && value != nil:
			err = visit(decoder.LineOf(value), value, nil)
		case members == nil:
		case kind == '}':
			err = visit(line, fmt.Appendf(nil, "{%s}", members[min(1, len(members)):]), nil)
		case count%2 == 1: // a name
			members = fmt.Appendf(members, ",%s:", value)
		default:
			members = append(members, value...)
		}
		if err != nil {
			return err
		}
	}
}
