package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// saveWhole leaves an earlier file of that name as it is, unless the new one passes a check and is on disk.
func saveWhole(path string, body io.Reader, check func(*io.SectionReader) error) error {
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; use - to write to a pipe or device", path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer discard(file)
	size, err := io.Copy(file, body)
	if err != nil {
		return err
	}
	if err := check(io.NewSectionReader(file, 0, size)); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// discard removes a temporary file, which may already have been closed and renamed.
func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// asPlainFile gives work a file that it can read twice, by copying standard input or a pipe to a temporary one.
func asPlainFile(path string, input io.Reader, work func(path string) error) error {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return work(path)
		}
		input = file
	}
	spool, err := os.CreateTemp("", "allocledger-restore-")
	if err != nil {
		return err
	}
	defer discard(spool)
	if _, err := io.Copy(spool, input); err != nil {
		return err
	}
	return work(spool.Name())
}
