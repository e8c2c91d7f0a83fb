package local

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// An account runs PostgreSQL on behalf of root, whom it refuses. Nil stands for the current user.
type account struct{ UID, GID uint32 }

// chooseAccount keeps to the database's owner if it has one.
func chooseAccount(databaseDir string) (*account, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	if owner, err := ownerOf(databaseDir); err == nil && owner.UID != 0 {
		if _, err := user.LookupId(strconv.Itoa(int(owner.UID))); err == nil {
			return &owner, nil
		}
	}
	for _, name := range []string{"allocledger", "postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseInt(found.Uid, 10, 64)
		gid, gidErr := strconv.ParseInt(found.Gid, 10, 64)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return &account{uint32(uid), uint32(gid)}, nil
		}
	}
	return nil, errors.New("PostgreSQL does not run as root, and this machine has no user allocledger, postgres or nobody")
}

func ownerOf(path string) (account, error) {
	info, err := os.Stat(path)
	if err != nil {
		return account{}, err
	}
	status := info.Sys().(*syscall.Stat_t)
	return account{status.Uid, status.Gid}, nil
}

// own gives a folder to the account, its top last so that an interrupted run is repeated.
func (a *account) own(dir string) error {
	if a == nil {
		return nil
	}
	if owner, err := ownerOf(dir); err != nil || owner.UID == a.UID {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return root.Lchown(filepath.FromSlash(path), int(a.UID), int(a.GID))
	})
	if err != nil {
		return err
	}
	return os.Chown(dir, int(a.UID), int(a.GID))
}
