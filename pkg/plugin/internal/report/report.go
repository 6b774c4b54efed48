// Package report holds the answer. These types are the JSON output, so their names are a promise:
// add fields, never rename or remove one. An unknown figure is an absent field.
package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// The header of a report.
const (
	APIVersion = "cpuwhy/v1"
	Kind       = "Report"
)

// Report is the answer of any command.
type Report struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	CapturedAt time.Time `json:"capturedAt,omitzero"`
	// Answer is the sentences that open the view.
	Answer     []string    `json:"answer,omitempty"`
	Workloads  []Workload  `json:"workloads,omitempty"`
	Pods       []Pod       `json:"pods,omitzero"`
	HPAs       []HPA       `json:"hpas,omitzero"`
	Nodes      []Node      `json:"nodes,omitzero"`
	Components []Component `json:"components,omitzero"`
	Pasted
	// Recent is for the view of one workload, pod or HPA: what is so now, and then the newest first.
	Recent    []Event    `json:"recent,omitempty"`
	Timelines []Timeline `json:"timelines,omitempty"`
	Backtests []Backtest `json:"backtests,omitempty"`
	// Prometheus names the store that was used.
	Prometheus string    `json:"prometheus,omitempty"`
	Trends     []Trend   `json:"trends,omitempty"`
	WhatIf     *WhatIf   `json:"whatIf,omitempty"`
	Findings   []Finding `json:"findings"`
	// Ignored are the findings that --ignore or an annotation has set aside.
	Ignored []Finding `json:"ignored,omitempty"`
	Gaps    []Gap     `json:"gaps"`
	Input   *Input    `json:"input,omitempty"`
	// OnlySettings says that pods run, and that neither their usage, their throttling nor an HPA could be judged.
	OnlySettings bool `json:"-"`
	// Pending says that a later report will have the figures of the kubelets.
	Pending bool `json:"-"`
}

// New returns an empty report.
func New(capturedAt time.Time) *Report {
	return &Report{APIVersion: APIVersion, Kind: Kind, CapturedAt: capturedAt, Findings: []Finding{}, Gaps: []Gap{}}
}

// Severity ranks a finding.
type Severity string

// The severities, lowest first.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Rank orders severities; the empty one is lowest.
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

// Alarming is true of a warning and of what is worse.
func (s Severity) Alarming() bool { return s.Rank() >= Warning.Rank() }

// FindingID names a kind of finding. Each is declared by its check, and has a section in docs/findings.md.
type FindingID string

// Finding is one thing worth knowing.
type Finding struct {
	ID        FindingID      `json:"id"`
	Severity  Severity       `json:"severity"`
	Object    kube.ObjectRef `json:"object"`
	Container string         `json:"container,omitempty"`
	Source    *Place         `json:"source,omitempty"`
	// Setting is the line that a change would mend, where that is known more closely than by Source.
	Setting *Place `json:"-"`
	// Pods are the workload's pods that have this finding, worst first. The figures are the first one's.
	Pods     []string `json:"pods,omitempty"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	// CausedBy is the finding whose fix would end this one too. Such a symptom has no advice.
	CausedBy FindingID `json:"causedBy,omitempty"`
	// Advice has the recommended step first.
	Advice []Advice `json:"advice,omitempty"`
	// InAnswer says that the opening sentence already tells it.
	InAnswer bool `json:"-"`
	// Cause is the place of a symptom's cause among the findings, and Symptom how it reads below that.
	Cause    *int      `json:"-"`
	Symptom  string    `json:"-"`
	Together *Together `json:"-"`
}

// Together is how many findings of one kind read as a list. The summary follows their number.
type Together struct{ Summary, Remedy string }

// Place is a line of a file. Standard input is the file "-".
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// InFile is false of an absent place, and of standard input, whose lines nobody can open.
func (p *Place) InFile() bool { return p != nil && p.File != "-" }

// Input accounts for the documents of the files that were read. A list counts as its items.
type Input struct {
	Files      int `json:"files"`
	Used       int `json:"used"`
	Unrelated  int `json:"unrelated"`
	NotChecked int `json:"notChecked"`
	// UnrelatedKinds are those of the unrelated documents that are objects.
	UnrelatedKinds []string `json:"unrelatedKinds,omitempty"`
}

// Advice is a step to take.
type Advice struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
	Effect  string `json:"effect,omitempty"`
	// Also says that it goes with the recommended step, and is no alternative to it.
	Also bool `json:"also,omitempty"`
}

// Gap is something that could not be known, and how to find out.
type Gap struct {
	What string `json:"what"`
	Why  string `json:"why"`
	Next string `json:"next,omitempty"`
}

// Source is where a figure that was not measured came from.
type Source string

// The sources of figures.
const (
	Reported Source = "reported"
	Inferred Source = "inferred"
	Assumed  Source = "assumed"
)

// Basis gives the source of each of an object's fields that was not measured, by JSON name.
type Basis map[string]Source

// With returns the basis with one more field.
func (b Basis) With(field string, source Source) Basis {
	if b == nil {
		b = Basis{}
	}
	b[field] = source
	return b
}
