package narrate

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/plausible"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const retrySample = "Try again in a minute. If it stays, look at metrics-server's log and the node's kubelet."

// AddInvalidPodSamples adds a gap for the pods whose samples cannot be true, and returns the rest.
func (g *Gaps) AddInvalidPodSamples(pods []*snapshot.Pod) (rest []*snapshot.Pod) {
	if wrong := slicex.Filter(pods, (*snapshot.Pod).HasInvalidSample); len(wrong) > 0 {
		reads := plausible.Worst(wrong[0].Latest())
		why := fmt.Sprintf("%s reads %s, which cannot be true",
			words.Pick(len(wrong), "its sample", "that of "+wrong[0].Name), cpu.Format(reads))
		if node := g.Facts.Node(wrong[0].Node); node != nil && node.Capacity != nil && reads > 0 {
			why += " on a node of " + words.Number(float64(*node.Capacity)/cpu.Core) + " CPUs"
		}
		g.Add("CPU use of "+PodNames(wrong), why+", so nothing is sized from it", retrySample)
	}
	return slicex.Filter(pods, func(pod *snapshot.Pod) bool { return !pod.HasInvalidSample() })
}

// miscounted is misreported for the kubelets' counters.
func (g *Gaps) miscounted(pods []*measure.Pod) (rest []*measure.Pod) {
	isWrong := func(p *measure.Pod) bool {
		return slices.ContainsFunc(p.Cgroups(), func(c *snapshot.Cgroup) bool { return c.ImpossibleGrowth })
	}
	if wrong := FactsWhere(pods, isWrong); len(wrong) > 0 {
		g.Add("throttling of "+PodNames(wrong), "the kubelet's counters cannot be true",
			"Measure the present with --sample=30s.")
	}
	return slicex.Filter(pods, func(p *measure.Pod) bool { return !isWrong(p) })
}

func (g *Gaps) AddInvalidNodeSamples(nodes []check.Node) {
	wrong := slicex.Filter(nodes, func(n check.Node) bool { return n.Subject.HasInvalidSample() })
	if len(wrong) > 0 {
		names := slicex.Map(wrong, func(n check.Node) string { return n.Subject.Name })
		g.Add("CPU use of "+words.Pick(len(names), "node ", "nodes ")+words.List(names),
			"the sample is negative or above the machine's size, which cannot be true", retrySample)
	}
}

// falseFigure is what a misled HPA goes by.
func falseFigure(h check.HPA) string {
	if pods := h.Subject.InvalidSamples(); len(pods) > 0 {
		return "a sample of " + PodNames(pods)
	}
	return "a reading"
}
