package snapshot

import (
	"fmt"
	"reflect"
)

// These are the topics of gaps in a container's processes. The second is for an image that lacks the programs to read
// them.
const (
	TopicProcesses Topic = "processes"
	TopicNoShell   Topic = "noShell"
)

// Inspection is what --processes found in one container.
type Inspection struct {
	Pod       Key    `json:"pod"`
	Container string `json:"container"`
	// Sample is absent if the processes could not be read. A gap then says why.
	Sample *ProcessSample `json:"sample,omitempty"`
}

// ProcessSample holds the CPU time of a container's processes over a short window. The processes that took the sample
// are not in it, and neither is their CPU time.
type ProcessSample struct {
	Window Seconds `json:"windowSeconds"`
	// CPUs is the number of the node's online CPUs, by which top divides in Solaris mode.
	CPUs      *int64           `json:"cpus,omitempty"`
	Processes []SampledProcess `json:"processes,omitempty"`
	// Cgroup holds a reading of the container's counters from each end of the window. It is absent if the container's
	// cgroup could not be read.
	Cgroup *Cgroup `json:"cgroup,omitempty"`
	// WholePod is true if the processes of a pod's containers could not be told apart, so that all are listed.
	WholePod bool `json:"wholePod,omitempty"`
}

// SampledProcess is a process that was running at the end of a sample's window. Its CPU times are those within
// the window.
type SampledProcess struct {
	PID int `json:"pid"`
	// Name is the kernel's name for the process, which has up to 15 bytes and no arguments.
	Name          string  `json:"name"`
	UserSeconds   float64 `json:"userSeconds,omitempty"`
	SystemSeconds float64 `json:"systemSeconds,omitempty"`
	// EndedChildrenSeconds is the CPU time of the process's children that ended.
	EndedChildrenSeconds float64 `json:"endedChildrenSeconds,omitempty"`
	// Threads is empty if the threads could not be read.
	Threads []Thread `json:"threads,omitempty"`
	// EndedThreads is the fraction of the time for which threads ran that have since ended.
	EndedThreads float64 `json:"endedThreads,omitempty"`
}

// Thread is one thread of a process. The threads are read just before and after a sample's window, so their figures are
// fractions of that longer time.
type Thread struct {
	Name string `json:"name"`
	// Running is the fraction of the time for which the thread was on a CPU.
	Running float64 `json:"running,omitempty"`
	// Waiting is the fraction of the time for which the thread was ready to run, but had no CPU or was throttled. It is
	// absent if the kernel does not count that.
	Waiting *float64 `json:"waiting,omitempty"`
}

// MinProcessWindow is the shortest window of a sample. The kernel counts a process's CPU time in hundredths of a
// second, so a shorter window would give only noise.
const MinProcessWindow Seconds = 0.5

func (i *Inspection) validate() error {
	if i == nil || i.Sample == nil {
		return nil
	}
	return i.Sample.Validate()
}

// Validate returns an error if the window is too short, or a figure is out of range.
func (s *ProcessSample) Validate() error {
	if s.Window < MinProcessWindow || !figuresInRange(reflect.ValueOf(s)) {
		return fmt.Errorf("processes: %w", errAmount)
	}
	return nil
}
