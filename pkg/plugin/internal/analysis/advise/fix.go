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

// Fix is a change that should resolve a finding.
type Fix struct {
	Kind   Kind
	Change setting.Change
	// Refusal is what kept the value from being the wanted one. For ChangePolicy and blocked, it is what refuses the
	// pods.
	Refusal *admission.Refusal
	// Wanted is the refused fix that a ChangePolicy or a blocked fix stands in for, or nil.
	Wanted *Fix
	// Also is true if the fix is to be applied in addition to the one before it, rather than as an alternative.
	Also bool
	// ForPast is true if the fix is for a load of the past, so that its effect at the present load says little.
	ForPast bool

	// previous is the old request for a fix that raises one. For raiseLimit, it is the limit in the template if that is
	// higher than the pod's, and otherwise zero.
	previous int64
	// atNodeSize is true if the new limit was capped at the node's capacity, above which a limit has no effect.
	atNodeSize bool
	// requestReason is why the fix sets the request along with the limit.
	requestReason requestReason
	// inspected is the workload or the node that an inspect fix points to.
	inspected snapshot.Object
}

// Kind is a type of fix, and describes a fix of that type in words. Each kind is declared beside the function that
// sizes it.
type Kind interface {
	Describe(Advice) Text
}

// Text is the wording of a fix.
type Text struct {
	// Step says what to do. If it is empty, the finding's general remedy is shown instead.
	Step string
	// Caveat warns of what the simulation of the fix cannot show.
	Caveat string
}

// Text returns the wording of the advice.
func (a Advice) Text() Text { return a.Kind.Describe(a) }

// requestReason is a reason to set the request in a fix that is about the limit.
type requestReason int

// All reasons after keepRequest raise the request.
const (
	// noRequestChange leaves the request alone.
	noRequestChange requestReason = iota
	// keepRequest writes the present request into the template, because an omitted request would follow the limit.
	keepRequest
	// forOwner is for a workload whose managing tool wants the request to equal the limit.
	forOwner
	// forExclusiveCPUs keeps the equal, whole cores that exclusive CPUs require.
	forExclusiveCPUs
	// forQOSClass keeps a pod Guaranteed during an in-place resize.
	forQOSClass
	// forAutopilot is for GKE Autopilot, which cuts a limit back to the request.
	forAutopilot
	// forFargate is for AWS Fargate, which sizes a pod by its request.
	forFargate
	// forRatio keeps the ratio of limit to request that a LimitRange allows.
	forRatio
)

// hpaOf returns the HPA that a finding is about or, for a start-up spike, the HPA that selects the pod. It returns nil
// if there is none.
func hpaOf(f *check.Finding) *measure.HPA {
	if spike, is := f.Figures.(check.Spike); is {
		return spike.HPA
	}
	return f.HPA
}

// podOf returns the pod that a finding is about or, for a finding of the past, the newest pod of its workload. It
// returns nil if there is none.
func podOf(f *check.Finding) *snapshot.Pod {
	switch {
	case f.Pod != nil:
		return f.Pod.Pod
	case f.Timeline != nil && f.HPA == nil:
		return f.Timeline.NewestPod
	}
	return nil
}

// workloadOf returns the workload that a fix for the finding would change, and false if there is none.
func (a *Advisor) workloadOf(f *check.Finding) (_ whatif.Workload, has bool) {
	h := hpaOf(f)
	switch {
	case h != nil:
		return whatif.WorkloadOfHPA(a.Cluster, h), true
	case f.AdmissionFailure != nil:
		return whatif.WorkloadOf(a.Cluster, f.AdmissionFailure.Object, f.AdmissionFailure.Pods), true
	case podOf(f) != nil:
		return whatif.WorkloadOfPod(a.Cluster, podOf(f)), true
	}
	return whatif.Workload{}, false
}

// candidatesFor returns the candidate fixes for a warning or critical finding, best first. The type of the finding's
// figures decides which fixes apply.
func (a *Advisor) candidatesFor(f *check.Finding, workload whatif.Workload) (candidates []candidate) {
	if !f.Severity.Alarming() {
		return nil
	}
	switch figures := f.Figures.(type) {
	case check.Throttling:
		// The limit is unknown if the finding comes from a pasted alert.
		if figures.Limit != nil {
			candidates = a.adviseOnLimit(f.Pod, figures.Limited, workload)
		}
	case check.LimitUsage:
		candidates = a.adviseOnLimit(f.Pod, figures.Limited, workload)
	case check.PastThrottling:
		candidates = a.adviseOnPastLimit(f.Timeline, figures.PastLimit, &figures.Worst, workload)
	case check.PastNearLimit:
		candidates = a.adviseOnPastLimit(f.Timeline, figures.PastLimit, nil, workload)
	case check.PastAtMax:
		candidates = adviseOnPastMax(f.HPA, figures)
	case check.KillLoop:
		candidates = a.adviseOnLimit(f.Pod, *figures.Suspect, workload)
	case check.Starvation:
		candidates = a.adviseOnStarvation(f.Pod, figures, workload)
	case check.Refused:
		if refusal := figures.Refusal; refusal.PolicyCanChange() {
			change := setting.Change{EndsRefusal: refusal}
			candidates = fixedCandidate(Fix{Kind: ChangePolicy, Change: change, Refusal: refusal})
		}
	case check.Unrequested:
		candidates = adviseMissingRequests(workload, []string{figures.Container})
	case check.WholeCores:
		candidates = adviseMissingM(workload, figures)
	case check.MissingRequest:
		if figures.Metric.IsCPU() {
			candidates = adviseMissingRequests(workload, figures.Containers)
		}
	case check.AtMaxReplicas:
		candidates = adviseAtMaxReplicas(f.HPA, figures, workload)
	case check.Diluted:
		candidates = adviseContainerMetric(f.HPA, figures)
	case check.Unreachable:
		candidates = adviseLowerTarget(figures)
	case check.Spike:
		candidates = adviseScaleUpWindow(figures)
	case check.Flapping:
		candidates = adviseScaleDownWindow(figures)
	case check.ForeignPods:
		candidates = adviseRelabeling()
	case check.Threads:
		candidates = adviseThreadCount(workload, figures)
	}
	return candidates
}

// roundDigits are the leading digits that a round value may have. They are far enough apart that noise seldom changes
// the advice.
var roundDigits = []float64{1, 1.5, 2, 3, 4, 5, 6, 8, 10}

// RoundUp rounds up to a value that a person would write, such as 6, 15, 80, 600 or 3000.
func RoundUp(value float64) int64 {
	scale := math.Pow(10, math.Floor(math.Log10(max(value, 1))))
	const roundingError = 1e-9
	i := slices.IndexFunc(roundDigits, func(digits float64) bool { return digits*scale >= value-roundingError })
	return int64(math.Ceil(roundDigits[i] * scale))
}

// smallestCPU is the smallest CFS quota in millicores, which is 1 ms in a period of 100 ms.
const smallestCPU = 10

// RoundCPU rounds millicores up like RoundUp, and to at least the smallest CFS quota.
func RoundCPU(millicores float64) int64 { return RoundUp(max(millicores, smallestCPU)) }
