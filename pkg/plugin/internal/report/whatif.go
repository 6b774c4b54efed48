package report

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"

// WhatIf is the report as it would be just after a change, before any HPA acts, and where each workload would end up.
type WhatIf struct {
	Pods     []Pod     `json:"pods,omitzero"`
	HPAs     []HPA     `json:"hpas,omitzero"`
	Findings []Finding `json:"findings"`
	Outcomes []Outcome `json:"outcomes"`
	// Skipped are the workloads of a list that the change cannot be made to.
	Skipped []Skipped `json:"skipped,omitempty"`
	// Answer opens the view.
	Answer      []string `json:"answer"`
	Assumptions []string `json:"assumptions"`
}

// Skipped is a workload that has no outcome.
type Skipped struct {
	Object kube.ObjectRef `json:"object"`
	Why    string         `json:"why"`
}

// Outcome is one workload before and after a change.
type Outcome struct {
	Object kube.ObjectRef `json:"object"`
	Before State          `json:"now"`
	After  State          `json:"then"`
	// Converged is where its HPA comes to rest, and Moves the way there. They are absent where that cannot be told.
	Converged *State `json:"settled,omitempty"`
	Moves     []Move `json:"moves,omitempty"`
	// These compare now with the last stage. Whether an undecided finding would remain cannot be told.
	Gained    []FindingID `json:"gained,omitempty"`
	Lost      []FindingID `json:"lost,omitempty"`
	Undecided []FindingID `json:"undecided,omitempty"`
	// NewAlarms are the warnings and critical findings that the answer names, with only their ids and severities.
	NewAlarms []Finding `json:"-"`
	// Brief is the answer as it follows a backtest's. It is empty if the change is refused, which has to come first.
	Brief string `json:"-"`
	// Fits is absent where the room on the nodes is not known.
	Fits *bool  `json:"fits,omitempty"`
	Fit  string `json:"fit,omitempty"`
}

// State is a workload's mean pod at one moment.
type State struct {
	Replicas int32 `json:"replicas"`
	// Admitted is set where only that many of the replicas can be made. The figures are of those.
	Admitted *int32 `json:"admittedReplicas,omitempty"`
	Figures
	TotalRequested *int64 `json:"totalRequestedMillicores,omitempty"`
	// Reading is the HPA's CPU metric against its target, as a table shows it.
	Reading string `json:"reading,omitempty"`
}

// Move is one change of the count.
type Move struct {
	AfterSeconds float64 `json:"afterSeconds"`
	Replicas     int32   `json:"replicas"`
}

// Headroom is how many percent the total demand for CPU may grow before each event. One that cannot happen is absent.
type Headroom struct {
	NextReplica *float64 `json:"nextReplicaPercent,omitempty"`
	MaxReplicas *float64 `json:"maxReplicasPercent,omitempty"`
	Limit       *float64 `json:"limitPercent,omitempty"`
}
