package report

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"

// TopMode says what 100% means in a tool such as top: one core in Irix mode, or the whole machine in Solaris mode.
type TopMode string

// These are the two modes of top.
const (
	Irix    TopMode = "irix"
	Solaris TopMode = "solaris"
)

// Listing describes one table of processes or containers, and the machine that the table comes from. The table was
// pasted, or was read from /proc.
type Listing struct {
	Tool string  `json:"tool"`
	Mode TopMode `json:"mode"`
	// Threads is true if the rows are threads, and not processes.
	Threads      bool     `json:"threads,omitempty"`
	CPUs         *int64   `json:"cpus,omitempty"`
	IdlePercent  *float64 `json:"idlePercent,omitempty"`
	StealPercent *float64 `json:"stealPercent,omitempty"`
	// IOWaitPercent is not included in IdlePercent.
	IOWaitPercent *float64 `json:"iowaitPercent,omitempty"`
	// KernelPercent includes the time spent on interrupts.
	KernelPercent *float64 `json:"kernelPercent,omitempty"`
	// SinceBoot is true if the percentages above are means over the machine's whole uptime.
	SinceBoot bool `json:"sinceBoot,omitempty"`
	// Note explains how to read the table's figures.
	Note  string `json:"note,omitempty"`
	Basis Basis  `json:"basis,omitempty"`
}

// Process is one row of a listing. For a container, PID is absent and Command is the container's name.
type Process struct {
	PID     int    `json:"pid,omitempty"`
	Command string `json:"command"`
	// Listing is the index of the row's table in the report's listings.
	Listing int `json:"listing"`
	// ShownPercent is the CPU percentage exactly as the table shows it.
	ShownPercent float64 `json:"shownPercent"`
	Figures
	// KernelPercent is the percentage of the process's CPU time that was spent in the kernel. It is absent if there was
	// too little time to tell.
	KernelPercent *float64 `json:"kernelPercent,omitempty"`
	// Threads has the busiest group first. It is set only for a process that was read from /proc.
	Threads []ThreadGroup `json:"threads,omitempty"`
	Basis   Basis         `json:"basis,omitempty"`
}

// Inspection describes the container whose processes a report lists. Its Figures are those of the whole container over
// the window, so its usage is the sum of the processes' usage and of ShortLived.
type Inspection struct {
	// Pod and Container are absent if the figures were pasted.
	Pod           *kube.ObjectRef `json:"pod,omitempty"`
	Container     string          `json:"container,omitempty"`
	WindowSeconds float64         `json:"windowSeconds"`
	Figures
	// ShortLived is the usage of the processes that ended within the window.
	ShortLived Figures `json:"shortLived"`
}

// ThreadGroup holds the threads of a process whose names differ at most in their numbers.
type ThreadGroup struct {
	// Name has * in place of the numbers, if the threads' names differ.
	Name  string `json:"name"`
	Count int    `json:"count"`
	// Ended is true for the group of the threads that ended within the window. Their names and number are unknown.
	Ended bool `json:"ended,omitempty"`
	// Purpose says what the threads are for, if their name is well known.
	Purpose string `json:"purpose,omitempty"`
	Figures
	// Busiest is the usage of the group's busiest thread.
	Busiest *int64 `json:"busiestMillicores,omitempty"`
}
