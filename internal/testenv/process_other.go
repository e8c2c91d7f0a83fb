//go:build !linux

package testenv

import (
	"os"
	"os/exec"
)

// confine leaves a program in the test's process group, since only there does an interrupt reach it.
func confine(*exec.Cmd) {}

func killGroup(leader *os.Process) { _ = leader.Kill() }
