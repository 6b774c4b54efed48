package report

// Pasted is the parts of a report that only pasted terminal output gives.
type Pasted struct {
	// Recognised names the formats, and Guesses what they do not say outright.
	Recognised []string  `json:"recognised,omitempty"`
	Guesses    []Guess   `json:"guesses,omitempty"`
	Listings   []Listing `json:"listings,omitempty"`
	Processes  []Process `json:"processes,omitempty"`
	Cgroups    []Cgroup  `json:"cgroups,omitempty"`
	// Primer is for a text without figures to go by.
	Primer []Meaning `json:"primer,omitempty"`
}

// Meaning is what the percentages of one place are of, and the command whose output would show that.
type Meaning struct {
	Where   string `json:"where"`
	Of      string `json:"of"`
	Command string `json:"command"`
}

// Guess is something inferred or assumed.
type Guess struct {
	Basis Source `json:"basis"`
	Text  string `json:"text"`
}

// TopMode is what a tool's 100% is: one core in Irix mode, the machine in Solaris mode.
type TopMode string

// The modes.
const (
	Irix    TopMode = "irix"
	Solaris TopMode = "solaris"
)

// Listing is one table of processes or containers, and the machine that it shows.
type Listing struct {
	Tool         string   `json:"tool"`
	Mode         TopMode  `json:"mode"`
	Threads      bool     `json:"threads,omitempty"`
	CPUs         *int64   `json:"cpus,omitempty"`
	IdlePercent  *float64 `json:"idlePercent,omitempty"`
	StealPercent *float64 `json:"stealPercent,omitempty"`
	// IOWaitPercent is not part of IdlePercent. KernelPercent includes interrupts.
	IOWaitPercent *float64 `json:"iowaitPercent,omitempty"`
	KernelPercent *float64 `json:"kernelPercent,omitempty"`
	// SinceBoot says that these are a mean over the machine's whole uptime.
	SinceBoot bool `json:"sinceBoot,omitempty"`
	// Note says how to read its figures.
	Note  string `json:"note,omitempty"`
	Basis Basis  `json:"basis,omitempty"`
}

// Process is a row of a listing. A container has no PID, and its name as the command.
type Process struct {
	PID     int    `json:"pid,omitempty"`
	Command string `json:"command"`
	// Listing is an index into the report's listings, and ShownPercent the figure as it stands there.
	Listing      int     `json:"listing"`
	ShownPercent float64 `json:"shownPercent"`
	Figures
	Basis Basis `json:"basis,omitempty"`
}

// Cgroup is cpu.stat with its quota, or a container's counters from cAdvisor. Its throttling is between the readings
// if there are two.
type Cgroup struct {
	Path string `json:"path,omitempty"`
	Figures
	Basis Basis `json:"basis,omitempty"`
}
