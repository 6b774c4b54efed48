package advise

import (
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// Fix is a change that should mend a finding.
type Fix struct {
	Kind   Kind
	Change whatif.Change
	// Was is the request before a RaiseRequest.
	Was int64
}

// Kind is the idea behind a fix.
type Kind int

// The kinds of fix.
const (
	RaiseLimit Kind = iota
	RemoveLimit
	AddRequests
	AddMissingM
	RaiseRequest
	RaiseMax
	LowerTarget
	ScaleOnContainer
	OutwaitSpike
	Relabel
	MatchThreads
)

// hpaOf is the HPA that a finding is about, or that counts its start-up. It may be nil.
func hpaOf(f *check.Finding) *measure.HPA {
	if spike, is := f.Figures.(check.Spike); is {
		return spike.HPA
	}
	return f.HPA
}

// sceneOf is what a fix for the finding would change.
func (a *Advisor) sceneOf(f *check.Finding) (_ whatif.Scene, has bool) {
	switch h := hpaOf(f); {
	case h != nil:
		return whatif.SceneOfHPA(h), true
	case f.Pod != nil:
		return whatif.SceneOfPod(a.cluster, f.Pod.Pod), true
	}
	return whatif.Scene{}, false
}

// fixesFor goes by the type of an alarm's figures.
func fixesFor(f *check.Finding, scene whatif.Scene) (fixes []Fix) {
	if !f.Severity.Alarming() {
		return nil
	}
	switch figures := f.Figures.(type) {
	case check.Throttling:
		fixes = loosenLimit(f.Pod, figures.Limited)
	case check.LimitUse:
		fixes = loosenLimit(f.Pod, figures.Limited)
	case check.Unrequested:
		fixes = addRequests(scene, []string{figures.Container})
	case check.WholeCores:
		fixes = addMissingM(figures)
	case check.MissingRequest:
		if figures.Metric.IsCPU() {
			fixes = addRequests(scene, figures.Containers)
		}
	case check.Pinned:
		fixes = unpin(f.HPA, figures)
	case check.Diluted:
		fixes = scaleOnContainer(f.HPA, figures)
	case check.Unreachable:
		fixes = lowerTarget(figures)
	case check.Spike:
		fixes = outwaitSpike(figures)
	case check.ForeignPods:
		fixes = []Fix{{Kind: Relabel, Change: whatif.Change{OwnPodsOnly: true}}}
	case check.Threads:
		fixes = matchThreads(figures)
	}
	return fixes
}

// rungs are the leading digits of a round figure. They are far enough apart that noise seldom moves advice.
var rungs = []float64{1, 1.5, 2, 3, 4, 5, 6, 8, 10}

// roundUp gives a figure that a person would write: 6, 15, 80, 600, 3000.
func roundUp(figure float64) int64 {
	scale := math.Pow(10, math.Floor(math.Log10(max(figure, 1))))
	i := slices.IndexFunc(rungs, func(rung float64) bool { return rung*scale >= figure-1e-9 })
	return int64(math.Ceil(rungs[i] * scale))
}

// roundCPU is never below the smallest quota.
func roundCPU(millicores float64) int64 { return roundUp(max(millicores, 10)) }
