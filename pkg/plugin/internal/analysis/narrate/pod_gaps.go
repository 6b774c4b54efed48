package narrate

import (
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (g *Gaps) pods(checked []check.Pod) {
	pods := MeasuredOf(checked)
	g.AddUsage(pods)
	unknown := slicex.Filter(pods, func(p *measure.Pod) bool {
		return p.Phase == snapshot.Running && !p.Pending && p.ThrottlingUnknown()
	})
	g.throttling(g.uncountable(g.miscounted(unknown)))
	g.neighbors(pods)
	g.sampleWindow(FactsWhere(pods, func(p *measure.Pod) bool {
		return g.Facts.Sampled && p.Phase == snapshot.Running && p.Sampled == nil
	}))
	g.AddNodeSize(FactsWhere(pods, LacksNodeSize))
	// Without the node's size, its use would not help; one gap is enough.
	g.explain(snapshot.TopicNodeUsage, FactsWhere(pods, func(p *measure.Pod) bool {
		return p.View.Usage != nil && p.View.NodeCapacity != nil && p.NodeUsage == nil
	}))
	if len(pods) > 0 {
		g.AddAll(snapshot.TopicHPAs)
		g.AddAll(snapshot.TopicEvents)
	}
	if slices.ContainsFunc(pods, (*measure.Pod).LacksCPU) {
		g.AddAll(snapshot.TopicNodeHeadroom)
	}
}

func LacksNodeSize(p *measure.Pod) bool { return p.View.Usage != nil && p.View.NodeCapacity == nil }

// explain adds the sources' gaps that cover some of the pods, and returns the pods that they leave.
func (g *Gaps) explain(topic snapshot.Topic, lacking []*snapshot.Pod) (unexplained []*snapshot.Pod) {
	nodesLacking := len(nodesOf(lacking))
	for _, gap := range g.Facts.Gaps {
		if gap.Topic != topic {
			continue
		}
		covers := func(pod *snapshot.Pod) bool {
			_, onNode := slices.BinarySearch(gap.Nodes, pod.Node)
			return onNode || len(gap.Nodes) == 0
		}
		nodes := nodesOf(slicex.Filter(lacking, covers))
		if len(nodes) == 0 {
			continue
		}
		if len(gap.Nodes) > 0 && len(nodes) < max(nodesLacking, len(g.Facts.Nodes)) {
			gap.What += " on " + words.Pick(len(nodes), "node ", "nodes ") + words.List(nodes)
		}
		g.Add(gap.What, gap.Why, gap.Next)
		lacking = slices.DeleteFunc(lacking, covers)
	}
	return lacking
}

// uncountable adds the gaps of the pods whose counters could not tell, and returns the rest.
func (g *Gaps) uncountable(unknown []*measure.Pod) (rest []*snapshot.Pod) {
	var windows, resized, readOnce []*snapshot.Pod
	for _, p := range unknown {
		switch {
		case p.OnWindows:
			windows = append(windows, p.Pod)
		case len(p.Outgrown) > 0:
			resized = append(resized, p.Pod)
		case knownForLifeOnly(p):
			readOnce = append(readOnce, p.Pod)
		default:
			rest = append(rest, p.Pod)
		}
	}
	if len(windows) > 0 {
		g.Add("throttling of "+PodNames(windows), "Windows has no counters for it",
			"Go by use against the limit, and by the program's own latency.")
	}
	if len(resized) > 0 {
		g.Add("throttling of "+PodNames(resized), "the counters include the time before an in-place resize, "+
			"under another limit", "Measure the present with --sample=30s.")
	}
	if readOnce = g.explain(snapshot.TopicSecondReading, readOnce); len(readOnce) > 0 {
		g.Add("present throttling", "the input has only one reading of the counters",
			`Run "kubectl cpuwhy pod" on the cluster, which reads them twice.`)
	}
	return rest
}

func (g *Gaps) throttling(lacking []*snapshot.Pod) {
	hasCounters := func(pod *snapshot.Pod) bool { return len(pod.Cgroups()) > 0 }
	switch lacking = g.explain(snapshot.TopicThrottling, lacking); {
	case len(lacking) == 0:
	case slices.ContainsFunc(g.Facts.Pods, hasCounters):
		g.Add("throttling of "+PodNames(lacking), "no counters were read for the running containers",
			"If they have just started, try again in a few seconds.")
	default:
		g.Add("throttling", "the input has no kubelet counters",
			`Run "kubectl cpuwhy pod" on the cluster; --save keeps them.`)
	}
}

func (g *Gaps) sampleWindow(missed []*snapshot.Pod) {
	what := "the use of " + PodNames(missed) + " over the --sample window"
	if len(missed) > 0 && !g.addWithCause(what, snapshot.TopicThrottling) {
		g.Add(what, "the kubelet gave no two usable readings, so the metrics API's sample stands in", "")
	}
}

func (g *Gaps) AddNodeSize(lacking []*snapshot.Pod) {
	if len(g.explain(snapshot.TopicNodeSize, lacking)) > 0 {
		g.AddNoNodeInInput()
	}
}

func (g *Gaps) AddUsage(pods []*measure.Pod) {
	unknown := slicex.Filter(pods, func(p *measure.Pod) bool { return p.View.Usage == nil && ShouldHaveUsage(p) })

	if sandboxed := FactsWhere(unknown, g.hiddenBySandbox); len(sandboxed) > 0 {
		g.sandboxUse(sandboxed)
	}
	unsampled := FactsWhere(unknown, func(p *measure.Pod) bool { return !g.hiddenBySandbox(p) })
	if len(unsampled) > 0 && !g.AddAll(snapshot.TopicUsage) {
		g.unsampled(unsampled)
	}
	if partial := FactsWhere(pods, partlySampled); len(partial) > 0 {
		g.Add("part of the CPU use of "+PodNames(partial),
			"the sample leaves out a container, so the total may be too low", "Try again in a minute.")
	}
}

func (g *Gaps) hiddenBySandbox(p *measure.Pod) bool {
	dropped := p.Sandboxed() && g.Facts.GapAbout(snapshot.TopicUsage) == nil && !measure.TooNewForSample(p.Pod, p.Now)
	return !p.HasInvalidSample() && (p.Pod.Latest() != nil && p.ValidSample() == nil || dropped)
}

func (g *Gaps) sandboxUse(pods []*snapshot.Pod) {
	pod := pods[0]
	why := "the metrics API reads 0, as it may for a busy pod if runtime class " + pod.RuntimeClass + " is a sandbox"
	if pod.Sandboxed() {
		why = "under runtime class " + pod.RuntimeClass + " the containers' cgroups are empty, " +
			"so the metrics API and any HPA see no use"
	}
	if life := cpu.Increase(pod.Cgroup); len(pods) == 1 && life != nil && life.UsageSeconds != nil && life.Window > 0 {
		mean := math.Round(cpu.Core * *life.UsageSeconds / life.Window.Seconds())
		why += fmt.Sprintf(". The pod's own shows a mean of %s over %s", cpu.Format(mean), words.Duration(life.Window))
	}
	g.Add("CPU use of "+PodNames(pods), why, "Pass --sample=30s, which reads the pod's own cgroup.")
}

func ShouldHaveUsage(p *measure.Pod) bool { return !p.Finished() && p.Phase != snapshot.Pending }

func partlySampled(p *measure.Pod) bool {
	leftOut := func(k *snapshot.Container) bool { return k.Waiting == "" && p.Latest().Container(k.Name) == nil }
	return p.View.Usage != nil && p.Latest().Container("") == nil && slices.ContainsFunc(p.LongRunning(), leftOut)
}

func (g *Gaps) unsampled(pods []*snapshot.Pod) {
	var young, stopped, overdue []*snapshot.Pod
	for _, pod := range g.AddInvalidPodSamples(pods) {
		samples := snapshot.List{Of: snapshot.ListedPodMetrics, Namespace: pod.Namespace}
		switch {
		case pod.Origin != snapshot.Live,
			g.Facts.Source != snapshot.ClusterSource && g.Facts.Covering(samples) == nil:
			g.noUsageInInput()
		case slices.ContainsFunc(pod.LongRunning(), func(k *snapshot.Container) bool { return k.Waiting != "" }):
			stopped = append(stopped, pod)
		case measure.TooNewForSample(pod, g.Facts.CapturedAt):
			young = append(young, pod)
		default:
			overdue = append(overdue, pod)
		}
	}
	addFor := func(pods []*snapshot.Pod, why, next string) {
		if len(pods) > 0 {
			g.Add("CPU use of "+PodNames(pods), why, next)
		}
	}
	addFor(young, "too new for a sample, which takes two readings", "Try again in a minute.")
	addFor(stopped, "a container is not running", `See why with "kubectl describe pod".`)
	addFor(overdue, "the metrics API has no sample", "Look in metrics-server's log for failed scrapes of the node.")
}

func MeasuredOf(checked []check.Pod) []*measure.Pod {
	pods := make([]*measure.Pod, len(checked))
	for i, p := range checked {
		pods[i] = p.Subject
	}
	return pods
}

func FactsWhere(pods []*measure.Pod, keep func(*measure.Pod) bool) (kept []*snapshot.Pod) {
	for _, p := range slicex.Filter(pods, keep) {
		kept = append(kept, p.Pod)
	}
	return kept
}

func PodNames(pods []*snapshot.Pod) string {
	if len(pods) > 2 {
		return words.Count(len(pods), "pod")
	}
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return words.List(names)
}

func nodesOf(pods []*snapshot.Pod) (nodes []string) {
	for _, pod := range pods {
		nodes = append(nodes, pod.Node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
