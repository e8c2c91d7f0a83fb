package yarnlog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// tail reads a log as one endless text, across renames and truncations. It gives io.EOF when there is nothing more yet.
type tail struct {
	path   string
	files  []openFile // the one being read, then those that came after it
	offset int64
}

type openFile struct {
	*os.File
	info fs.FileInfo // when it was opened
}

func open(path string) (openFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return openFile{}, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil {
		return openFile{}, errors.Join(err, file.Close())
	}
	return openFile{file, info}, nil
}

// openSince queues the rotated files that were written to after since, unless that is zero, and then the current one.
// They are opened at once, so that further renames cannot mix them up.
func (t *tail) openSince(since time.Time) error {
	current, err := open(t.path)
	if err != nil {
		return err
	}
	var rotated []openFile
	entries, _ := os.ReadDir(filepath.Dir(t.path)) // Without the right to list them, there is still the current file.
	for _, entry := range entries {
		suffix, ok := strings.CutPrefix(entry.Name(), filepath.Base(t.path))
		if !ok || suffix == "" || strings.Trim(suffix, ".-0123456789") != "" || since.IsZero() {
			continue
		}
		file, err := open(t.path + suffix)
		if err != nil {
			continue
		}
		same := func(other openFile) bool { return os.SameFile(file.info, other.info) }
		if file.info.ModTime().After(since) && !same(current) && !slices.ContainsFunc(t.files, same) {
			rotated = append(rotated, file)
		} else {
			_ = file.Close()
		}
	}
	slices.SortFunc(rotated, func(a, b openFile) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	t.files = slices.Concat(t.files, rotated, []openFile{current})
	return nil
}

func (t *tail) Read(buffer []byte) (int, error) {
	for {
		n, err := t.files[0].ReadAt(buffer, t.offset)
		if t.offset += int64(n); n > 0 {
			return n, nil
		} else if !errors.Is(err, io.EOF) {
			return 0, err
		}
		if len(t.files) > 1 {
			_ = t.files[0].Close()
			t.files = t.files[1:]
			return t.startOver(buffer)
		}
		held, err := t.files[0].Stat()
		if err != nil {
			return 0, err
		}
		if held.Size() < t.offset {
			return t.startOver(buffer)
		}
		// Between a rename and the new file there is none. After it, the old one is read once more for its last lines.
		if named, err := os.Stat(t.path); errors.Is(err, fs.ErrNotExist) || err == nil && os.SameFile(held, named) {
			return 0, io.EOF
		}
		if err := t.openSince(held.ModTime()); err != nil {
			return 0, err
		}
	}
}

// startOver gives a NUL, which discards a line that the previous text left unfinished.
func (t *tail) startOver(buffer []byte) (int, error) {
	t.offset = 0
	return copy(buffer, "\x00"), nil
}

func (t *tail) Close() (err error) {
	for _, file := range t.files {
		err = errors.Join(err, file.Close())
	}
	t.files = nil
	return err
}
