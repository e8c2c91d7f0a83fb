package kubernetes

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
)

var (
	jsonStart = regexp.MustCompile(`^\s*\{`)
	jsonCore  = regexp.MustCompile(`"apiVersion"\s*:\s*"v1"`)
	jsonKind  = regexp.MustCompile(`"items"\s*:\s*\[|"kind"\s*:\s*"(Pod|Node)"`)
	yamlCore  = regexp.MustCompile(`(?m)^apiVersion: +["']?v1\b`)
	yamlKind  = regexp.MustCompile(`(?m)^(items:|kind: +["']?(Pod|Node)\b)`)
)

// Detect reports whether the start of a file looks like the JSON or YAML of kubectl get.
func Detect(head []byte) bool {
	if jsonStart.Match(head) {
		return jsonCore.Match(head) && jsonKind.Match(head)
	}
	return yamlCore.Match(head) && yamlKind.Match(head)
}

// visitor takes one object as JSON, with the line on which it begins, or the reason why it cannot be read.
type visitor func(line int, object []byte, fault error) error

// eachObject visits the items of lists, and objects that stand alone. It holds one at a time.
func eachObject(text io.Reader, visit visitor) error {
	buffered := bufio.NewReaderSize(text, 64<<10)
	if head, _ := buffered.Peek(4096); jsonStart.Match(head) { // A read error comes again below.
		return eachJSONObject(buffered, visit)
	}
	return eachYAMLObject(buffered, visit)
}

var newline = []byte("\n")

type lineCounter struct {
	io.Reader
	newlines int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.newlines += bytes.Count(p[:n], newline)
	return n, err
}

type jsonStream struct {
	*jsontext.Decoder
	counter *lineCounter
	visit   visitor
}

func eachJSONObject(text io.Reader, visit visitor) error {
	counter := &lineCounter{Reader: text}
	stream := jsonStream{jsontext.NewDecoder(counter), counter, visit}
	for {
		token, err := stream.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && token.Kind() != '{':
			return fmt.Errorf("line %d: a Kubernetes object or list must begin with {", stream.line())
		case err == nil:
			err = stream.object()
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("line %d: the JSON is cut short", counter.newlines+1)
		}
		if _, broken := errors.AsType[*jsontext.SyntacticError](err); broken {
			return fmt.Errorf("after line %d: %w", stream.line(), err)
		}
		if err != nil {
			return err
		}
	}
}

// line is that of the end of what was last read.
func (s jsonStream) line() int {
	return 1 + s.counter.newlines - bytes.Count(s.UnreadBuffer(), newline)
}

// object reads the rest of a top-level object, which shows only by its items that it is a list.
func (s jsonStream) object() error {
	line, members, isList := s.line(), [][]byte{}, false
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
		if err := s.visit(s.line()-bytes.Count(item, newline), item, nil); err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return err
}

// maxYAMLLine is above the size of the largest object that an API server stores.
const maxYAMLLine = 8 << 20

// yamlStream cuts block-style YAML into items by indentation, as no YAML library reads a sequence piece by piece.
type yamlStream struct {
	visit visitor

	item, rest         []byte // rest is the document without its items
	itemLine, restLine int
	isList, inItems    bool
	dash               int // the column of the items' dashes, once one is open
}

func eachYAMLObject(text io.Reader, visit visitor) error {
	stream, lines := &yamlStream{visit: visit}, bufio.NewScanner(text)
	lines.Buffer(nil, maxYAMLLine)
	for number := 1; lines.Scan(); number++ {
		if err := stream.take(number, lines.Bytes()); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return stream.endDocument()
}

func (s *yamlStream) take(number int, line []byte) error {
	content := bytes.TrimLeft(line, " ")
	indent, trimmed := len(line)-len(content), string(bytes.TrimRight(line, " \t"))
	filler := len(bytes.TrimSpace(content)) == 0 || content[0] == '#'
	var err error
	switch {
	case trimmed == "---":
		return s.endDocument()
	case s.inItems && bytes.HasPrefix(content, []byte("- ")) && (s.item == nil || indent == s.dash):
		err = s.endItem()
		s.item, s.itemLine, s.dash = fmt.Appendf(nil, "%*s%s\n", indent+2, "", content[2:]), number, indent
	case s.item != nil && (indent > 0 || filler):
		s.item = append(append(s.item, line...), '\n')
	case filler && (s.inItems || s.rest == nil):
	default:
		err = s.endItem()
		if s.rest == nil {
			s.restLine = number
		}
		s.rest = append(append(s.rest, line...), '\n')
		s.inItems = trimmed == "items:"
		s.isList = s.isList || s.inItems || trimmed == "items: []"
	}
	return err
}

func (s *yamlStream) endItem() error {
	if s.item == nil {
		return nil
	}
	object, fault := yaml.YAMLToJSON(s.item)
	s.item = nil
	return s.visit(s.itemLine, object, fault)
}

var listKind = regexp.MustCompile(`(?m)^kind: +["']?\w*List\b`)

func (s *yamlStream) endDocument() error {
	// kubectl writes the kind after the items. Without it the last item may lack its status, and seem to be running.
	if s.isList && !listKind.Match(s.rest) {
		return fmt.Errorf("line %d: the list is cut short, as no \"kind: List\" follows its items", max(s.itemLine, s.restLine))
	}
	err := s.endItem()
	if err == nil && !s.isList && s.rest != nil {
		object, fault := yaml.YAMLToJSON(s.rest)
		err = s.visit(s.restLine, object, fault)
	}
	*s = yamlStream{visit: s.visit}
	return err
}
