// Package collector paces the garbage collector by the size of the heap, unless GOGC sets the pace. It is a package
// so that it starts before the Kubernetes libraries, whose own start would otherwise set off a collection.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// freeHeapBytes is the heap that needs no collection. Most runs end before that, and a long list is spared a
	// dozen small ones.
	freeHeapBytes = 48 << 20
	// firstHeapBytes is what Go's pace is a percentage of, until the first collection.
	firstHeapBytes = 4 << 20
	// tightPercent is the pace beyond that. It trades time for memory, mostly that of a core which would be idle.
	tightPercent = 25
)

func init() {
	if os.Getenv("GOGC") == "" {
		setPace(0)
	}
}

// setPace holds until the next collection, which frees the unreachable object and so sets the pace again.
func setPace(liveBytes uint64) {
	debug.SetGCPercent(max(int(100*freeHeapBytes/max(liveBytes, firstHeapBytes))-100, tightPercent))
	runtime.AddCleanup(new([64]byte), func(struct{}) { setPace(liveHeapBytes()) }, struct{}{})
}

func liveHeapBytes() uint64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
