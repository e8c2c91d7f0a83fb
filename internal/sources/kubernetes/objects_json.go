package kubernetes

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/allocledger/allocledger/internal/sources/text"
)

type jsonStream struct {
	*text.JSON
	visit visitor
}

func eachJSONObject(file string, content io.Reader, visit visitor) error {
	var stopped error // by visit
	stream := jsonStream{text.NewJSON(content), func(line int, object []byte, fault error) error {
		stopped = visit(line, object, fault)
		return stopped
	}}
	for {
		token, err := stream.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && token.Kind() != '{':
			return fmt.Errorf("%s:%d: a Kubernetes object or list must begin with {", file, stream.LineOf(nil))
		case err == nil:
			err = stream.object()
		}
		if stopped != nil {
			return stopped
		}
		if err != nil {
			return stream.Explain(file, err)
		}
	}
}

// object reads the rest of a top-level object, which shows only by its items that it is a list.
func (s jsonStream) object() error {
	line, members, isList := s.LineOf(nil), [][]byte{}, false
	for s.PeekKind() != '}' {
		name, err := s.ReadValue()
		if err != nil {
			return err
		}
		member := append(bytes.Clone(name), ':')
		if string(member) == `"items":` && s.PeekKind() == '[' {
			if isList, err = true, s.items(); err != nil {
				return err
			}
			continue
		}
		value, err := s.ReadValue()
		if err != nil {
			return err
		}
		members = append(members, append(member, value...))
	}
	if _, err := s.ReadToken(); err != nil || isList {
		return err
	}
	return s.visit(line, fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil)
}

func (s jsonStream) items() error {
	if _, err := s.ReadToken(); err != nil {
		return err
	}
	for s.PeekKind() != ']' {
		item, err := s.ReadValue()
		if err != nil {
			return err
		}
		if err := s.visit(s.LineOf(item), item, nil); err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return err
}
