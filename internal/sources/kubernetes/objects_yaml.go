package kubernetes

import (
	"bytes"
	"fmt"
	"io"
	"regexp"

	"sigs.k8s.io/yaml"

	"github.com/allocledger/allocledger/internal/sources/text"
)

// yamlStream cuts block-style YAML into items by indentation, as no YAML library reads a sequence piece by piece.
type yamlStream struct {
	file  string
	visit visitor

	item, rest         []byte // rest is the document without its items
	itemLine, restLine int
	isList, inItems    bool
	dash               int // the column of the items' dashes, once one is open
}

func eachYAMLObject(file string, content io.Reader, visit visitor) error {
	stream := &yamlStream{file: file, visit: visit}
	if err := text.NewLines(content).Each(file, stream.take); err != nil {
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
		s.isList = s.isList || s.inItems || trimmed == "items: []" || trimmed == "items: null"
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
		return fmt.Errorf("%s:%d: the list is cut short, as no \"kind: List\" follows its items", s.file, max(s.itemLine, s.restLine))
	}
	err := s.endItem()
	if err == nil && s.rest != nil {
		// Items that are laid out otherwise are still in the rest, and must not be passed over.
		var list struct{ Items []struct{} }
		if !s.isList || yaml.Unmarshal(s.rest, &list) != nil || len(list.Items) > 0 {
			object, fault := yaml.YAMLToJSON(s.rest)
			err = s.visit(s.restLine, object, fault)
		}
	}
	*s = yamlStream{file: s.file, visit: s.visit}
	return err
}
