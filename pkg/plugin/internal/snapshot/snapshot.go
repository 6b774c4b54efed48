// Package snapshot holds the facts that every source produces and the analysis reads.
// A fact that a source did not give is absent (nil or empty), never zero.
//
// These types are also the saved file format: add fields, never rename or reuse one.
package snapshot

import (
	"strconv"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// The header of a saved snapshot.
const (
	APIVersion = "cpuwhy/v1"
	Kind       = "Snapshot"
)

// Snapshot is everything known about a cluster at one moment.
type Snapshot struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Source     Source `json:"source,omitempty"`
	// CapturedAt is "now" for the analysis.
	CapturedAt    time.Time `json:"capturedAt,omitzero"`
	ServerVersion string    `json:"serverVersion,omitempty"`
	// MetricsOnlyV1 says that the cluster serves metrics.k8s.io/v1, and not v1beta1.
	MetricsOnlyV1 bool `json:"metricsOnlyV1,omitempty"`
	// Context is the kubeconfig context that was read.
	Context string `json:"context,omitempty"`
	// ServerDigest tells whether a context leads to the API server that was read, without giving its address away.
	ServerDigest  string           `json:"serverDigest,omitempty"`
	Complete      []List           `json:"complete,omitempty"`
	Gaps          []Gap            `json:"gaps,omitempty"`
	Controller    *ControllerFlags `json:"hpaController,omitempty"`
	Nodes         []*Node          `json:"nodes,omitempty"`
	Workloads     []*Workload      `json:"workloads,omitempty"`
	HPAs          []*HPA           `json:"hpas,omitempty"`
	VPAs          []*VPA           `json:"vpas,omitempty"`
	ScaledObjects []*ScaledObject  `json:"scaledObjects,omitempty"`
	LimitRanges   []*LimitRange    `json:"limitRanges,omitempty"`
	Quotas        []*Quota         `json:"resourceQuotas,omitempty"`
	Services      []Service        `json:"services,omitempty"`
	Pods          []*Pod           `json:"pods,omitempty"`
	Events        []Event          `json:"events,omitempty"`
	Revisions     []Revision       `json:"revisions,omitempty"`
	// Sampled says that the pods' use is to be taken from the growth of their counters, as --sample measured it.
	Sampled      bool          `json:"sampled,omitempty"`
	Watch        *Watch        `json:"watch,omitempty"`
	ControlPlane *ControlPlane `json:"controlPlane,omitempty"`
	History      *History      `json:"history,omitempty"`
	// Prometheus names the store that gave the history or any throttling, without its credentials.
	Prometheus string `json:"prometheus,omitempty"`
	// Manifests are the manifests alone. They are set where the input also has what runs under the same names, which
	// the rest of the snapshot then describes.
	Manifests *Snapshot `json:"manifests,omitempty"`
	// Input is nil unless the facts come from objects in files.
	Input *Input `json:"-"`
	Given Given  `json:"-"`
	// Pending says that the kubelets are still being read.
	Pending bool `json:"-"`
}

// Given is what the user's flags say of the facts, in this run only.
type Given struct {
	// Minor, unless zero, is the N of the Kubernetes 1.N whose rules apply.
	Minor   int
	Ignores Ignores
}

// New returns an empty snapshot of the current format.
func New() *Snapshot {
	return &Snapshot{APIVersion: APIVersion, Kind: Kind}
}

var minorVersion = lazyregexp.New(`^v?1\.(\d{1,3})\b`)

// ServerMinor is the N of the Kubernetes 1.N whose rules apply.
func (s *Snapshot) ServerMinor() (minor int, known bool) {
	if s.Given.Minor > 0 {
		return s.Given.Minor, true
	}
	return MinorOf(s.ServerVersion)
}

// MinorOf reads the N of a version like 1.N or v1.N.2-eks.
func MinorOf(version string) (minor int, known bool) {
	match := minorVersion().FindStringSubmatch(version)
	if match == nil {
		return 0, false
	}
	minor, err := strconv.Atoi(match[1])
	return minor, err == nil
}

// NewestMinor is the last Kubernetes 1.N whose rules are known. They apply where the version is not.
const NewestMinor = 37

// Minor is ServerMinor, or else NewestMinor.
func (s *Snapshot) Minor() int {
	if minor, known := s.ServerMinor(); known {
		return minor
	}
	return NewestMinor
}

// Labels are an object's labels, kept because selectors need them.
type Labels map[string]string

// Seconds is a duration as it is saved.
type Seconds float64

// Duration converts to the nearest nanosecond.
func (s Seconds) Duration() time.Duration {
	return time.Duration(float64(s)*float64(time.Second) + 0.5)
}
