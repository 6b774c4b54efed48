package check

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var specChecks = []*Check{resizePending, noRequest}

var resizePending = &Check{
	ID: "resize-pending",
	Doc: Doc{
		Brief: "an in-place resize is not in force",
		Meaning: "The pod's spec has a new CPU request or limit that the kubelet has not applied. The HPA already " +
			"divides by the new request, while the container still runs with the old settings.",
		When: []string{"Warning while an in-place resize is not in force."},
		Action: []string{
			"If the resize is Deferred, free up requests on the node. If it is Infeasible, revert it. In both cases, " +
				"replacing the pod has it scheduled again.",
		},
	},
	OnlyStatesConfig: true,
	Run: For(func(p *measure.Pod) Findings {
		r := PendingResize{condition: p.Resize, hpaUsesNewRequest: p.View.HPA != nil && p.View.RequestInForce != nil}
		compare := func(container string, want, has snapshot.Resources) {
			isSet := func(c report.ResourceChange) bool { return c.To != nil }
			r.pending = append(r.pending, slicex.Filter(resourceChanges(container, has, want), isSet)...)
		}
		if p.PodLevel != nil {
			compare("", p.PodLevel.Resources, cpu.PodLevelInForce(&p.PodSpec))
		}
		for i := range p.Containers {
			c := &p.Containers[i]
			inForce := cpu.InForce(c)
			if p.LimitRaisedToMinQuota(c) {
				inForce.Limit = c.Limit
			}
			compare(c.Name, c.Resources, inForce)
		}
		if len(r.pending) == 0 && (p.Resize == nil || p.Resize.HasReason("InProgress")) {
			return nil
		}
		return Warning(r)
	}),
}

// PendingResize describes an in-place resize that the kubelet has not applied.
type PendingResize struct {
	// pending has each setting that goes from its value in force to its value in the spec.
	pending           []report.ResourceChange
	condition         *snapshot.Condition
	hpaUsesNewRequest bool
}

// Describe implements Figures.
func (r PendingResize) Describe() Text {
	t := Text{Headline: "has a resize that is not in force", Remedy: "Look again in a few seconds."}
	state := "is not in force yet"
	switch {
	case r.condition.HasReason("Infeasible"):
		state = "cannot fit this node"
		t.Remedy = "Revert the resize, or replace the pod so that it is scheduled again."
	case r.condition.HasReason("Deferred"):
		state = "waits for free CPU on the node"
		t.Remedy = "Free up requests on the node, or replace the pod so that it is scheduled again."
	}
	for _, s := range r.pending {
		t.Evidence = append(t.Evidence, fmt.Sprintf("%s asks for a %s of %s and has %s",
			cmp.Or(s.Container, "the pod"), s.Setting, cpu.Format(*s.To), phrase.CPUOrNone(s.From)))
	}
	if len(r.pending) > 0 {
		const maxInSummary = 4
		state += ": " + strings.Join(t.Evidence[:min(len(t.Evidence), maxInSummary)], "; ")
	}
	if c := r.condition; c != nil {
		t.Evidence = append(t.Evidence, "the kubelet says: "+cmp.Or(c.Message, c.Reason))
	}
	hpa := ""
	if r.hpaUsesNewRequest {
		hpa = "The HPA already divides by the new request."
	}
	t.Summary = words.Sentences("An in-place resize "+state+".", hpa)
	return t
}

// Data implements Figures.
func (r PendingResize) Data() report.FindingFigures { return report.FindingFigures{Changes: r.pending} }

var noRequest = &Check{
	ID: "no-request",
	Doc: Doc{
		Brief: "a container has no CPU request",
		Meaning: "A container has no CPU request. The scheduler reserves nothing for it, and on a busy node it gets " +
			"CPU last.",
		When: []string{
			"Warning if an app container or a sidecar has no CPU request, and there is no pod-level request.",
		},
		Action: []string{"Give the container a request near its typical usage."},
	},
	Run: For(func(p *measure.Pod) (found Findings) {
		if p.View.PodLevelRequest {
			return nil
		}
		for _, c := range p.LongRunning() {
			if ptr.Deref(c.Request, 0) == 0 {
				figures := Unrequested{c.Name}
				found = append(found, &Finding{Severity: report.Warning, Container: c.Name, Figures: figures})
			}
		}
		return found
	}),
}

// Unrequested describes a container with no CPU request.
type Unrequested struct{ Container string }

// Describe implements Figures.
func (u Unrequested) Describe() Text {
	return Text{
		Headline: "has a container with no CPU request",
		Summary: "Container " + u.Container + " has no CPU request. " +
			"The scheduler reserves nothing for it, and on a busy node it gets CPU last.",
		Symptom:  "The scheduler also reserves nothing for " + u.Container + ".",
		Evidence: []string{"resources.requests.cpu of " + u.Container + " is absent or 0"},
		Remedy:   "Give it a request near its typical usage.",
		Together: &report.Together{
			Summary: "containers have no CPU request. " +
				"The scheduler reserves nothing for them, and on a busy node they get CPU last.",
			Remedy: "Give each a request near its typical usage.",
		},
	}
}

// Data implements Figures.
func (u Unrequested) Data() report.FindingFigures { return report.FindingFigures{} }
