package advise

import (
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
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
)

// fixesFor goes by the type of a finding's figures.
func (a *Advisor) fixesFor(f *check.Finding) (scene whatif.Scene, fixes []Fix) {
	if spike, is := f.Figures.(check.Spike); is && spike.ReachesHPA() {
		return whatif.SceneOfHPA(spike.HPA), outwaitSpike(spike)
	}
	switch {
	case f.HPA != nil:
		scene = whatif.SceneOfHPA(f.HPA)
	case f.Pod != nil:
		scene = whatif.SceneOfPod(a.cluster, f.Pod.Pod)
	default:
		return scene, nil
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
	}
	return scene, fixes
}

// roundUp gives a figure that a person would write: 10m, 80m, 600m, 2500m.
func roundUp(millicores float64) int64 {
	step := 500.0
	switch {
	case millicores <= 100:
		step = 10
	case millicores <= 500:
		step = 50
	case millicores <= 2000:
		step = 100
	}
	return int64(max(1, math.Ceil(millicores/step-1e-9)) * step)
}
