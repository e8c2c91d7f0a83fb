package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	pollInterval = 10 * time.Millisecond
	// folderPatience lets an owner that has just been killed finish dying.
	folderPatience = 2 * time.Second
)

var errLocked = errors.New("locked")

func lockFolder(ctx context.Context, dir string) (*os.File, error) {
	path := filepath.Join(dir, "allocledger.lock")
	lock, err := lockFile(ctx, path, folderPatience)
	if errors.Is(err, errLocked) {
		return nil, fmt.Errorf("the data folder %s is in use by process %s", dir, lockHolder(path))
	}
	if err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	recordHolder(lock, os.Getpid())
	return lock, nil
}

// lockFile takes a lock that lasts until every process that inherited the file has closed it or died.
func lockFile(ctx context.Context, path string, patience time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
			return none, errLocked
		}
		return none, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(pollInterval)), backoff.WithMaxElapsedTime(patience))
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// recordHolder serves only messages, so a full disk is no reason to fail here.
func recordHolder(lock *os.File, pid int) {
	_, _ = lock.WriteAt(fmt.Appendf(nil, "%-10d\n", pid), 0)
}

func lockHolder(path string) string {
	if pid, err := readNumber(path); err == nil {
		return strconv.Itoa(pid)
	}
	return "unknown"
}

func readNumber(path string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}
