package advise

import (
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Fix is a change that should mend a finding.
type Fix struct {
	Kind   Kind
	Change setting.Change
	// Was is the request before a RaiseRequest or a RaiseShare, or the template's limit before a RaiseLimit
	// if the pod's is lower.
	Was int64
	// Refusal is what kept the figure from being the one wanted or, for MoveWall and Blocked, what refuses the pods.
	Refusal *admission.Refusal
	// AtNodeSize says that a larger limit would cap nothing.
	AtNodeSize bool
	// Wanted is the fix that a wall stands in the way of, or nil.
	Wanted *Fix
	// Tie is why a request is written with its limit.
	Tie Tie
	// Inspected is the workload or the node that Inspect looks at.
	Inspected snapshot.Object
	// Also says that it goes with the fix before it, and is no alternative.
	Also bool
}

// Kind is the idea behind a fix, and knows how that reads. Each kind is declared beside the code that sizes it.
type Kind interface {
	Describe(Advice) Text
}

// Text is how a fix reads.
type Text struct {
	// Step says what to do. If it is empty, the finding's general remedy says that.
	Step string
	// Caveat is what the fix's trial cannot show.
	Caveat string
}

// Text returns the words of the advice.
func (a Advice) Text() Text { return a.Kind.Describe(a) }

// Tie is a reason to write a request with its limit.
type Tie int

// The reasons.
const (
	Untied Tie = iota
	// KeptAsIs keeps it as it is. The rest raise it.
	KeptAsIs
	ForOwner
	ForExclusiveCPUs
	ForQOSClass
	ForAutopilot
	ForFargate
	ForRatio
)

// hpaOf is the HPA that a finding is about, or that counts its start-up. It may be nil.
func hpaOf(f *check.Finding) *measure.HPA {
	if spike, is := f.Figures.(check.Spike); is {
		return spike.HPA
	}
	return f.HPA
}

// workloadOf is what a fix for the finding would change.
func (a *Advisor) workloadOf(f *check.Finding) (_ whatif.Workload, has bool) {
	switch h := hpaOf(f); {
	case h != nil:
		return whatif.WorkloadOfHPA(a.Cluster, h), true
	case f.AdmissionFailure != nil:
		return whatif.WorkloadOf(a.Cluster, f.AdmissionFailure.Object, f.AdmissionFailure.Pods), true
	case f.Pod != nil:
		return whatif.WorkloadOfPod(a.Cluster, f.Pod.Pod), true
	}
	return whatif.Workload{}, false
}

// ideasFor goes by the type of an alarm's figures.
func (a *Advisor) ideasFor(f *check.Finding, scene whatif.Workload) (fixes []idea) {
	if !f.Severity.Alarming() {
		return nil
	}
	switch figures := f.Figures.(type) {
	case check.Throttling:
		if figures.Limit != nil { // an alert does not give it
			fixes = a.loosenLimit(f.Pod, figures.Limited, scene)
		}
	case check.LimitUsage:
		fixes = a.loosenLimit(f.Pod, figures.Limited, scene)
	case check.KillLoop:
		fixes = a.loosenLimit(f.Pod, *figures.Suspect, scene)
	case check.Starvation:
		fixes = a.endStarvation(f.Pod, figures, scene)
	case check.Refused:
		if wall := figures.Refusal; wall.PolicyCanChange() {
			fixes = just(Fix{Kind: ChangePolicy, Change: setting.Change{EndsRefusal: wall}, Refusal: wall})
		}
	case check.Unrequested:
		fixes = addRequests(scene, []string{figures.Container})
	case check.WholeCores:
		fixes = addMissingM(scene, figures)
	case check.MissingRequest:
		if figures.Metric.IsCPU() {
			fixes = addRequests(scene, figures.Containers)
		}
	case check.AtMaxReplicas:
		fixes = fixAtMax(f.HPA, figures, scene)
	case check.Diluted:
		fixes = scaleOnContainer(f.HPA, figures)
	case check.Unreachable:
		fixes = lowerTarget(figures)
	case check.Spike:
		fixes = scaleUpWindowFor(figures)
	case check.Flapping:
		fixes = scaleDownWindowFor(figures)
	case check.ForeignPods:
		fixes = just(Fix{Kind: Relabel, Change: setting.Change{OwnPodsOnly: true}})
	case check.Threads:
		fixes = matchThreads(scene, figures)
	}
	return fixes
}

// rungs are the leading digits of a round figure. They are far enough apart that noise seldom moves advice.
var rungs = []float64{1, 1.5, 2, 3, 4, 5, 6, 8, 10}

// RoundUp gives a figure that a person would write: 6, 15, 80, 600, 3000.
func RoundUp(figure float64) int64 {
	scale := math.Pow(10, math.Floor(math.Log10(max(figure, 1))))
	i := slices.IndexFunc(rungs, func(rung float64) bool { return rung*scale >= figure-1e-9 })
	return int64(math.Ceil(rungs[i] * scale))
}

// RoundCPU is never below the smallest quota.
func RoundCPU(millicores float64) int64 { return RoundUp(max(millicores, 10)) }
