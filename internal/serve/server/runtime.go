package server

import (
	"os"
	"runtime"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"sync"
)

// TuneRuntime fits the whole process to a server's work, but for what GOGC, GOMEMLIMIT and GOMAXPROCS set.
var TuneRuntime = sync.OnceFunc(func() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		paceAfterEachCycle()
	}
	// While all its threads are busy, Go looks at the network only every 10 ms, and Postgres waits for its next statement.
	const leastThreads = 4
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < leastThreads {
		runtime.GOMAXPROCS(leastThreads)
	}
})

// heapBytes is the size up to which the heap may grow between collections. It keeps the process within 512 MiB.
const heapBytes = 300 << 20

// paceAfterEachCycle replaces Go's rule that the heap may double. That is too much room for a projector's large heap,
// and so little for an idle one that every report waits for the collector.
// The memory limit follows the live heap, since a heap a third above a fixed limit makes BenchmarkProjection take twice as long.
func paceAfterEachCycle() {
	live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(live)
	liveBytes := live[0].Value.Uint64()
	percent := growthPercent(liveBytes)
	debug.SetGCPercent(percent)
	// Without a limit, the gaps that large objects leave go back to the system only slowly.
	debug.SetMemoryLimit(max(heapBytes, int64(liveBytes)*int64(100+percent)/100) * 6 / 5)
	// The next cycle finds this object unreachable. It is too large to be packed with others that are not.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceAfterEachCycle() }, struct{}{})
}

// growthPercent is how much the heap may grow before it is collected again: up to heapBytes, but by at least a quarter
// and to at most five times its size.
func growthPercent(liveBytes uint64) int {
	const least, most = 25, 400
	return min(max(int(100*heapBytes/max(liveBytes, 1<<20))-100, least), most)
}
