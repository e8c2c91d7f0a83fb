package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

const firstRelease = "fee223901f3ead0600ab1de00325f6e644d52b20"

// ErrNoRelease says that the first release's source cannot be had.
var ErrNoRelease = errors.New("git cannot give the released commit; a shallow checkout needs `git fetch --unshallow`")

// FirstRelease returns the path of that program, which is built from git once and kept in the user's cache.
var FirstRelease = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	program := filepath.Join(cache, "allocledger", "releases", firstRelease, "allocledger")
	if _, missing := os.Stat(program); err != nil || missing == nil {
		return program, err
	}
	source, err := os.MkdirTemp("", "allocledger-release-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(source) }()
	root, _ := exec.Command("git", "-C", packageDir, "rev-parse", "--show-toplevel").Output() // The next command fails too.
	archive := filepath.Join(source, "source.tar")
	if output, err := exec.Command("git", "-C", strings.TrimSpace(string(root)), "archive", "--output", archive, firstRelease).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %w %s", ErrNoRelease, err, output)
	}
	// Another run may be building it too, and must never find half a program.
	partial := program + "." + filepath.Base(source)
	for _, command := range []*exec.Cmd{
		exec.Command("tar", "-xf", archive, "-C", source), exec.Command("go", "build", "-C", source, "-buildvcs=false", "-o", partial, "./cmd/allocledger"),
	} {
		if output, err := command.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building the release: %w\n%s", err, output)
		}
	}
	return program, os.Rename(partial, program)
})
