package report

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Severity says how serious a finding is.
type Severity string

// These are the severities, from lowest to highest.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Rank returns a number that grows with the severity. The empty severity has the lowest rank.
func (s Severity) Rank() int {
	switch s {
	case Info:
		return 1
	case Warning:
		return 2
	case Critical:
		return 3
	}
	return 0
}

// Alarming reports whether the severity is warning or critical.
func (s Severity) Alarming() bool { return s.Rank() >= Warning.Rank() }

// FindingID identifies a kind of finding. Each id is declared by its check, and has a section in docs/findings.md.
type FindingID string

// Finding is one problem or notable fact that a check found about an object.
type Finding struct {
	ID        FindingID      `json:"id"`
	Severity  Severity       `json:"severity"`
	Object    kube.ObjectRef `json:"object"`
	Container string         `json:"container,omitempty"`
	// Source is where the object or its container's resources are written, if the object was read from a file.
	Source *Place `json:"source,omitempty"`
	// Setting is the exact line that the fix would change, if that is known more precisely than Source.
	Setting *Place `json:"setting,omitempty"`
	// Pods names the workload's pods that have this finding, worst first. The figures describe the first pod.
	Pods []string `json:"pods,omitempty"`
	// Headline gives the finding in a few words, Summary in full sentences, and Evidence lists what it rests on.
	Headline string   `json:"headline"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	// Figures are the measurements and the settings that the sentences quote.
	Figures FindingFigures `json:"figures,omitzero"`
	// Past is true if the finding comes from the history alone, and so says nothing about the present.
	Past bool `json:"past,omitempty"`
	// When is the time within the report's window for which the finding held, if the history shows that.
	When *When `json:"when,omitempty"`
	// CausedBy is set if this finding is a symptom of another finding, whose fix would resolve both. A symptom has no
	// advice of its own.
	CausedBy FindingID `json:"causedBy,omitempty"`
	// Advice lists the possible steps, with the recommended step first.
	Advice []Advice `json:"advice,omitempty"`
	// Investigate is a step that shows more about the finding, and changes no setting.
	Investigate *Advice `json:"investigate,omitempty"`
	// InAnswer is true if Report.Answer already describes this finding.
	InAnswer bool `json:"inAnswer,omitempty"`
	// Cause is set for a symptom. It is the index of the finding that causes it, in the same list.
	Cause *int `json:"causeIndex,omitempty"`
	// Symptom is set for a symptom. It is the sentence that replaces Summary when the finding is shown below its cause.
	Symptom string `json:"symptom,omitempty"`
	// Together is set if many findings with this id can be shown as one list.
	Together *Together `json:"together,omitempty"`
}

// Together is the wording for a list of many findings with the same id. Summary is printed after their number, as in "5
// containers have no CPU request", and Remedy is the advice for all of them.
type Together struct {
	Summary string `json:"summary"`
	Remedy  string `json:"remedy"`
}

// When is the time for which a finding held.
type When struct {
	// Seconds is the time in all.
	Seconds float64 `json:"seconds"`
	// Intervals are in order of time. Those with only a short pause between them are joined.
	Intervals []HeldInterval `json:"intervals"`
}

// HeldInterval is an interval in which a finding held. Seconds leaves out any short pauses within it.
type HeldInterval struct {
	TimeRange
	Seconds float64 `json:"seconds"`
}

// Longest returns the interval in which the finding held for longest.
func (w *When) Longest() HeldInterval {
	return slices.MaxFunc(w.Intervals, func(x, y HeldInterval) int { return cmp.Compare(x.Seconds, y.Seconds) })
}

// Place is a line of a file. Standard input is the file "-".
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// InFile reports whether the place is in a file that the user can open. It is false for nil and for standard input.
func (p *Place) InFile() bool { return p != nil && p.File != "-" }
