package report

// Pasted holds the parts of a report that only the explain command fills in, from pasted terminal output.
type Pasted struct {
	// Recognised names the formats that were found in the text.
	Recognised []string `json:"recognised,omitempty"`
	// Guesses list what the text does not state, and what therefore had to be inferred or assumed.
	Guesses []Guess  `json:"guesses,omitempty"`
	Cgroups []Cgroup `json:"cgroups,omitempty"`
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

// Cgroup holds the figures from a pasted cpu.stat and its quota, or from a container's cAdvisor counters. If the text
// has two readings, the throttling covers the time between them.
type Cgroup struct {
	Path string `json:"path,omitempty"`
	Figures
	Basis Basis `json:"basis,omitempty"`
}
