// Package measure turns facts into figures, by subject: a pod, a workload, an HPA, a node, a component.
// It passes no judgement and writes no sentence. A subject embeds its facts, and its View is the figures that
// the report shows of it.
package measure

import (
	"sync"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Cluster measures the subjects of one snapshot. Those that many pods share, it measures once.
type Cluster struct {
	Facts    *snapshot.Index
	Settings autoscale.Settings
	// NodeCPUs, unless zero, stands in for the size of a node that the snapshot lacks.
	NodeCPUs int64

	// Asked are the workloads that the user asked about, if they are few.
	Asked []kube.ObjectRef

	selection         selection
	residents         func() residents
	peers             func() map[kube.ObjectRef]*Peers
	hpas              map[*snapshot.HPA]*HPA
	nodes             map[*snapshot.Node]*Node
	loads             map[string]*NodeLoad
	rules             map[string]admission.Rules
	manifests         map[string]*manifests
	admissionFailures map[kube.ObjectRef]*AdmissionFailure
}

// New starts on a snapshot that no longer changes.
func New(facts *snapshot.Index, nodeCPUs int64) *Cluster {
	return &Cluster{
		Facts:             facts,
		Settings:          autoscale.SettingsOf(facts.Snapshot),
		NodeCPUs:          nodeCPUs,
		selection:         selectionOf(facts),
		residents:         sync.OnceValue(func() residents { return residentsOf(facts.Snapshot) }),
		peers:             sync.OnceValue(func() map[kube.ObjectRef]*Peers { return peersOf(facts.Snapshot) }),
		hpas:              map[*snapshot.HPA]*HPA{},
		nodes:             map[*snapshot.Node]*Node{},
		loads:             map[string]*NodeLoad{},
		rules:             map[string]admission.Rules{},
		manifests:         map[string]*manifests{},
		admissionFailures: map[kube.ObjectRef]*AdmissionFailure{},
	}
}
