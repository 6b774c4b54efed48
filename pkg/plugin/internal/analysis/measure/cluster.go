// Package measure computes the figures of the present from a snapshot, for each subject: a pod, a workload, an HPA or a
// node. It neither judges the figures nor puts them into words. A subject embeds its facts from the snapshot, and its
// View holds the figures that the report shows.
package measure

import (
	"sync"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Cluster measures the subjects of one snapshot. It caches what many pods share, such as their HPA and their node.
type Cluster struct {
	Facts    *snapshot.Index
	Settings autoscale.Settings
	// NodeCPUs is the number of CPUs to assume for a node whose capacity is not in the snapshot. Zero assumes nothing.
	NodeCPUs int64

	// Asked lists the workloads that the user asked about. It is empty if the user asked about many.
	Asked []kube.ObjectRef

	selection         selection
	podsByNode        func() podsByNode
	peers             func() map[kube.ObjectRef]*Peers
	hpas              map[*snapshot.HPA]*HPA
	nodes             map[*snapshot.Node]*Node
	loads             map[string]*NodeLoad
	rules             map[string]admission.Rules
	manifests         map[string]*manifests
	admissionFailures map[kube.ObjectRef]*AdmissionFailure
}

// New returns a Cluster that measures the snapshot. The snapshot must not change afterwards.
func New(facts *snapshot.Index, nodeCPUs int64) *Cluster {
	return &Cluster{
		Facts:             facts,
		Settings:          autoscale.SettingsOf(facts.Snapshot),
		NodeCPUs:          nodeCPUs,
		selection:         selectionOf(facts),
		podsByNode:        sync.OnceValue(func() podsByNode { return podsByNodeOf(facts.Snapshot) }),
		peers:             sync.OnceValue(func() map[kube.ObjectRef]*Peers { return peersOf(facts.Snapshot) }),
		hpas:              map[*snapshot.HPA]*HPA{},
		nodes:             map[*snapshot.Node]*Node{},
		loads:             map[string]*NodeLoad{},
		rules:             map[string]admission.Rules{},
		manifests:         map[string]*manifests{},
		admissionFailures: map[kube.ObjectRef]*AdmissionFailure{},
	}
}
