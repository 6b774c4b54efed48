// Package collector tunes the garbage collector to the size of the heap, unless GOGC is set. It is a separate package
// so that its init runs before those of the Kubernetes libraries, which would otherwise trigger a collection.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	mib = 1 << 20
	// manyCollections is more than a list of 10,000 pods needs.
	manyCollections = 200
)

// headroom returns how many bytes a heap with this many live bytes may grow by before the next collection, given
// the number of collections so far.
func headroom(live, collections int64) int64 {
	// A small heap may grow to 48 MiB, so most runs end before their first collection. Beyond that, the heap is
	// collected often, which keeps the memory for a list of 10,000 pods low.
	small := max(48*mib-live, 12*mib)
	// A large heap gets more headroom, to save time. The headroom is capped, because memory matters more than time for
	// the largest inputs.
	large := min(live-32*mib, max(128*mib, live/4))
	// A run that lasts, such as the tuning of a cluster, would otherwise spend much of its time on collections.
	if collections > manyCollections {
		return max(64*mib, large)
	}
	return max(small, large)
}

func init() {
	if os.Getenv("GOGC") == "" {
		setGCPercent(0, 0)
	}
}

// setGCPercent sets the GC percentage for a heap with this many live bytes. It also attaches a cleanup to an
// unreachable object, so that the next collection calls it again with the new size of the heap.
func setGCPercent(live, collections int64) {
	live = max(live, 4*mib) // Before the first collection, Go applies the percentage to a heap of 4 MiB.
	debug.SetGCPercent(int(100 * headroom(live, collections) / live))
	runtime.AddCleanup(new([64]byte), func(struct{}) { setGCPercent(liveHeapBytes(), collections+1) }, struct{}{})
}

func liveHeapBytes() int64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}
