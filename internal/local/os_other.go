//go:build !linux

package local

import (
	"os"
	"syscall"
)

const sharedCacheDir = "/Library/Caches/allocledger"

func ownExecutable() (string, error) { return os.Executable() }

func tieToParent(*syscall.SysProcAttr) {}

func inheritedPath(path string, _ int) string { return path }
