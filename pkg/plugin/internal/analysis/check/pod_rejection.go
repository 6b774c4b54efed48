package check

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podRejection is a pod that its kubelet rejected with the reason OutOfcpu.
type podRejection snapshot.Rejection

func (r podRejection) Describe() Text {
	const causes = "That has several causes: the pod names the node itself, a static pod or a second scheduler took " +
		"the free CPU first, allocatable shrank, or the kubelet still counted a pod that had ended."
	t := Text{
		Headline: "was rejected by its node",
		Lead:     "was rejected by its node (OutOfcpu), whose CPU was all requested, however little was in use",
		Summary:  "The kubelet had too little free CPU for the pod's request. " + causes,
		Evidence: []string{"the pod's reason is OutOfcpu"},
		Remedy:   "Delete the pod, which will not be retried. If it recurs, look for spec.nodeName in its template.",
	}
	if r.Allocatable > 0 {
		t.Lead = fmt.Sprintf("was rejected by its node (OutOfcpu): requests, not usage, took %s of its %s, "+
			"which left %s for a request of %s", cpu.Format(r.Taken), cpu.Format(r.Allocatable),
			cpu.Format(max(0, r.Allocatable-r.Taken)), cpu.Format(r.Requested))
		t.Summary = fmt.Sprintf("The kubelet was %s short of the pod's request. %s",
			cpu.Format(max(0, r.Taken+r.Requested-r.Allocatable)), causes)
		t.Evidence = []string{fmt.Sprintf("requested %s, other requests %s, allocatable %s",
			cpu.Format(r.Requested), cpu.Format(r.Taken), cpu.Format(r.Allocatable))}
	}
	return t
}

func (r podRejection) Data() report.FindingFigures {
	if r.Allocatable == 0 {
		return report.FindingFigures{}
	}
	return report.FindingFigures{
		Request: &r.Requested,
		Node:    report.NodeFigures{Allocatable: &r.Allocatable, Requested: &r.Taken},
	}
}
