package processes

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// suggestedFor are the checks whose findings raise the question of which process uses the CPU.
var suggestedFor = []*check.Check{check.HotReplica, check.NearLimit, check.NoisyNeighbor}

const suggestionText = "--processes runs a script that shows what uses the CPU."

// Suggest is an analysis.Extension that suggests --processes where the answer shows unexpected usage.
func Suggest(a *analysis.Analysis) func(*report.Report) error {
	for _, f := range a.Survey.Findings {
		switch {
		case a.Processes:
		case f.Check == check.UsageStep:
			f.Investigate = suggestionForStep(a, f.Timeline)
		case slices.Contains(suggestedFor, f.Check) && isWorthALook(f.Pod, f.Container):
			f.Investigate = suggestion(a, suggestionText, f.Pod.Pod, f.Container)
		}
	}
	return func(*report.Report) error { return nil }
}

// isWorthALook reports whether a pod's processes could explain a finding. The pod may be nil. A container that its
// probe keeps killing is busy with starting again.
func isWorthALook(pod *measure.Pod, container string) bool {
	return pod != nil && !pod.OnWindows && canLookInto(pod.Pod) && pod.ProbeKill(container) == nil
}

func canLookInto(pod *snapshot.Pod) bool {
	return pod != nil && pod.Origin == snapshot.Live && !pod.Windows && len(runningContainers(pod, "")) > 0
}

// suggestion returns the step that looks into a pod, or nil. container may be empty.
func suggestion(a *analysis.Analysis, text string, pod *snapshot.Pod, container string) *report.Advice {
	flags := []string{"--processes"}
	if container != "" && len(pod.Containers) > 1 {
		flags = []string{"--container=" + container, "--processes"}
	}
	return step(text, a.Advisor.InspectCommand(pod.Object(), flags...))
}

// suggestionForStep returns the step that looks into the workload of a usage-step finding. It returns nil unless the
// usage has risen and is still high.
func suggestionForStep(a *analysis.Analysis, t *timeline.Timeline) *report.Advice {
	if t.UsageStep.To < t.UsageStep.From || !t.EndsNow || !canLookInto(t.NewestPod) {
		return nil
	}
	return step(suggestionText, a.Advisor.InspectCommand(t.Object, "--processes"))
}

// step returns the advice to run a command, or nil if there is no command that is safe to paste.
func step(text, command string) *report.Advice {
	if command == "" {
		return nil
	}
	return &report.Advice{Text: text, Command: command}
}
