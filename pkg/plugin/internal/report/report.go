// Package report holds the answer of a command. These types are the output of -o json and -o yaml, so scripts depend on
// their JSON names: add fields, but never rename or remove one. An unknown figure is an absent field, never zero. The
// views are drawn from these fields alone, and docs/report.schema.json is generated from them.
package report

import "time"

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
	// Processes are the rows of the Listings, each with the busiest first. Inspection is set if they are the
	// processes of one container, as --processes reads them.
	Listings   []Listing   `json:"listings,omitempty"`
	Processes  []Process   `json:"processes,omitempty"`
	Inspection *Inspection `json:"inspection,omitempty"`
	// Recent is set for a single workload, pod or HPA. It lists the current conditions, and then the recent events with
	// the newest first.
	Recent []Event `json:"recent,omitempty"`
	// Window is the time that the answer is about. It is absent if the answer is about the present.
	Window *TimeRange `json:"window,omitempty"`
	// Timelines and Backtests hold the history of workloads and of HPAs, as read with --since.
	Timelines []Timeline `json:"timelines,omitempty"`
	Backtests []Backtest `json:"backtests,omitempty"`
	// Totals adds up the backtests of --tune.
	Totals *Totals `json:"totals,omitempty"`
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
	OnlySettings bool `json:"onlySettings,omitempty"`
	// Pending is true for a preview. A later report will add the figures from the kubelets.
	Pending bool `json:"pending,omitempty"`
}

// New returns an empty report.
func New(capturedAt time.Time) *Report {
	return &Report{APIVersion: APIVersion, Kind: Kind, CapturedAt: capturedAt, Findings: []Finding{}, Gaps: []Gap{}}
}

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

// Gap is something that could not be read. What names the missing fact, Why gives the cause, and Next says what the
// user can do about it.
type Gap struct {
	What string `json:"what"`
	Why  string `json:"why"`
	Next string `json:"next,omitempty"`
	// Command is a shell command that carries out Next.
	Command string `json:"command,omitempty"`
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
