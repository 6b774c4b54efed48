package advise

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// The first Kubernetes 1.N that resizes a pod by default, and one that has pod-level resources.
const (
	sinceResize         = 33
	sincePodLevelResize = 36
)

// resize raises the limit of the worst pod where it runs. also is for where no template brings that about.
func (a *Advisor) resize(h heldBack, also bool) []idea {
	if !a.canResize(h) {
		return nil
	}
	fix := Fix{Kind: Resize, Also: also, AtNodeSize: h.atNodeSize}
	s := span{least: LeastRaise(h.limit), wanted: h.wanted}
	if written := h.next.Limit; written != nil && *written >= s.least && *written < s.wanted {
		s.wanted, fix.AtNodeSize = *written, false
	}
	// A resize may not change the class, which pod-level resources decide alone.
	keepsClass := h.pod.QOS == snapshot.Guaranteed && (h.pod.PodLevel == nil || h.name == "")
	if keepsClass {
		fix.Tie, fix.AtNodeSize, s.wanted = ForQOSClass, false, min(s.wanted, 2*h.limit)
	}
	s.change = func(limit int64) setting.Change {
		change := h.change(nil, &limit)
		if change.InPlace = h.pod.Name; keepsClass {
			change.Request = &limit
		}
		return change
	}
	return sized(fix, s)
}

func (a *Advisor) canResize(h heldBack) bool {
	pod, c := h.pod, h.pod.Container(h.name)
	minor, _ := a.Cluster.Facts.ServerMinor()
	switch {
	case minor < sinceResize, pod.PodLevel != nil && minor < sincePodLevelResize, pod.ResizeUnsupported:
		return false
	case pod.Phase != snapshot.Running, pod.Deleting, pod.Static, pod.OnWindows, pod.Sandboxed(), pod.Resize != nil:
		return false
	case h.hold() != nil: // it would only set it back
		return false
	case c == nil:
		return true
	}
	// Without its class, a pod whose request is its limit may be Guaranteed.
	classKnown := pod.QOS != "" || !ptr.Equal(c.Request, c.Limit)
	sharesCores := !pod.MayHaveExclusiveCPUs(c) || c.Cgroup != nil && c.Cgroup.QuotaMicros != nil
	return c.Role != snapshot.Init && classKnown && sharesCores
}

// Resize raises the resources of one pod in place.
var Resize Kind = resizeFix{}

type resizeFix struct{}

func (resizeFix) Describe(a Advice) Text {
	step := words.Sentences("Resize pod "+a.Change.InPlace+" in place: raise "+raised(a.Change)+capClause(a.Fix)+".",
		ties[a.Tie])
	if scene := a.Simulation.Before.Workload; scene.TemplateOwner == nil && scene.Own[0].Workload() == nil {
		step += " Change its manifest too."
	}
	caveat := "It lasts as long as the pod, and needs patch on pods/resize, which the edit role lacks."
	if a.Change.Request != nil {
		caveat += " The kubelet defers it until the node has room."
	}
	return Text{Step: step, Caveat: cmp.Or(tieCaveat(a.Tie), caveat)}
}
