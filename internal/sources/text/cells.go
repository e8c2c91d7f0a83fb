package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Clean gives one form to cells that look the same: no padding or colour codes, plain spaces, composed accents.
func Clean(cell string) string {
	if strings.ContainsFunc(cell, func(r rune) bool { return r >= utf8.RuneSelf || r == '\x1b' }) {
		cell = norm.NFC.String(strings.ReplaceAll(colourCode.ReplaceAllString(cell, ""), "\u00a0", " "))
	}
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\u200b' })
}

// Key reduces a column's name to its letters and digits in lower case, so that "Start Time" is start_time.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}
