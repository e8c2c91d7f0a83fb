package yarnlog

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/allocledger/allocledger/internal/sources/text"
	"github.com/allocledger/allocledger/resources"
)

// fact is what one line says. Which fields are set depends on its kind: see the groups in forms.
type fact struct {
	kind                 kind
	container, app, node string
	user, queue, label   string
	from, to             string
	value                string
	size, other          *resources.Resources
	epochMillis          int64
}

// form is one wording of a message. Its pattern's group names are fields of fact.
type form struct {
	kind    kind
	prefix  string
	mark    string // text without which the message is something else; with it, a message that does not match is damaged
	pattern *regexp.Regexp
}

var placeholders = strings.NewReplacer(
	"CONTAINER", `(?P<container>container_(?:e\d+_)?\d+_\d+_\d+_\d+)`,
	"APPLICATION", `(?P<app>application_\d+_\d+)`,
	"ATTEMPT", `appattempt_(?P<attempt>\d+_\d+)_\d+`,
	"NODE", `(?P<node>[^\s,]+:\d+)`,
	"SIZE", `(?P<size><[^<>]*>)`,
	"OTHER", `(?P<other><[^<>]*>)`,
	"SHARE", `a(?:bs|sb)oluteCapacity ?= ?(?P<value>[\d.]+(?:E-\d+)?)`,
)

func newForm(kind kind, prefix, rest string) form {
	return form{kind: kind, prefix: prefix, pattern: regexp.MustCompile("^" + regexp.QuoteMeta(prefix) + placeholders.Replace(rest))}
}

// vital marks a form whose loss would change the books, so that a damaged line is reported and not passed over.
func (f form) vital(mark string) form {
	f.mark = mark
	return f
}

// anywhere is for messages that begin with a name rather than with fixed words.
func anywhere(kind kind, mark, pattern string) form { return newForm(kind, "", pattern).vital(mark) }

var formsByInitial = func() (index [256][]form) {
	for _, f := range forms {
		for initial := range index {
			if f.prefix == "" || f.prefix[0] == byte(initial) {
				index[initial] = append(index[initial], f)
			}
		}
	}
	return index
}()

// parseMessage returns a fact of kind nothing for the many messages that do not concern the books.
func parseMessage(message []byte) (fact, error) {
	if len(message) == 0 {
		return fact{}, nil
	}
	if bytes.HasPrefix(message, []byte("USER=")) {
		return parseAudit(string(message))
	}
	for i := range formsByInitial[message[0]] {
		f := &formsByInitial[message[0]][i]
		if len(message) < len(f.prefix) || string(message[:len(f.prefix)]) != f.prefix ||
			f.mark != "" && !bytes.Contains(message, []byte(f.mark)) {
			continue
		}
		if groups := f.pattern.FindSubmatch(message); groups != nil {
			return f.read(groups)
		}
		if f.mark != "" && f.prefix != "" {
			return fact{}, fmt.Errorf("the line is damaged: cannot read %.200q", message)
		}
	}
	return fact{}, nil
}

func (f *form) read(groups [][]byte) (fact, error) {
	found := fact{kind: f.kind}
	for i, name := range f.pattern.SubexpNames() {
		if name != "" && groups[i] != nil {
			if err := found.set(name, string(groups[i])); err != nil {
				return fact{}, err
			}
		}
	}
	return found, nil
}

func (f *fact) set(field, content string) (err error) {
	// Applications write what they like into a log, so only what is read from it has to be text.
	if field != "" && strings.ContainsRune(content, utf8.RuneError) {
		return text.Undecodable(fmt.Sprintf("%.100q", content))
	}
	switch field {
	case "container":
		f.container, f.app = content, appOf(content)
	case "tail":
		return f.set("container", "container_"+content)
	case "app":
		f.app = content
	case "attempt":
		f.app = "application_" + content
	case "node":
		f.node = content
	case "user":
		f.user = content
	case "queue":
		f.queue = content
	case "label":
		f.label = content
	case "from":
		f.from = content
	case "to":
		f.to = content
	case "value":
		f.value = content
	case "epoch":
		f.epochMillis, err = strconv.ParseInt(content, 10, 64)
	case "size":
		f.size, err = parseSize(content)
	case "other":
		f.other, err = parseSize(content)
	}
	return err
}

// appOf returns the application of container_[eEPOCH_]START_APP_ATTEMPT_NUMBER.
func appOf(container string) string {
	parts := strings.Split(container, "_")
	return "application_" + parts[len(parts)-4] + "_" + parts[len(parts)-3]
}

var (
	containerID = regexp.MustCompile("^" + placeholders.Replace("CONTAINER") + "$")
	nodeID      = regexp.MustCompile("^" + placeholders.Replace("NODE") + "$")
	auditKinds  = map[string]kind{"AM Allocated Container": auditAllocated, "AM Released Container": auditReleased}
	auditFields = map[string]string{"USER": "user", "QUEUENAME": "queue", "NODELABEL": "label", "RESOURCE": "size"}
)

func parseAudit(message string) (fact, error) {
	if !strings.Contains(message, "OPERATION=AM ") || !strings.Contains(message, "RESULT=SUCCESS") {
		return fact{kind: auditOther}, nil
	}
	var found fact
	for pair := range strings.SplitSeq(message, "\t") {
		key, value, _ := strings.Cut(pair, "=")
		field := auditFields[key]
		switch {
		case key == "OPERATION":
			found.kind = auditKinds[value]
		case key == "CONTAINERID" && containerID.MatchString(value):
			field = "container"
		}
		if err := found.set(field, value); err != nil {
			return fact{}, err
		}
	}
	switch {
	case found.kind == nothing && strings.Contains(message, "\t"):
		return fact{kind: auditOther}, nil
	case found.container == "":
		return fact{}, fmt.Errorf("the audit line has no CONTAINERID among tab-separated fields: %.200q", message)
	}
	return found, nil
}

// parseSize reads a resource such as <memory:1024, vCores:1, yarn.io/gpu: 2>.
func parseSize(text string) (*resources.Resources, error) {
	amounts := map[string]string{}
	inner, closed := strings.CutSuffix(strings.TrimPrefix(text, "<"), ">")
	for pair := range strings.SplitSeq(inner, ",") {
		name, amount, ok := strings.Cut(pair, ":")
		if !ok || !closed {
			return nil, fmt.Errorf("%.200q is not a resource such as <memory:1024, vCores:1>", text)
		}
		switch name = strings.TrimSpace(name); name {
		case "memory":
			name = "memory-mb"
		case "vCores":
			name = "vcores"
		}
		// Amazon EMR adds how far a container may grow, as "max memory". No resource has a space in its name.
		if !strings.HasPrefix(name, "max ") {
			amounts[name] = strings.TrimSpace(amount)
		}
	}
	size, err := resources.FromMap(amounts)
	if err != nil {
		return nil, fmt.Errorf("resource %.200s: %w", text, err)
	}
	return &size, nil
}
