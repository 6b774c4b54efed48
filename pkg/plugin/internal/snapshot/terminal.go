package snapshot

// Terminal is what only pasted terminal output tells. It is never saved.
type Terminal struct {
	// Formats are those that were recognised, in order.
	Formats  []string
	Listings []Listing
	Cgroups  []PastedCgroup
	Guesses  []Guess
}

// TopicPaste is something in pasted text that could not be used.
const TopicPaste Topic = "paste"

// Tool is a program that lists processes or containers with a percentage.
type Tool string

// The tools. Each has its own meaning of 100%.
const (
	Top        Tool = "top"
	BusyBoxTop Tool = "BusyBox top"
	PS         Tool = "ps"
	Docker     Tool = "docker stats"
	Crictl     Tool = "crictl stats"
)

// Listing is the last frame of one run of a tool.
type Listing struct {
	Tool    Tool
	Threads bool
	Rows    []Row
	// Interval is the time since the frame before, or zero.
	Interval Seconds
	// Tasks is how many there are, listed or not, and CPUs how many have a line of their own. Each is zero if unknown.
	Tasks, CPUs int
	// Idle, which includes waiting for I/O, and Steal are percentages of the whole machine.
	Idle, Steal *float64
}

// Row is one process, thread or container.
type Row struct {
	PID int
	// Command is the executable's name, without its arguments.
	Command string
	Percent float64
	// Grown is the growth of TIME+ over the listing's interval, in seconds.
	Grown *float64
}

// PastedCgroup is cpu.stat and its quota. Two readings have no times.
type PastedCgroup struct {
	Path string
	Cgroup
}

// Guess is something that the text does not say outright.
type Guess struct {
	// Assumed is false for what follows from other figures.
	Assumed bool
	Text    string
	// Kind, Objects and Fields say which figures of the report it concerns.
	Kind    string
	Objects []string
	Fields  []string
}
