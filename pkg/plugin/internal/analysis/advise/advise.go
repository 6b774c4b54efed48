// Package advise turns a finding into changes that would mend it, cuts them down to what the cluster would take,
// tries each with whatif, and works out where the change is made and with which command.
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
	// Provers try a fix in ways that a what-if cannot. Features add them.
	Provers []Prover
	// untried are the findings that come after mostTried of their kind in one workload.
	untried map[*check.Finding]bool
}

// New returns an advisor whose commands use the connection.
func New(cluster *measure.Cluster, connection request.Connection) *Advisor {
	commands := kubectl{connection.InContext(cluster.Facts.Context), cluster.Settings.Minor}
	return &Advisor{Cluster: cluster, kubectl: commands, untried: map[*check.Finding]bool{}}
}

// Advice is a fix that was tried, and the way to make it.
type Advice struct {
	Fix
	Simulation *whatif.Simulation
	// Proof is nil unless a prover has tried the fix.
	Proof Proof
	Place Place
	// Command is empty where none is safe to paste, or the manager would undo it at once.
	Command string
	// Source, unless nil, is where the change is made in place of the object itself.
	Source *Source
	// Injected are the changed containers that the template lacks.
	Injected []Injected
}

// Source is a setting in the object that another is made from.
type Source struct {
	snapshot.ManagedBy
	Owner managedby.Owner
	// Fields are those that are known.
	Fields []string
	// Above is what manages the source in turn, or nil.
	Above *snapshot.ManagedBy
}

// Injected is a container that something adds to each pod.
type Injected struct {
	Container string
	// Mesh is nil if the injector is not known. Annotations are what it takes the change from.
	Mesh        *managedby.Injector
	Annotations []Annotation
}

// Annotation is one of a template's.
type Annotation struct{ Key, Value string }

// For returns the fixes of an alarm that is no symptom, the recommended one first. Each costs a trial.
func (a *Advisor) For(f *check.Finding) (advice []Advice) {
	if f.Cause != nil || a.untried[f] || !f.Severity.Alarming() {
		return nil
	}
	scene, has := a.workloadOf(f)
	if !has {
		return nil
	}
	for _, fix := range a.admitted(a.ideasFor(f, scene), scene) {
		proof := a.prove(&fix, scene)
		if trial, err := whatif.Simulate(a.Cluster, scene, fix.Change); err == nil {
			step := Advice{Fix: fix, Simulation: trial, Proof: proof}
			a.Locate(&step, scene)
			advice = append(advice, step)
		}
	}
	return advice
}

// Prover tries a fix on more than the present load. It may adjust the fix. It returns nil if it has nothing to say.
type Prover func(*Fix, whatif.Workload) Proof

// Proof is what a Prover found.
type Proof interface {
	// Effect is a sentence on the difference that the fix makes.
	Effect() string
	// ChangesLittle reports whether that difference is too small to show what the fix is for.
	ChangesLittle() bool
}

func (a *Advisor) prove(fix *Fix, scene whatif.Workload) Proof {
	for _, prove := range a.Provers {
		if proof := prove(fix, scene); proof != nil {
			return proof
		}
	}
	return nil
}
