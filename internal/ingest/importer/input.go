package importer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"

	"github.com/allocledger/allocledger/internal/sources"
	"github.com/allocledger/allocledger/internal/sources/text"
)

const (
	stdinName = "standard input"
	headBytes = 256 << 10
)

// input is a file that can be read many times with the same result, even if it is a pipe or a log that still grows.
type input struct {
	name     string
	content  io.ReaderAt
	size     int64
	close    func() error
	encoding encoding.Encoding
	format   *format

	position int64       // in the latest reading
	advance  func(int64) // takes each change of position
}

func openInput(ctx context.Context, path string, stdin io.Reader) (*input, error) {
	if path == "-" {
		return copyInput(ctx, stdinName, stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		return &input{name: path, content: file, size: info.Size(), close: file.Close}, nil
	}
	defer file.Close()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name the files in it", path)
	}
	return copyInput(ctx, path, file)
}

func copyInput(ctx context.Context, name string, stream io.Reader) (*input, error) {
	file, err := newTempFile()
	if err != nil {
		return nil, err
	}
	// Reading a pipe cannot be interrupted, so it is left behind if it has to be.
	var size int64
	copied := make(chan error, 1)
	go func() {
		var err error
		size, err = io.Copy(struct{ io.Writer }{file}, stream)
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &input{name: name, content: file, size: size, close: file.Close}, nil
}

func (in *input) sha256() (string, error) {
	digest := sha256.New()
	_, err := io.Copy(digest, io.NewSectionReader(in.content, 0, in.size))
	return hex.EncodeToString(digest.Sum(nil)), err
}

// head returns the start of the text.
func (in *input) head(lenient bool) ([]byte, error) {
	content, err := text.NewReader(io.NewSectionReader(in.content, 0, in.size), text.Options{Encoding: in.encoding, Lenient: lenient})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	head, err := io.ReadAll(io.LimitReader(content, headBytes))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	return head, nil
}

func (in *input) file(ctx context.Context) sources.File {
	return sources.File{Name: in.name, Open: func() (io.ReadCloser, error) {
		content, err := text.NewReader(&reading{ctx: ctx, input: in}, text.Options{Encoding: in.encoding, Lenient: in.format.noisy})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", in.name, err)
		}
		return io.NopCloser(content), nil
	}}
}

// reading is one pass over an input's bytes.
type reading struct {
	ctx    context.Context
	input  *input
	offset int64
}

func (r *reading) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	in := r.input
	n, err := io.NewSectionReader(in.content, 0, in.size).ReadAt(p, r.offset)
	r.offset += int64(n)
	in.advance(r.offset - in.position)
	in.position = r.offset
	return n, err
}
