package processes

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/processes/procfs"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// uninspected adds the gap to an answer that was to have processes, and has none.
type uninspected struct {
	facts *snapshot.Snapshot
	// tried is the pod in which the script failed, or nil.
	tried   *snapshot.Pod
	anyRuns bool
}

// extend is an analysis.Extension.
func (u uninspected) extend(a *analysis.Analysis) func(*report.Report) error {
	return func(r *report.Report) error {
		r.Gaps = slices.Insert(r.Gaps, 0, u.gap(a))
		r.Answer = slices.Insert(r.Answer, 0, "Which process uses the CPU is unknown: "+r.Gaps[0].Why+".")
		return nil
	}
}

func (u uninspected) gap(a *analysis.Analysis) report.Gap {
	const processes, runIt = "the processes", "Pass --processes on the cluster; --save keeps them."
	failed, in := failure(u.facts), u.facts.Inspection
	switch {
	case u.tried != nil && failed != nil && failed.Topic == snapshot.TopicNoShell:
		return withDebugCommand(a, report.Gap{What: failed.What, Why: failed.Why}, u.tried, in.Container)
	case u.tried != nil && failed != nil:
		return report.Gap{What: failed.What, Why: failed.Why, Next: failed.Next}
	case in != nil && in.Sample != nil:
		return report.Gap{What: processes, Why: "the file has only " + processesOf(in), Next: runIt}
	case u.anyRuns || u.facts.Source != snapshot.ClusterSource:
		return report.Gap{What: processes, Why: "the input has no sample of the processes", Next: runIt}
	}
	return report.Gap{What: processes, Why: "no container is running", Next: `See why with "kubectl describe pod".`}
}

// withDebugCommand adds the command that runs the script in an ephemeral container, and reads its output. The profile
// lets that container read the target's cgroup files, even if the two run as different users.
func withDebugCommand(a *analysis.Analysis, gap report.Gap, pod *snapshot.Pod, container string) report.Gap {
	if pod.Static {
		gap.Next = "A static pod takes no ephemeral container, so run top on its node, and pass that to explain."
		return gap
	}
	debug := a.Advisor.KubectlCommand(pod.Namespace, "debug", "pod/"+pod.Name, "--target="+container,
		"--image=busybox", "--profile=general", "--attach", "--quiet", "--", "sh", "-c", procfs.DebugScript())
	if debug == "" {
		gap.Next = "Pass --processes on the cluster, which gives a command for kubectl debug."
		return gap
	}
	gap.Next = "This command reads them from an ephemeral container, which stays in the pod's spec after it ends."
	gap.Command = debug + " | kubectl cpuwhy explain"
	if request := pod.Container(container).Request; request != nil && *request > 0 {
		gap.Command += " --cpu-request=" + cpu.FormatCompact(*request)
	}
	return gap
}
