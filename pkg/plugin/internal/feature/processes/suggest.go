package processes

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// suggestedFor are the checks whose findings raise the question of which process uses the CPU.
var suggestedFor = []*check.Check{check.HotReplica, check.NearLimit, check.NoisyNeighbor}

const suggestionText = "See which process uses the CPU. This runs a script in the container."

// Suggest is an analysis.Extension that suggests --processes where the answer shows unexpected usage.
func Suggest(a *analysis.Analysis) func(*report.Report) error {
	return func(r *report.Report) error {
		if a.Survey.Cluster.Facts.Inspection != nil {
			return nil // The user has already used the flag.
		}
		// The report starts with the survey's findings in their order, and a view shows the steps of a cause only.
		for i, f := range a.Survey.Findings {
			shown := &r.Findings[ptr.Deref(r.Findings[i].Cause, i)]
			isOfRunningPod := f.Pod != nil && !f.Pod.OnWindows && canLookInto(f.Pod.Pod)
			if slices.Contains(suggestedFor, f.Check) && isOfRunningPod && shown.Investigate == nil {
				shown.Investigate = suggestion(a, suggestionText, f.Pod.Pod, f.Container)
			}
			if f.Check == check.UsageStep {
				suggestForStep(a, r, f, &r.Findings[i])
			}
		}
		return nil
	}
}

func canLookInto(pod *snapshot.Pod) bool {
	return pod != nil && pod.Origin == snapshot.Live && !pod.Windows && len(runningContainers(pod, "")) > 0
}

// suggestion returns the step that looks into a pod, or nil if no command is safe to paste. container may be empty.
func suggestion(a *analysis.Analysis, text string, pod *snapshot.Pod, container string) *report.Advice {
	flags := []string{"--processes"}
	if container != "" && len(pod.Containers) > 1 {
		flags = []string{"--container=" + container, "--processes"}
	}
	command := a.Advisor.InspectCommand(pod.Object(), flags...)
	if command == "" {
		return nil
	}
	return &report.Advice{Text: text, Command: command}
}

// suggestForStep adds the suggestion for a rise in usage that still lasts. The answer describes that finding, so it gets
// the suggestion too.
func suggestForStep(a *analysis.Analysis, r *report.Report, f *check.Finding, shown *report.Finding) {
	t := f.Timeline
	if t.UsageStep.To < t.UsageStep.From || !t.EndsNow || !canLookInto(t.NewestPod) {
		return
	}
	command := a.Advisor.InspectCommand(t.Object, "--processes")
	if command != "" {
		shown.Investigate = &report.Advice{Text: suggestionText, Command: command}
		r.Answer = append(r.Answer, "See which process uses the CPU now, with a script in the container: "+command)
	}
}
