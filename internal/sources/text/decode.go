// Package text reads files as people save them: compressed or not, in a marked or stated encoding, with any line ends.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Options says how bytes become text.
type Options struct {
	// Encoding is nil for UTF-8. A byte-order mark overrules it.
	Encoding encoding.Encoding
	// Lenient passes on bytes that are not text, for a caller that checks the parts that it uses.
	Lenient bool
}

// Encoding finds an encoding by its usual name.
func Encoding(name string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a known encoding; try a name such as windows-1252, utf-16le or gbk", name)
	}
	return found, nil
}

// Undecodable is the error for a line or a name whose bytes are not text.
func Undecodable(what string) error {
	return Unsettled("%s is not text in UTF-8 or in the encoding that was named; "+
		"name the file's own with --encoding, such as windows-1252, utf-16le or gbk", what)
}

// NewReader turns plain or gzipped bytes into UTF-8 with no byte-order mark and with \n for every line end.
func NewReader(raw io.Reader, options Options) (io.Reader, error) {
	buffered := bufio.NewReaderSize(raw, 64<<10)
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" { // A failed read fails again below.
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, damaged(err)
		}
		buffered = bufio.NewReaderSize(gzipReader{unzipped}, 64<<10)
	}
	head, _ := buffered.Peek(512)
	for _, other := range otherFiles {
		if bytes.HasPrefix(head[min(other.offset, len(head)):], []byte(other.magic)) {
			return nil, errors.New("the file is " + other.advice)
		}
	}
	unmarked := transform.Transformer(transform.Nop)
	if options.Encoding != nil {
		unmarked = options.Encoding.NewDecoder()
	}
	return transform.NewReader(buffered, transform.Chain(unicode.BOMOverride(unmarked), &cleaner{Options: options})), nil
}

// otherFiles are what people give in place of text.
var otherFiles = []struct {
	offset        int
	magic, advice string
}{
	{0, "PK\x03\x04", "a zip archive or a workbook; unpack it, or save the sheet as CSV"},
	{0, "\xd0\xcf\x11\xe0", "a workbook; save the sheet as CSV"},
	{0, "\xfd7zXZ", "compressed with xz; pipe it through xzcat and import -"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through zstdcat and import -"},
	{4, "1AY&SY", "compressed with bzip2; pipe it through bzcat and import -"},
	{0, "\xff\xfe\x00\x00", "UTF-32; save it as UTF-8"},
	{0, "\x00\x00\xfe\xff", "UTF-32; save it as UTF-8"},
	{257, "ustar\x0000", "a tar archive; unpack it first"},
	{257, "ustar  \x00", "a tar archive; unpack it first"},
}

// gzipReader keeps a cut-off archive from passing for the end of a text that is cut off.
type gzipReader struct{ io.Reader }

func (r gzipReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func damaged(cause error) error {
	return errors.New("the gzip data is damaged or cut short: " + cause.Error())
}

// cleaner unifies line ends. It drops byte-order marks from the start of any line, since files that were joined with
// cat have one each, and blanks what comes along when text is copied from a page: a first line that is a // comment,
// and a code fence.
type cleaner struct {
	transform.NopResetter
	Options
	lines                     int
	midLine, fenced, blanking bool
}

func (c *cleaner) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	// The last few bytes wait for more, so that no character, mark or line end is seen in two parts.
	limit := len(src)
	if !atEOF {
		limit, err = max(limit-utf8.UTFMax, 0), transform.ErrShortSrc
		for range utf8.UTFMax - 1 {
			if limit > 0 && !utf8.RuneStart(src[limit]) {
				limit--
			}
		}
	}
	for read < limit {
		rest := src[read:]
		if !c.midLine && bytes.HasPrefix(rest, []byte("\ufeff")) {
			read += len("\ufeff")
			continue
		}
		if !c.midLine {
			fence := (c.lines == 0 || c.fenced) && bytes.HasPrefix(rest, []byte("```"))
			c.fenced, c.blanking = c.fenced || fence, fence || (c.lines == 0 && bytes.HasPrefix(rest, []byte("// ")))
		}
		part, _, _ := bytes.Cut(src[read:limit], []byte("\n"))
		part, _, _ = bytes.Cut(part, []byte("\r"))
		switch {
		case len(part) >= len(dst)-written:
			return written, read, transform.ErrShortDst
		case !c.Lenient && !c.isText(part):
			return written, read, Undecodable(fmt.Sprint("line ", c.lines+1))
		case !c.blanking:
			written += copy(dst[written:], part)
		}
		if read += len(part); read == limit {
			c.midLine = true
			break
		}
		if read++; bytes.HasPrefix(src[read-1:], []byte("\r\n")) {
			read++
		}
		dst[written] = '\n'
		written, c.lines, c.midLine = written+1, c.lines+1, false
	}
	return written, read, err
}

// isText fails for UTF-16 that has no mark, by its zeros, and for the U+FFFD that a decoder writes where it is stuck.
func (c *cleaner) isText(part []byte) bool {
	return utf8.Valid(part) && bytes.IndexByte(bytes.Trim(part, "\x00"), 0) < 0 &&
		(c.Encoding == nil || !bytes.Contains(part, []byte("\ufffd")))
}
