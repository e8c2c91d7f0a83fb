package local

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// ownEntry matches what local mode keeps in a data folder, including a database that was set aside.
var ownEntry = regexp.MustCompile(`^(allocledger\.lock|(kafka|postgres)(\.(lock|log|log\.old|new|pgpass|port)|-\d+-[\dT.]+Z)?)$`)

// prepareFolder closes local mode's entries to other users, since a copy of a folder often has wider modes.
// It leaves the mode of a folder that exists, which may hold other things too.
func prepareFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if info.Mode()&0o002 != 0 {
		return fmt.Errorf("every user may write to the data folder %s, and so could replace the log; use a new folder in it, or run chmod o-w on it", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && ownEntry.MatchString(entry.Name()) && info.Mode()&0o077 != 0 {
			if err := os.Chmod(path, info.Mode()&0o700); err != nil {
				return fmt.Errorf("close the data folder to other users: %w", err)
			}
		}
	}
	return nil
}
