// Package text reads files as people save them: compressed or not, in the usual encodings, with any line ends.
package text

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const sniffBytes = 512

// Reader yields UTF-8 with no byte-order mark and with \n for every line end.
// Bytes that are not UTF-8 are read as Windows-1252.
type Reader struct {
	io.Reader
	cleaner cleaner
}

// Guess tells where bytes that are not UTF-8 were first met. A line of 0 means nowhere.
type Guess struct {
	Line        int
	ForeignLine int // where they came in a run that Western text does not have
}

// Guess covers what has been read so far.
func (r *Reader) Guess() Guess { return r.cleaner.guess }

// Encoding finds an encoding by its usual name.
func Encoding(name string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a known encoding; try a name such as windows-1251, gbk or shift_jis", name)
	}
	return found, nil
}

// NewReader reads plain or gzipped text. The stated encoding, which may be nil, yields to a byte-order mark.
func NewReader(raw io.Reader, stated encoding.Encoding) (*Reader, error) {
	buffered := bufio.NewReaderSize(raw, 64<<10)
	head, err := sniff(buffered)
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(buffered); err != nil {
			return nil, damaged(err)
		}
		buffered = bufio.NewReaderSize(gzipReader{unzipped}, 64<<10)
		head, err = sniff(buffered)
	}
	if err != nil {
		return nil, err
	}
	if err := refuseBinary(head); err != nil {
		return nil, err
	}
	var decoded io.Reader = buffered
	if found := detectEncoding(head, stated); found != nil {
		decoded = found.NewDecoder().Reader(buffered)
	}
	r := &Reader{}
	r.Reader = transform.NewReader(decoded, &r.cleaner)
	return r, nil
}

func sniff(r *bufio.Reader) ([]byte, error) {
	head, err := r.Peek(sniffBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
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

func refuseBinary(head []byte) error {
	for magic, advice := range map[string]string{
		"PK\x03\x04":       "a zip archive or a workbook; unpack it, or save the sheet as CSV",
		"\xd0\xcf\x11\xe0": "a workbook; save the sheet as CSV",
		"\xfd7zXZ":         "compressed with xz; pipe it through xzcat and import -",
		"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it through zstdcat and import -",
		"BZh91AY":          "compressed with bzip2; pipe it through bzcat and import -",
		"\xff\xfe\x00\x00": "UTF-32; save it as UTF-8",
		"\x00\x00\xfe\xff": "UTF-32; save it as UTF-8",
	} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return errors.New("the file is " + advice)
		}
	}
	if len(head) > 262 && string(head[257:262]) == "ustar" {
		return errors.New("the file is a tar archive; unpack it first")
	}
	return nil
}

// detectEncoding returns nil for text that is to be read as UTF-8.
func detectEncoding(head []byte, stated encoding.Encoding) encoding.Encoding {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return zeros[side] > len(head)/4 && zeros[1-side] <= zeros[side]/8 }
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		return nil
	case bytes.HasPrefix(head, []byte("\xff\xfe")), mostly(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")), mostly(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return stated
}

// cleaner unifies line ends and repairs stray bytes. It drops byte-order marks from the start of any line, since
// files that were joined with cat have one each, and blanks what comes along when text is copied from a page:
// a first line that is a // comment, and a code fence.
type cleaner struct {
	transform.NopResetter
	guess    Guess
	lines    int
	previous rune
	strays   int // in the current run of bytes beyond ASCII
	fenced   bool
	blanking bool
}

func (c *cleaner) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if c.atLineStart() && (c.lines == 0 || c.fenced) {
			if len(src)-read < 3 && !atEOF {
				return written, read, transform.ErrShortSrc
			}
			fence := bytes.HasPrefix(src[read:], []byte("```"))
			c.fenced, c.blanking = c.fenced || fence, fence || (c.lines == 0 && bytes.HasPrefix(src[read:], []byte("// ")))
		}
		if plain := plainPrefix(src[read:min(len(src), read+len(dst)-written)]); plain > 0 {
			if !c.blanking {
				written += copy(dst[written:], src[read:read+plain])
			}
			read += plain
			c.previous, c.strays = ' ', 0
			continue
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[read:])
		if r == utf8.RuneError && size == 1 {
			r = c.repair(src[read])
		}
		read += size
		written += c.write(dst[written:], r)
	}
	return written, read, nil
}

// plainPrefix counts the bytes before the first that ends a line or is not ASCII.
func plainPrefix(text []byte) int {
	const ones = 0x0101010101010101
	i := 0
	// Eight at a time, while no byte has its top bit set, or gets it by being below a space.
	for ; i+8 <= len(text); i += 8 {
		if word := binary.LittleEndian.Uint64(text[i:]); (word|(word-' '*ones))&(0x80*ones) != 0 {
			break
		}
	}
	for ; i < len(text); i++ {
		if b := text[i]; b >= utf8.RuneSelf || b == '\r' || b == '\n' {
			return i
		}
	}
	return len(text)
}

func (c *cleaner) atLineStart() bool {
	return c.previous == 0 || c.previous == '\n' || c.previous == '\r'
}

func (c *cleaner) write(dst []byte, r rune) int {
	if r == '\ufeff' && c.atLineStart() {
		return 0
	}
	previous := c.previous
	c.previous = r
	switch {
	case r == '\n' && previous == '\r':
		return 0
	case r == '\r', r == '\n':
		r, c.strays, c.blanking = '\n', 0, false
		c.lines++
	case c.blanking:
		return 0
	}
	return utf8.EncodeRune(dst, r)
}

func (c *cleaner) repair(b byte) rune {
	r := charmap.Windows1252.DecodeByte(b)
	if c.guess.Line == 0 {
		c.guess.Line = c.lines + 1
	}
	if c.strays++; c.guess.ForeignLine == 0 && (c.strays >= 3 || r == utf8.RuneError) {
		c.guess.ForeignLine = c.lines + 1
	}
	return r
}
