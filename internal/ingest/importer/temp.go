package importer

import (
	"fmt"
	"os"
)

// tempFile has no name where the system allows that, so that not even a killed import leaves it behind.
type tempFile struct {
	*os.File
	named bool
}

func newTempFile() (*tempFile, error) {
	file, err := os.CreateTemp("", "allocledger-import-*")
	if err != nil {
		return nil, tempError(err)
	}
	return &tempFile{file, os.Remove(file.Name()) != nil}, nil
}

func (f *tempFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	return n, tempError(err)
}

func (f *tempFile) Close() error {
	err := f.File.Close()
	if f.named {
		_ = os.Remove(f.Name())
	}
	return err
}

func tempError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the import's temporary file (set TMPDIR to move it): %w", err)
}
