package report

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"

// Diff holds the fields of a what-if that only the diff command sets.
type Diff struct {
	// Unchanged lists the workloads in the files whose CPU the change does not touch.
	Unchanged []kube.ObjectRef `json:"unchanged,omitempty"`
	// Policy lists the changes to quotas and LimitRanges.
	Policy []Difference `json:"policyChanges,omitempty"`
	// Total adds up the requested CPU of the outcomes.
	Total *Requested `json:"total,omitempty"`
}

// WorkloadDiff holds the fields of an outcome that only the diff command sets.
type WorkloadDiff struct {
	// New is true if the workload does not exist yet, so that only its manifest was checked.
	New bool `json:"new,omitempty"`
	// Differences lists the settings that change.
	Differences []Difference `json:"changes,omitempty"`
	// Requested is absent if the workload's pods would be refused, or if their number is not known.
	Requested *Requested `json:"requested,omitempty"`
	// Worsened are the findings that hold today, and that the change makes worse.
	Worsened []FindingID `json:"worsened,omitempty"`
	// Assumptions are those of the what-if's assumptions that apply to this workload.
	Assumptions []string `json:"assumptions,omitempty"`
}

// Difference is one setting that differs between the cluster and the files.
type Difference struct {
	// Object has the setting.
	Object    kube.ObjectRef `json:"object"`
	Container string         `json:"container,omitempty"`
	// Setting, Before and After are formatted for a table, such as "request", "400m" and "none".
	Setting string `json:"setting"`
	Before  string `json:"before"`
	After   string `json:"after"`
	// Source is the line in the files that changes the setting.
	Source *Place `json:"source,omitempty"`
}

// Requested is the CPU that all pods request together, without the change and with it. For a backtest, each figure is
// the mean over its time.
type Requested struct {
	Before int64 `json:"beforeMillicores"`
	After  int64 `json:"afterMillicores"`
}
