package advise

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// sinceResize is the first Kubernetes 1.N that can resize a pod in place by default.
	sinceResize = 33
	// sincePodLevelResize is the first Kubernetes 1.N that can also resize a pod with pod-level resources.
	sincePodLevelResize = 36
)

// adviseResize proposes to raise the limit of the worst pod in place. If also is true, the resize is an addition to the
// fix before it rather than an alternative, because that fix does not reach this pod by itself.
func (a *Advisor) adviseResize(l limitedContainer, also bool) []candidate {
	if !a.canResize(l) {
		return nil
	}
	fix := Fix{Kind: Resize, Also: also, atNodeSize: l.atNodeSize}
	values := valueRange{least: LeastRaise(l.limit), wanted: l.wanted}
	if nextLimit := l.next.Limit; nextLimit != nil && *nextLimit >= values.least && *nextLimit < values.wanted {
		values.wanted = *nextLimit
		fix.atNodeSize = false
	}
	// A resize may not change the QoS class. If a pod has pod-level resources, they alone decide its class.
	keepsClass := l.pod.QOS == snapshot.Guaranteed && (l.pod.PodLevel == nil || l.name == "")
	if keepsClass {
		fix.requestReason = forQOSClass
		fix.atNodeSize = false
		values.wanted = min(values.wanted, 2*l.limit)
	}
	values.change = func(limit int64) setting.Change {
		change := l.change(nil, &limit)
		change.InPlace = l.pod.Name
		if keepsClass {
			change.Request = &limit
		}
		return change
	}
	return sizedCandidate(fix, values)
}

// Resize is the fix that raises the resources of one pod in place.
var Resize Kind = resizeFix{}

type resizeFix struct{}

func (resizeFix) Describe(a Advice) Text {
	raised := raisedText(a.Change) + capClause(a.Fix)
	step := words.Sentences("Resize pod "+a.Change.InPlace+" in place: raise "+raised+".",
		requestReasonTexts[a.requestReason])
	workload := a.Simulation.Before.Workload
	if workload.TemplateOwner == nil && workload.Own[0].Workload() == nil {
		step += " Change its manifest too."
	}
	caveat := "It lasts as long as the pod, and needs patch on pods/resize, which the edit role lacks."
	if a.Change.Request != nil {
		caveat += " The kubelet defers it until the node has enough free CPU."
	}
	return Text{Step: step, Caveat: cmp.Or(requestReasonCaveat(a.requestReason), caveat)}
}

// canResize reports whether an in-place resize of the container would be accepted, and would stay in force.
func (a *Advisor) canResize(l limitedContainer) bool {
	pod, c := l.pod, l.pod.Container(l.name)
	minor, _ := a.Cluster.Facts.ServerMinor()
	switch {
	case minor < sinceResize, pod.PodLevel != nil && minor < sincePodLevelResize, pod.ResizeUnsupported:
		return false
	case pod.Phase != snapshot.Running, pod.Deleting, pod.Static, pod.OnWindows, pod.Sandboxed(), pod.Resize != nil:
		return false
	case l.vpa() != nil:
		// The VPA would undo the resize.
		return false
	case c == nil:
		return true
	}
	// If the QoS class was not read, a pod whose request equals its limit may or may not be Guaranteed.
	classKnown := pod.QOS != "" || !ptr.Equal(c.Request, c.Limit)
	sharesCPUs := !pod.MayHaveExclusiveCPUs(c) || c.Cgroup != nil && c.Cgroup.QuotaMicros != nil
	return c.Role != snapshot.Init && classKnown && sharesCPUs
}
