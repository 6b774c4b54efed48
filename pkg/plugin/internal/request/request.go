// Package request holds what the user asks for. The flags fill in one Request, and the source, the analysis and the
// output each read their part of it.
package request

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Request is one question about some pods, HPAs or nodes.
type Request struct {
	// Kind is PodKind, HPAKind or NodeKind. A request about a workload or a Service has PodKind.
	Kind  snapshot.BuiltIn
	Query snapshot.Query
	// Container, if set, selects only the pods that have this container, and only the findings about it.
	Container string
	Given     snapshot.Given
	// NodeCPUs is assumed for a node whose size the snapshot lacks. It is zero without --node-cpus.
	NodeCPUs int64
	// NodeBudget is the most that the requests on a node may add up to, in millicores. It is nil without --node-budget.
	NodeBudget *int64

	WhatIf *setting.Change
	// Recommend asks for better settings, even if nothing is wrong. A feature computes them, not the core.
	Recommend bool
	// GroupBy is the label by which the totals of those settings are added up. It is empty without --group-by.
	GroupBy string

	// Processes asks for the processes of a container. A feature reads them, not the core.
	Processes bool

	// Window, if it is set, asks about that part of the past.
	Window Window
	// Zone is the time zone of the times in sentences. Nil means UTC.
	Zone *time.Location
	// AlertPercent is the percentage of the limit at which a timeline draws its alert threshold.
	AlertPercent float64

	// Sample, unless zero, asks for usage and throttling to be measured over this duration, starting now.
	Sample   time.Duration
	Kubelets KubeletMode
	// PrometheusNamed is true if the user named a Prometheus. It is then preferred to the kubelets.
	PrometheusNamed bool
	// Wait is true if the plugin may wait for a second reading of the kubelets' counters.
	Wait bool
	// Watch is the time between the frames of a watch, or zero without -w.
	Watch time.Duration
	// Repeated is true once a watch has shown its first frame.
	Repeated bool

	// SavePath is the file to write the snapshot to. It is empty without --save.
	SavePath string
	SortBy   string
	// ShownFindings is the number of root causes that the view can show, or zero for all. Fixes are simulated only for
	// the causes that are shown.
	ShownFindings int
	// Connection holds the flags for suggested kubectl commands. It is set once the source has been read.
	Connection Connection
}

// KubeletMode says which nodes' kubelets to read.
type KubeletMode string

// These are the values of --kubelet.
const (
	KubeletAuto   KubeletMode = "auto"
	KubeletAlways KubeletMode = "always"
	KubeletNever  KubeletMode = "never"
)

// ChangesSettings reports whether the request asks about settings other than the current ones.
func (r Request) ChangesSettings() bool { return r.WhatIf != nil || r.Recommend }

// TunesMany reports whether the request asks for better settings for many workloads, given the objects that it selects.
// A request for totals by label counts as that, even if it selects only one.
func (r Request) TunesMany(found snapshot.Found) bool {
	workloads := len(found.Groups) + len(found.HPAs)
	return r.Recommend && (workloads > 1 || workloads == 1 && r.GroupBy != "")
}

// RulesNotice returns a sentence that names the Kubernetes version whose rules apply. It returns an empty string unless
// the user gave a version.
func (r Request) RulesNotice() string {
	if r.Given.Minor == 0 {
		return ""
	}
	return fmt.Sprintf("By the rules of Kubernetes 1.%d.", min(r.Given.Minor, snapshot.NewestMinor))
}
