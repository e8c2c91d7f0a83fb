package local

import (
	"fmt"
	"syscall"
)

// sharedCacheDir holds root's download, where the account that runs PostgreSQL can reach it.
const sharedCacheDir = "/var/cache/allocledger"

// ownExecutable stays the running program even after an upgrade replaces its file.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }

// tieToParent makes PostgreSQL quit even if the child that watches over it is killed.
func tieToParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGQUIT }

// inheritedPath names a folder through a descriptor that the process inherits. That reaches
// it without passing its parents, which may be closed to the account that runs PostgreSQL.
func inheritedPath(_ string, descriptor int) string {
	return fmt.Sprintf("/proc/self/fd/%d/", descriptor)
}
