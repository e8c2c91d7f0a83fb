package text

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func decode(raw io.Reader) (string, Guess, error) {
	r, err := NewReader(raw, nil)
	if err != nil {
		return "", Guess{}, err
	}
	decoded, err := io.ReadAll(r)
	return string(decoded), r.Guess(), err
}

var cases = []struct {
	raw, want string
	guess     Guess
}{
	{raw: "\ufeffa\r\nb\rc\n\ufeffé\ufeff", want: "a\nb\nc\né\ufeff"},
	{raw: "\xff\xfea\x00\xe9\x00\r\x00\n\x00", want: "aé\n"},
	{raw: "\xfe\xff\x00a\x00\xe9", want: "aé"},
	{raw: "a\x00b\x00c\x00", want: "abc"},
	{raw: "\x00\x00\x00\x00\x00\x00a", want: "\x00\x00\x00\x00\x00\x00a"},
	{raw: "a\nse\xe7\xe3o \x80 é", want: "a\nseção € é", guess: Guess{Line: 2}},
	{raw: "\xe9\n\xcf\xf0\xe8", want: "é\nÏðè", guess: Guess{Line: 1, ForeignLine: 2}},
	{raw: "```json\r\n{}\r\n```\r\n", want: "\n{}\n\n"},
	{raw: "// saved\n{}\n// b\n```", want: "\n{}\n// b\n```"},
}

func TestReader(t *testing.T) {
	for _, c := range cases {
		if got, guess, err := decode(strings.NewReader(c.raw)); got != c.want || guess != c.guess || err != nil {
			t.Errorf("%q gave %q, %v and %v; want %q and %v", c.raw, got, guess, err, c.want, c.guess)
		}
	}
}

func TestACutArchiveYieldsNoPartOfALine(t *testing.T) {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
	_, _ = w.Write([]byte(strings.Repeat("0123456789\n", 20_000)))
	_ = w.Close()
	r, err := NewReader(bytes.NewReader(zipped.Bytes()[:100_003]), nil)
	if err != nil {
		t.Fatal(err)
	}
	lines := NewLines(r)
	for lines.Scan() {
		if lines.Text() != "0123456789" {
			t.Fatalf("line %d is %q", lines.Number, lines.Text())
		}
	}
	if err := lines.Err(); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %v", err)
	}
}

func TestAWorkbookIsNamed(t *testing.T) {
	if _, _, err := decode(strings.NewReader("PK\x03\x04...")); err == nil || !strings.Contains(err.Error(), "as CSV") {
		t.Errorf("got %v", err)
	}
}

// FuzzReader checks that the text is clean and does not depend on where a buffer ends.
func FuzzReader(f *testing.F) {
	for _, c := range cases {
		f.Add(c.raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		raw += strings.Repeat("\n", sniffBytes) + raw
		whole, _, err := decode(strings.NewReader(raw))
		pieces, _, _ := decode(iotest.OneByteReader(strings.NewReader(raw)))
		if err == nil && (whole != pieces || !utf8.ValidString(whole) || strings.Contains(whole, "\r")) {
			t.Errorf("got %q at once and %q in pieces", whole, pieces)
		}
	})
}

func TestPlainPrefixStopsAtEachByteInEachPlace(t *testing.T) {
	for b := range 256 {
		for place := range 20 {
			text, want := []byte(strings.Repeat("a", 20)), 20
			if text[place] = byte(b); b >= 0x80 || b == '\r' || b == '\n' {
				want = place
			}
			if got := plainPrefix(text); got != want {
				t.Errorf("%q gave %d, want %d", text, got, want)
			}
		}
	}
}
