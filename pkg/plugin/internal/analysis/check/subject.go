package check

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Subject is anything that has been checked.
type Subject interface {
	Found() Findings
}

// Found makes a Subject of whatever embeds findings.
func (fs Findings) Found() Findings { return fs }

// Pod is a pod with its findings.
type Pod struct {
	*measure.Pod
	Findings
}

// Workload is a workload with the findings that the answer lists about its pods and its HPA.
type Workload struct {
	*measure.Workload
	Findings
}

// Timeline is a timeline with its findings.
type Timeline struct {
	*measure.Timeline
	Findings
}

// HPA is an HPA with its findings.
type HPA struct {
	*measure.HPA
	Findings
}

// Node is a node with its findings.
type Node struct {
	*measure.Node
	Findings
}

// Component is a part of the control plane with its findings, those of its queues among them.
type Component struct {
	*measure.Component
	Findings
}

// Listing is a pasted table with the findings about its machine and its busiest processes.
type Listing struct {
	*measure.Listing
	Findings
}

// Cgroup is a pasted cpu.stat with its findings.
type Cgroup struct {
	report.Cgroup
	Findings
}
