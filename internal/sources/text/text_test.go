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

func decode(raw io.Reader, options Options) (string, error) {
	r, err := NewReader(raw, options)
	if err != nil {
		return "", err
	}
	decoded, err := io.ReadAll(r)
	return string(decoded), err
}

var longLine = strings.Repeat("aé€😀", 3000)

var cases = []struct{ raw, encoding, want, refusal string }{
	{raw: "\ufeffa\r\nb\rc\n\ufeffé\ufeff", want: "a\nb\nc\né\ufeff"},
	{raw: "\xff\xfea\x00\xe9\x00\r\x00\n\x00", want: "aé\n"},
	{raw: "\xfe\xff\x00a\x00\xe9", encoding: "gbk", want: "aé"},
	{raw: "a\x00b\x00c\x00", encoding: "utf-16le", want: "abc"},
	{raw: "a\nse\xe7\xe3o \x80", encoding: "windows-1252", want: "a\nseção €"},
	{raw: "\x00\x00\x00\x00\x00\x00a\ufffd", want: "\x00\x00\x00\x00\x00\x00a\ufffd"},
	{raw: "```json\r\n{}\r\n```\r\n", want: "\n{}\n\n"},
	{raw: "// saved\n{}\n// b\n```", want: "\n{}\n// b\n```"},
	{raw: strings.Repeat("a\r\n", 5000) + longLine, want: strings.Repeat("a\n", 5000) + longLine},
	{raw: strings.Repeat("x", 256) + "mustard  ,1\n", want: strings.Repeat("x", 256) + "mustard  ,1\n"},

	{raw: "a\x00b\x00c\x00", refusal: "line 1 is not text"},
	{raw: strings.Repeat("a\r\n", 5000) + "Jos\xe9\n", refusal: "line 5001 is not text"},
	{raw: "\ufeffa\n\xcf\n", refusal: "line 2 is not text"},
	{raw: "a\n\x81\n", encoding: "shift_jis", refusal: "--encoding"},
	{raw: "PK\x03\x04...", refusal: "as CSV"},
	{raw: strings.Repeat("\x00", 257) + "ustar\x0000", refusal: "tar archive"},
}

func TestReader(t *testing.T) {
	for _, c := range cases {
		var options Options
		if c.encoding != "" {
			options.Encoding, _ = Encoding(c.encoding)
		}
		got, err := decode(strings.NewReader(c.raw), options)
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%.80q gave %v, want %s", c.raw, err, c.refusal)
		}
		if c.refusal == "" && (got != c.want || err != nil) {
			t.Errorf("%.80q gave %.80q and %v, want %.80q", c.raw, got, err, c.want)
		}
	}
}

func TestACutArchiveYieldsNoPartOfALine(t *testing.T) {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
	_, _ = w.Write([]byte(strings.Repeat("0123456789\n", 20_000)))
	_ = w.Close()
	r, err := NewReader(bytes.NewReader(zipped.Bytes()[:100_003]), Options{})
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

// FuzzReader checks that the text is clean and does not depend on where a buffer ends.
func FuzzReader(f *testing.F) {
	for _, c := range cases {
		f.Add(c.raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		raw += strings.Repeat("\n", 512) + raw
		whole, err := decode(strings.NewReader(raw), Options{})
		pieces, _ := decode(iotest.OneByteReader(strings.NewReader(raw)), Options{})
		if err == nil && (whole != pieces || !utf8.ValidString(whole) || strings.Contains(whole, "\r")) {
			t.Errorf("got %q at once and %q in pieces", whole, pieces)
		}
	})
}
