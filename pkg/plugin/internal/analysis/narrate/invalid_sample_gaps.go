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

// retrySampleHint is the next step for a gap about an invalid sample.
const retrySampleHint = "Try again in a minute. If it stays, look at metrics-server's log and the node's kubelet."

// AddInvalidPodSamples adds one gap for the pods whose usage samples are invalid, and returns the other pods.
func (g *Gaps) AddInvalidPodSamples(pods []*snapshot.Pod) (rest []*snapshot.Pod) {
	invalid := slicex.Filter(pods, (*snapshot.Pod).HasInvalidSample)
	if len(invalid) > 0 {
		reading := plausible.JudgedUsage(invalid[0].Latest())
		why := fmt.Sprintf("%s reads %s, which cannot be true",
			words.Pick(len(invalid), "its sample", "that of "+invalid[0].Name), cpu.Format(reading))
		if node := g.Facts.Node(invalid[0].Node); node != nil && node.Capacity != nil && reading > 0 {
			why += " on a node of " + words.Number(float64(*node.Capacity)/cpu.Core) + " CPUs"
		}
		g.Add("CPU usage of "+PodNames(invalid), why+", so nothing is sized from it", retrySampleHint)
	}
	return slicex.Filter(pods, func(pod *snapshot.Pod) bool { return !pod.HasInvalidSample() })
}

// addInvalidCounters adds one gap for the pods whose kubelet counters are invalid, and returns the other pods.
func (g *Gaps) addInvalidCounters(pods []*measure.Pod) (rest []*measure.Pod) {
	isInvalid := func(p *measure.Pod) bool {
		return slices.ContainsFunc(p.Cgroups(), func(c *snapshot.Cgroup) bool { return c.ImpossibleIncrease })
	}
	if invalid := SnapshotPodsWhere(pods, isInvalid); len(invalid) > 0 {
		g.Add("throttling of "+PodNames(invalid), "the kubelet's counters cannot be true",
			"Measure the present with --sample=30s.")
	}
	return slicex.Filter(pods, func(p *measure.Pod) bool { return !isInvalid(p) })
}

// AddInvalidNodeSamples adds one gap for the nodes whose usage samples are invalid, if there are any.
func (g *Gaps) AddInvalidNodeSamples(nodes []check.Node) {
	invalid := slicex.Filter(nodes, func(n check.Node) bool { return n.Subject.HasInvalidSample() })
	if len(invalid) > 0 {
		names := slicex.Map(invalid, func(n check.Node) string { return n.Subject.Name })
		g.Add("CPU usage of "+words.Pick(len(names), "node ", "nodes ")+words.List(names),
			"the sample is negative or above the machine's size, which cannot be true", retrySampleHint)
	}
}
