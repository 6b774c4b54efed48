package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// firstGCPercent lets the heap reach 40 MB, ten times Go's default, before it is collected.
	// Most runs end before that, and a long list is spared a dozen small collections.
	firstGCPercent = 1000
	usualGCPercent = 100
	// tightGCPercent keeps a file of 150,000 pods under 1 GiB.
	tightGCPercent = 40
	// largeHeapBytes is where memory comes to matter more than the collector's time.
	largeHeapBytes = 200 << 20
)

// tuneCollector paces the garbage collector by the size of the heap, unless GOGC sets the pace.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		setPace(firstGCPercent)
	}
}

// setPace holds until the next collection, which frees the unreachable object and so sets the pace again.
func setPace(percent int) {
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new([64]byte), func(struct{}) { setPace(paceFor(liveHeapBytes())) }, struct{}{})
}

func paceFor(liveBytes uint64) (percent int) {
	if liveBytes > largeHeapBytes {
		return tightGCPercent
	}
	return usualGCPercent
}

func liveHeapBytes() uint64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
