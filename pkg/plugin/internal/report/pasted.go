package report

// Pasted holds the parts of a report that only the explain command fills in, from pasted terminal output.
type Pasted struct {
	// Recognised names the formats that were found in the text.
	Recognised []string `json:"recognised,omitempty"`
	// Guesses list what the text does not state, and what therefore had to be inferred or assumed.
	Guesses   []Guess   `json:"guesses,omitempty"`
	Listings  []Listing `json:"listings,omitempty"`
	Processes []Process `json:"processes,omitempty"`
	Cgroups   []Cgroup  `json:"cgroups,omitempty"`
	// Primer is a general explanation of CPU percentages. It is set if the text has no usable figures.
	Primer []PrimerEntry `json:"primer,omitempty"`
}

// PrimerEntry is one entry of the primer. Where names a tool that shows CPU percentages, Of names their denominator,
// and Command prints the figures that the user should paste.
type PrimerEntry struct {
	Where   string `json:"where"`
	Of      string `json:"of"`
	Command string `json:"command"`
}

// Guess describes one thing that was inferred or assumed.
type Guess struct {
	Basis Source `json:"basis"`
	Text  string `json:"text"`
}

// TopMode says what 100% means in a tool such as top: one core in Irix mode, or the whole machine in Solaris mode.
type TopMode string

// These are the two modes of top.
const (
	Irix    TopMode = "irix"
	Solaris TopMode = "solaris"
)

// Listing describes one pasted table of processes or containers, and the machine that the table comes from.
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
	Basis Basis `json:"basis,omitempty"`
}

// Cgroup holds the figures from a pasted cpu.stat and its quota, or from a container's cAdvisor counters. If the text
// has two readings, the throttling covers the time between them.
type Cgroup struct {
	Path string `json:"path,omitempty"`
	Figures
	Basis Basis `json:"basis,omitempty"`
}
