// Package advise works out the changes that would fix a finding, and lowers them to what the cluster would admit. It
// simulates each change with package whatif, and finds where the change is made and with which command.
package advise

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Advisor gives advice for one cluster.
type Advisor struct {
	Cluster *measure.Cluster
	kubectl kubectl
	// Provers test a fix in ways that a simulation at the present load cannot. Features add them.
	Provers []Prover
	// skipped has the findings that get no fix, because their workload has maxFixesPerCheck earlier findings of the
	// same check.
	skipped map[*check.Finding]bool
}

// New returns an advisor whose kubectl commands use the given connection.
func New(cluster *measure.Cluster, connection request.Connection) *Advisor {
	commands := kubectl{connection.InContext(cluster.Facts.Context), cluster.Settings.Minor}
	return &Advisor{Cluster: cluster, kubectl: commands, skipped: map[*check.Finding]bool{}}
}

// Advice is a fix together with its simulated effect and the way to apply it.
type Advice struct {
	Fix
	Simulation *whatif.Simulation
	// Proof is nil unless a Prover has tested the fix.
	Proof Proof
	Place Place
	// Command is the kubectl command that applies the fix. It is empty if no command is safe to paste, or if the tool
	// that manages the object would undo the change at once.
	Command string
	// Source says where to make the change if the object is generated from another one. Otherwise it is nil.
	Source *Source
	// Injected lists the changed containers that are injected into the pods, and so are not in the template.
	Injected []Injected
}

// Source is what a managed object is generated from, such as a Helm release or a KEDA ScaledObject.
type Source struct {
	snapshot.ManagedBy
	Owner managedby.Owner
	// Fields are the fields of the source that hold the changed settings, as far as they are known.
	Fields []string
	// Parent is what manages the source itself, or nil.
	Parent *snapshot.ManagedBy
}

// Injected is a container that is added to each pod as the pod is created, such as a service mesh's sidecar.
type Injected struct {
	Container string
	// Mesh is the service mesh that injects the container. It is nil if the injector is not known.
	Mesh *managedby.Injector
	// Annotations are the annotations that make the mesh apply the change.
	Annotations []Annotation
}

// Annotation is an annotation of a pod template.
type Annotation struct{ Key, Value string }

// For returns the advice for a warning or critical finding, with the recommended fix first. It returns nil for a
// symptom of another finding. Each fix costs one simulation.
func (a *Advisor) For(f *check.Finding) (advice []Advice) {
	if f.Cause != nil || a.skipped[f] || !f.Severity.Alarming() {
		return nil
	}
	workload, has := a.workloadOf(f)
	if !has {
		return nil
	}
	for _, fix := range a.admissibleFixes(a.candidatesFor(f, workload), workload) {
		proof := a.prove(&fix, workload)
		if simulation, err := whatif.Simulate(a.Cluster, workload, fix.Change); err == nil {
			step := Advice{Fix: fix, Simulation: simulation, Proof: proof}
			a.Locate(&step, workload)
			advice = append(advice, step)
		}
	}
	return advice
}

// Prover tests a fix against more than the present load, for example with a backtest. It may adjust the fix. It returns
// nil if it cannot test this fix.
type Prover func(*Fix, whatif.Workload) Proof

// Proof is what a Prover found.
type Proof interface {
	// Effect returns a sentence about the difference that the fix makes.
	Effect() string
	// ChangesLittle reports whether that difference is too small to show what the fix is for.
	ChangesLittle() bool
}

// prove returns the first proof that any Prover gives, or nil.
func (a *Advisor) prove(fix *Fix, workload whatif.Workload) Proof {
	for _, prove := range a.Provers {
		if proof := prove(fix, workload); proof != nil {
			return proof
		}
	}
	return nil
}
