package local

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ulikunitz/xz"
)

// unpack extracts the .txz inside a jar whose checksum has been verified.
// The files are open to all, since root's PostgreSQL runs under another account.
func unpack(ctx context.Context, jar []byte, dir string) error {
	outer, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	if err != nil {
		return err
	}
	for _, file := range outer.File {
		if !strings.HasSuffix(file.Name, ".txz") {
			continue
		}
		compressed, err := file.Open()
		if err != nil {
			return err
		}
		defer compressed.Close()
		plain, err := xz.NewReader(bufio.NewReader(compressed))
		if err != nil {
			return err
		}
		return untar(ctx, tar.NewReader(plain), dir)
	}
	return errors.New("the archive holds no .txz file")
}

func untar(ctx context.Context, archive *tar.Reader, dir string) error {
	for ctx.Err() == nil {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := extract(header, archive, dir); err != nil {
			return fmt.Errorf("unpack %s: %w", header.Name, err)
		}
	}
	return ctx.Err()
}

func extract(header *tar.Header, content io.Reader, dir string) error {
	if !filepath.IsLocal(header.Name) || header.Linkname != "" && !filepath.IsLocal(header.Linkname) {
		return errors.New("it points outside the archive")
	}
	path := filepath.Join(dir, header.Name)
	if err := makeOpenDir(filepath.Dir(path)); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return makeOpenDir(path)
	case tar.TypeSymlink:
		return os.Symlink(header.Linkname, path)
	case tar.TypeLink:
		return os.Link(filepath.Join(dir, header.Linkname), path)
	}
	mode := fs.FileMode(0o644)
	if header.Mode&0o100 != 0 {
		mode = 0o755
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

// makeOpenDir creates a folder that all may read whatever the umask, and leaves an existing one alone.
func makeOpenDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeOpenDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chmod(dir, 0o755)
}
