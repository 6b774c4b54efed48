// Package report holds the answer of a command. These types are the output of -o json and -o yaml, so scripts depend on
// their JSON names: add fields, but never rename or remove one. An unknown figure is an absent field, never zero. A
// field with the tag `json:"-"` is for internal use and is not part of the output.
package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// These are the apiVersion and the kind of a report.
const (
	APIVersion = "cpuwhy/v1"
	Kind       = "Report"
)

// Report is the answer of any command. Each command fills in only the fields that apply to it.
type Report struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// CapturedAt is when the facts were read.
	CapturedAt time.Time `json:"capturedAt,omitzero"`
	// Answer holds the summary sentences at the top of the text view.
	Answer     []string    `json:"answer,omitempty"`
	Workloads  []Workload  `json:"workloads,omitempty"`
	Pods       []Pod       `json:"pods,omitzero"`
	HPAs       []HPA       `json:"hpas,omitzero"`
	Nodes      []Node      `json:"nodes,omitzero"`
	Components []Component `json:"components,omitzero"`
	Pasted
	// Recent is set for a single workload, pod or HPA. It lists the current conditions, and then the recent events with
	// the newest first.
	Recent []Event `json:"recent,omitempty"`
	// Timelines and Backtests hold the history of workloads and of HPAs, as read with --since.
	Timelines []Timeline `json:"timelines,omitempty"`
	Backtests []Backtest `json:"backtests,omitempty"`
	// Prometheus is the address, without credentials, of the Prometheus server that was read.
	Prometheus string `json:"prometheus,omitempty"`
	// Trends are set during a watch (-w).
	Trends []Trend `json:"trends,omitempty"`
	WhatIf *WhatIf `json:"whatIf,omitempty"`
	// Findings are sorted with the most severe first.
	Findings []Finding `json:"findings"`
	// Ignored are the findings that --ignore or the annotation cpuwhy/ignore suppressed.
	Ignored []Finding `json:"ignored,omitempty"`
	Gaps    []Gap     `json:"gaps"`
	Input   *Input    `json:"input,omitempty"`
	// OnlySettings is true if pods are running but only their settings could be checked, and not their usage, their
	// throttling or an HPA's decision.
	OnlySettings bool `json:"-"`
	// Pending is true for a preview. A later report will add the figures from the kubelets.
	Pending bool `json:"-"`
}

// New returns an empty report.
func New(capturedAt time.Time) *Report {
	return &Report{APIVersion: APIVersion, Kind: Kind, CapturedAt: capturedAt, Findings: []Finding{}, Gaps: []Gap{}}
}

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
	Setting *Place `json:"-"`
	// Pods names the workload's pods that have this finding, worst first. The figures describe the first pod.
	Pods     []string `json:"pods,omitempty"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	// CausedBy is set if this finding is a symptom of another finding, whose fix would resolve both. A symptom has no
	// advice of its own.
	CausedBy FindingID `json:"causedBy,omitempty"`
	// Advice lists the possible steps, with the recommended step first.
	Advice []Advice `json:"advice,omitempty"`
	// InAnswer is true if Report.Answer already describes this finding.
	InAnswer bool `json:"-"`
	// Cause is set for a symptom. It is the index of the finding that causes it.
	Cause *int `json:"-"`
	// Symptom is the sentence that replaces Summary when the finding is shown below its cause.
	Symptom string `json:"-"`
	// Together is set if many findings with this id can be shown as one list.
	Together *Together `json:"-"`
}

// Together is the wording for a list of many findings with the same id. Summary is printed after their number, as in "5
// containers have no CPU request", and Remedy is the advice for all of them.
type Together struct{ Summary, Remedy string }

// Place is a line of a file. Standard input is the file "-".
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// InFile reports whether the place is in a file that the user can open. It is false for nil and for standard input.
func (p *Place) InFile() bool { return p != nil && p.File != "-" }

// Input counts the documents in the files that were read. Each item of a List counts as one document.
type Input struct {
	Files int `json:"files"`
	Used  int `json:"used"`
	// Unrelated counts the documents that have no bearing on CPU.
	Unrelated int `json:"unrelated"`
	// NotChecked counts the documents that may define pods but could not be checked. The gaps say why.
	NotChecked int `json:"notChecked"`
	// UnrelatedKinds are the kinds of the unrelated documents that are Kubernetes objects.
	UnrelatedKinds []string `json:"unrelatedKinds,omitempty"`
}

// Advice is one step that the user can take.
type Advice struct {
	Text string `json:"text"`
	// Command is a kubectl command that carries out the step.
	Command string `json:"command,omitempty"`
	// Effect describes the expected result of the step.
	Effect string `json:"effect,omitempty"`
	// Also is true if the step is to be taken in addition to the recommended step, and not as an alternative.
	Also bool `json:"also,omitempty"`
}

// Gap is something that could not be read. What names the missing fact, Why gives the cause, and Next says what the
// user can do about it.
type Gap struct {
	What string `json:"what"`
	Why  string `json:"why"`
	Next string `json:"next,omitempty"`
}

// Source says where a figure came from, if the plugin did not measure it.
type Source string

// These are the sources of a figure.
const (
	// Reported means that the figure is taken as another program gave it, such as the HPA's status.
	Reported Source = "reported"
	// Inferred means that the figure is calculated from other figures.
	Inferred Source = "inferred"
	// Assumed means that the figure is unknown, and that a likely value is used instead.
	Assumed Source = "assumed"
)

// Basis maps the JSON name of each field that was not measured to the source of its value.
type Basis map[string]Source

// With records the source of a field and returns the map. It allocates the map if b is nil.
func (b Basis) With(field string, source Source) Basis {
	if b == nil {
		b = Basis{}
	}
	b[field] = source
	return b
}
