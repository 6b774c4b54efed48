package report

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"

// WhatIf is the result of --what-if or of diff. Outcomes describe where each workload would end up. For --what-if,
// Pods, HPAs and Findings describe the time just after the change, before any HPA has reacted. For diff, Findings are
// only those that the change brings.
type WhatIf struct {
	Pods     []Pod     `json:"pods,omitzero"`
	HPAs     []HPA     `json:"hpas,omitzero"`
	Findings []Finding `json:"findings"`
	Outcomes []Outcome `json:"outcomes"`
	// Skipped lists the selected workloads to which the change cannot be applied.
	Skipped []Skipped `json:"skipped,omitempty"`
	// Answer holds the summary for the text view, with one entry for each outcome.
	Answer      []string `json:"answer"`
	Assumptions []string `json:"assumptions"`
	Diff
}

// Skipped is a workload to which the change cannot be applied, and the reason.
type Skipped struct {
	Object kube.ObjectRef `json:"object"`
	Why    string         `json:"why"`
}

// Outcome compares one workload before and just after a change.
type Outcome struct {
	Object kube.ObjectRef `json:"object"`
	Before State          `json:"now"`
	After  State          `json:"then"`
	// Converged is the state in which the HPA stops scaling, and Moves are the scaling steps that lead there. Both are
	// absent if that cannot be predicted.
	Converged *State `json:"settled,omitempty"`
	Moves     []Move `json:"moves,omitempty"`
	// Gained and Lost are the findings that appear and disappear between today and the final state. Undecided are the
	// findings for which it cannot be predicted whether they remain.
	Gained    []FindingID `json:"gained,omitempty"`
	Lost      []FindingID `json:"lost,omitempty"`
	Undecided []FindingID `json:"undecided,omitempty"`
	// NewAlarms are the new warning and critical findings that the answer mentions.
	NewAlarms []Alarm `json:"newAlarms,omitempty"`
	// Brief is a short form of the answer, which is printed after a backtest's answer. It is empty if the cluster would
	// refuse the change, because the refusal has to be printed first.
	Brief string `json:"brief,omitempty"`
	// Fits is true if the nodes have enough free CPU for the changed pods. It is absent if their free CPU is unknown.
	Fits *bool `json:"fits,omitempty"`
	// Fit explains Fits in a sentence.
	Fit string `json:"fit,omitempty"`
	WorkloadDiff
}

// Alarm names a warning or a critical finding that a change would bring.
type Alarm struct {
	ID       FindingID `json:"id"`
	Severity Severity  `json:"severity"`
}

// State describes a workload at one point of a what-if. The figures are for an average pod.
type State struct {
	Replicas int32 `json:"replicas"`
	// Admitted is set if a quota or a LimitRange allows only this many of the replicas to be created. The figures are
	// then for the admitted pods.
	Admitted *int32 `json:"admittedReplicas,omitempty"`
	Figures
	TotalRequested *int64 `json:"totalRequestedMillicores,omitempty"`
	// Reading is the value and the target of the HPA's CPU metric, formatted for a table cell.
	Reading string `json:"reading,omitempty"`
	// Headroom is how far the load may rise in this state. Only diff sets it.
	Headroom *Headroom `json:"headroom,omitempty"`
}

// Move is one scaling step: the HPA sets the count to Replicas, AfterSeconds after the change.
type Move struct {
	AfterSeconds float64 `json:"afterSeconds"`
	Replicas     int32   `json:"replicas"`
}
