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
	// Kind is that of pods, HPAs or nodes. A workload or a Service is asked about as pods.
	Kind  snapshot.BuiltIn
	Query snapshot.Query
	// Container narrows the pods to those with this container, and their findings to it.
	Container string
	Given     snapshot.Given
	// NodeCPUs stands in for the size of a node that the snapshot lacks. Zero means that it was not given.
	NodeCPUs int64
	// NodeBudget is the most that the requests on a node may add up to, or nil.
	NodeBudget *int64

	WhatIf *setting.Change
	// Recommend asks for better settings, whether or not anything is wrong. A feature provides them.
	Recommend bool

	// Since asks for timelines of at most this length. AlertPercent is the percentage of the limit that they mark.
	Since        time.Duration
	AlertPercent float64
	// MaxHistories is the most workloads whose history is read. With more, none is. Zero means no limit.
	MaxHistories int

	// Sample asks for usage and throttling to be measured over this long from now.
	Sample   time.Duration
	Kubelets KubeletMode
	// PrometheusNamed is true if the user named a Prometheus. It is then preferred to the kubelets.
	PrometheusNamed bool
	// Wait allows the wait for a second reading of the kubelets' counters.
	Wait bool
	// Watch is the time between the frames of a watch, or zero. Repeated is true once its first frame has been shown.
	Watch    time.Duration
	Repeated bool

	// SavePath is where to write the snapshot, or empty.
	SavePath string
	SortBy   string
	// ShownFindings is how many causes the view has room for, or zero for all. Only their fixes are tried.
	ShownFindings int
	// Connection is how a suggested command reaches the cluster. It is known once the source has been read.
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

// ChangesSettings reports whether the answer is about other settings than the present ones.
func (r Request) ChangesSettings() bool { return r.WhatIf != nil || r.Recommend }

// RulesNotice says which Kubernetes version's rules apply. It is empty unless the user gave a version.
func (r Request) RulesNotice() string {
	if r.Given.Minor == 0 {
		return ""
	}
	return fmt.Sprintf("By the rules of Kubernetes 1.%d.", min(r.Given.Minor, snapshot.NewestMinor))
}
