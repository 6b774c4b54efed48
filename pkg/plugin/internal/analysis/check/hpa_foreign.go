package check

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var foreignChecks = []*Check{hpaForeignPods}

var hpaForeignPods = &Check{
	ID: "hpa-foreign-pods",
	Doc: Doc{
		Brief: "the HPA counts pods that are not its own",
		Meaning: "The HPA's reading includes pods that do not belong to its workload. An HPA selects pods by their " +
			"labels alone, so a Job or a debug pod with the same labels changes its decision.",
		When:   []string{"Warning if the workload's selector matches pods that the workload does not own."},
		Action: []string{"Change the labels of those pods so that the selector no longer matches them."},
	},
	DistortsScaling: true,
	Run: For(func(h *measure.HPA) Findings {
		f := ForeignPods{target: h.Target, workload: h.Workload, selected: len(h.Selected)}
		for _, pod := range h.Foreign {
			if !pod.Deleting && pod.Phase != snapshot.Failed {
				f.names = append(f.names, pod.Name)
				f.usage = cpu.Add(f.usage, measure.Usage(pod))
			}
		}
		if len(f.names) == 0 {
			return nil
		}
		return Warning(f)
	}),
}

// ForeignPods describes the pods that an HPA selects although its workload does not own them.
type ForeignPods struct {
	target snapshot.Ref
	// workload is nil if it could not be read.
	workload *snapshot.Workload
	selected int
	names    []string
	// usage is nil if none of the pods has a sample.
	usage *int64
}

// Describe implements Figures.
func (f ForeignPods) Describe() Text {
	count, usageClause := len(f.names), ""
	if ptr.Deref(f.usage, 0) > 0 {
		usageClause = words.Pick(count, " and uses ", " and use ") + cpu.Format(*f.usage)
	}
	t := Text{
		Headline: "counts pods that are not its own",
		Caveat: "it also counts " + words.List(f.names) +
			words.Pick(count, ", which is", ", which are") + " not its own",
		Summary: fmt.Sprintf("The HPA also counts %s, which %s not belong to %s%s. "+
			"It selects pods by their labels alone.",
			words.List(f.names), words.Pick(count, "does", "do"), f.target, usageClause),
		Evidence: []string{fmt.Sprintf("%d of %s selected", count, words.Count(f.selected, "pod"))},
		Remedy:   "Change their labels so that the workload's selector no longer matches.",
	}
	if f.usage != nil {
		t.Evidence[0] += ", using " + cpu.Format(*f.usage)
	}
	if f.workload != nil {
		t.Remedy = fmt.Sprintf("Change the labels of %s so that they no longer match %s.",
			words.Pick(count, "that pod", "those pods"), f.workload.Selector)
	}
	return t
}

// Data implements Figures.
func (f ForeignPods) Data() report.FindingFigures {
	return report.FindingFigures{
		Usage: f.usage,
		Pods:  report.PodFigures{Total: &f.selected, Affected: new(len(f.names))},
	}
}
