package testenv

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// boundMemory kills the program, and fails the test, once its resident memory has passed a bound.
//
// It reads Linux's high-water mark, which misses only what the program takes in its last 10 ms. A resource limit
// would count address space that is never touched, such as the 8 MiB stack that the C library gives each thread.
// The peak that wait reports starts from that of the test binary.
func (p *Process) boundMemory(boundMiB int) {
	done := make(chan struct{})
	p.t.Cleanup(func() {
		p.Kill()
		<-done
	})
	go func() {
		defer close(done)
		for ; !p.Exited(); time.Sleep(10 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
			_, mark, _ := strings.Cut(string(status), "VmHWM:")
			var peakKiB int64
			if _, err := fmt.Sscan(mark, &peakKiB); err != nil {
				continue // It has just ended.
			}
			if p.peak.Store(peakKiB >> 10); peakKiB>>10 > int64(boundMiB) {
				p.t.Errorf("%q took %d MiB of memory, and may have %d", p.cmd.Args[1:], peakKiB>>10, boundMiB)
				p.Kill()
			}
		}
	}()
}
