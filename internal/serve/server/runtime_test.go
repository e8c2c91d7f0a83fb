package server

import (
	"runtime"
	runtimemetrics "runtime/metrics"
	"testing"
	"time"
)

func TestTheCollectorsPaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	TuneRuntime()
	await := func(what string, holds func(percent uint64) bool) {
		t.Helper()
		percent := []runtimemetrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
			runtime.GC()
			if runtimemetrics.Read(percent); holds(percent[0].Value.Uint64()) {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("%s may grow by %d%%", what, percent[0].Value.Uint64())
			}
		}
	}
	large := make([]byte, 400<<20)
	await("a large heap", func(percent uint64) bool { return percent == 25 })
	runtime.KeepAlive(large)
	await("a small heap", func(percent uint64) bool { return percent > 100 })
}
