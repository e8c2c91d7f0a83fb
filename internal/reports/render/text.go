package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/resources"
)

// Escape makes text from events safe for one line of a terminal: it spells out control and invisible characters.
func Escape(text string) string {
	if !strings.ContainsFunc(text, unprintable) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unprintable(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func unprintable(r rune) bool { return !unicode.IsGraphic(r) || r == utf8.RuneError }

// EscapeLines is like Escape, but keeps line breaks and tabs.
func EscapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Escape(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command writes one of this program's commands so that a shell takes each argument as it is.
func Command(words string, args ...string) string {
	for _, arg := range args {
		if !plainWord.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words += " " + arg
	}
	return "allocledger " + words
}

// Named puts a name before a value, unless that is empty.
func Named(name, value string) string { return If(value != "", name+" "+value) }

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// If returns the text, or nothing.
func If(wanted bool, text string) string {
	if wanted {
		return text
	}
	return ""
}

// Announce says that a record raised or resolved an anomaly.
func Announce(a report.Anomaly) string {
	return Escape(fmt.Sprintf("%s %s: %s", map[bool]string{false: "Raised", true: "Resolved"}[a.Resolved], a.Kind, a.Sentence))
}

// Compact takes the spaces out of JSON.
func Compact(data json.RawMessage) string {
	var text bytes.Buffer
	if json.Compact(&text, data) != nil {
		return string(data)
	}
	return text.String()
}

// DataList writes an event's data in the order in which it was sent, with its resources in words.
func DataList(data json.RawMessage) string {
	var parts []string
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return string(data)
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return string(data)
		}
		parts = append(parts, fmt.Sprint(name, " ", dataValue(name == "resources", value)))
	}
	return strings.Join(parts, "; ")
}

func dataValue(isResources bool, value json.RawMessage) string {
	var (
		text string
		tags report.Tags
		held resources.Resources
	)
	switch {
	case isResources && json.Unmarshal(value, &held) == nil && !held.IsZero():
		return report.AmountsOf(held).Describe()
	case json.Unmarshal(value, &text) == nil && text != "":
		return text
	case json.Unmarshal(value, &tags) == nil && len(tags) > 0:
		return tags.String()
	default:
		return Compact(value)
	}
}
