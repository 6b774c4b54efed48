// Package snapshot holds the facts about a cluster, which every source produces and the analysis reads. A fact that a
// source did not give is absent (nil or empty), never zero.
//
// These types are also the file format of --save: add fields, but never rename or reuse one. A field with the tag
// `json:"-"` lasts for one run and is not saved.
package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// These are the apiVersion and the kind of a saved snapshot.
const (
	APIVersion = "cpuwhy/v1"
	Kind       = "Snapshot"
)

// Snapshot is everything that is known about a cluster at one point in time.
type Snapshot struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Source     Source `json:"source,omitempty"`
	// CapturedAt is when the facts were read. The analysis uses it as the current time.
	CapturedAt    time.Time `json:"capturedAt,omitzero"`
	ServerVersion string    `json:"serverVersion,omitempty"`
	// MetricsOnlyV1 is true if the cluster serves metrics.k8s.io/v1 but not v1beta1.
	MetricsOnlyV1 bool `json:"metricsOnlyV1,omitempty"`
	// Context is the kubeconfig context that was read.
	Context string `json:"context,omitempty"`
	// ServerDigest is a hash of the API server's address. It shows whether a kubeconfig context points at the cluster
	// that was read, without revealing the address.
	ServerDigest string `json:"serverDigest,omitempty"`
	// Complete names the lists that were read in full. Only within those does a missing object mean that the object
	// does not exist.
	Complete []List `json:"complete,omitempty"`
	// Gaps describe what could not be read, and why.
	Gaps          []Gap            `json:"gaps,omitempty"`
	Controller    *ControllerFlags `json:"hpaController,omitempty"`
	Nodes         []*Node          `json:"nodes,omitempty"`
	Namespaces    []Namespace      `json:"namespaces,omitempty"`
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
	// Sampled is true if --sample was used. The pods' usage then comes from the increase of their cgroup counters, and
	// not from the metrics API.
	Sampled      bool          `json:"sampled,omitempty"`
	Watch        *Watch        `json:"watch,omitempty"`
	ControlPlane *ControlPlane `json:"controlPlane,omitempty"`
	History      *History      `json:"history,omitempty"`
	Inspection   *Inspection   `json:"inspection,omitempty"`
	// Prometheus is the address, without credentials, of the server that supplied the history or any throttling.
	Prometheus string `json:"prometheus,omitempty"`
	// Manifests is a second snapshot with only the manifests. It is set if the input has both manifests and live
	// objects under the same names. The rest of this snapshot then describes the live objects.
	Manifests *Snapshot `json:"manifests,omitempty"`
	// Input describes the files that were read. It is nil unless the facts come from Kubernetes objects in files.
	Input *Input `json:"-"`
	Given Given  `json:"-"`
	// Pending is true while the kubelets are still being read.
	Pending bool `json:"-"`
}

// Source is where a snapshot was first read from. It stays the same when the snapshot is saved and opened again.
type Source string

// A snapshot comes from a cluster, from Kubernetes objects in files, or from pasted terminal output.
const (
	ClusterSource Source = "cluster"
	FileSource    Source = "files"
	PasteSource   Source = "paste"
)

// Origin says whether an object's facts are observed or only desired. The source that reads the object sets it. Later
// code must never infer it from which fields are empty.
type Origin string

// These are the origins of an object.
const (
	// Live is an object that exists in a cluster. It was read from the API server or from "kubectl get -o yaml" output.
	Live Origin = ""
	// Manifest is an object as it is written in a file. It may not exist in any cluster.
	Manifest Origin = "manifest"
	// Pasted is an object that exists, but that is only partly known from pasted tables and descriptions.
	Pasted Origin = "paste"
)

// Given holds the flags that change how the facts are judged. They apply to this run only.
type Given struct {
	// Minor is the N in --kubernetes-version=1.N, or zero without that flag.
	Minor int
	// Ignores are the finding ids from --ignore.
	Ignores Ignores
}

// New returns an empty snapshot of the current format.
func New() *Snapshot {
	return &Snapshot{APIVersion: APIVersion, Kind: Kind}
}

// DigestOf returns the ServerDigest of an API server's address.
func DigestOf(server string) string {
	sum := sha256.Sum256([]byte(strings.TrimSuffix(server, "/")))
	return hex.EncodeToString(sum[:8])
}

var minorVersion = lazyregexp.New(`^v?1\.(\d{1,3})\b`)

// ServerMinor returns the minor version of Kubernetes whose rules apply: the version that the user gave, or else the
// API server's version.
func (s *Snapshot) ServerMinor() (minor int, known bool) {
	if s.Given.Minor > 0 {
		return s.Given.Minor, true
	}
	return MinorOf(s.ServerVersion)
}

// MinorOf returns the N of a version such as 1.N or v1.N.2-eks.
func MinorOf(version string) (minor int, known bool) {
	match := minorVersion().FindStringSubmatch(version)
	if match == nil {
		return 0, false
	}
	minor, err := strconv.Atoi(match[1])
	return minor, err == nil
}

// NewestMinor is the newest minor version of Kubernetes whose rules the plugin knows. Those rules also apply if the
// cluster's version is unknown.
const NewestMinor = 37

// Minor returns ServerMinor, or NewestMinor if the version is unknown.
func (s *Snapshot) Minor() int {
	if minor, known := s.ServerMinor(); known {
		return minor
	}
	return NewestMinor
}

// Labels are an object's labels. The snapshot keeps them so that selectors can be evaluated.
type Labels map[string]string

// Namespace is a namespace with its labels, which may name the team that owns its workloads.
type Namespace struct {
	Name   string `json:"name"`
	Labels Labels `json:"labels,omitempty"`
}

// TopicNamespaces is the topic of a gap about the labels of namespaces.
const TopicNamespaces Topic = "namespaces"

// Seconds is a duration, which is saved as a number of seconds.
type Seconds float64

// Duration returns the seconds as a time.Duration, rounded to the nearest nanosecond.
func (s Seconds) Duration() time.Duration {
	return time.Duration(float64(s)*float64(time.Second) + 0.5)
}
