// Package collector paces the garbage collector by the size of the heap, unless GOGC sets the pace. It is a package
// so that it starts before the Kubernetes libraries, whose own start would otherwise set off a collection.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const mib = 1 << 20

// room is how far a heap may grow before it is collected.
func room(live int64) int64 {
	// Most runs end before a first collection, and a list of 10,000 pods stays small by being collected often.
	small := max(48*mib-live, 12*mib)
	// A large input gets more room, to save time, until memory comes to matter more.
	large := min(live-32*mib, max(128*mib, live/4))
	return max(small, large)
}

func init() {
	if os.Getenv("GOGC") == "" {
		setPace(0)
	}
}

// setPace holds until the next collection, which frees the unreachable object and so sets the pace again.
func setPace(live int64) {
	live = max(live, 4*mib) // what Go's pace is a percentage of, until the first collection
	debug.SetGCPercent(int(100 * room(live) / live))
	runtime.AddCleanup(new([64]byte), func(struct{}) { setPace(liveHeapBytes()) }, struct{}{})
}

func liveHeapBytes() int64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}
