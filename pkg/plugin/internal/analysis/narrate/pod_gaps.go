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

// addPods adds the gaps of an answer about pods: unknown usage, throttling, node figures, HPAs and events.
func (g *Gaps) addPods(checked []check.Pod) {
	pods := MeasuredPods(checked)
	g.AddMissingUsage(pods)
	throttlingUnknown := slicex.Filter(pods, func(p *measure.Pod) bool {
		return p.Phase == snapshot.Running && !p.KubeletReadPending && p.ThrottlingUnknown()
	})
	throttlingUnknown = g.addInvalidCounters(throttlingUnknown)
	g.addMissingCounters(g.addUnusableCounters(throttlingUnknown))
	g.addNeighbors(pods)
	g.addMissedBySample(SnapshotPodsWhere(pods, func(p *measure.Pod) bool {
		return g.Facts.Sampled && p.Phase == snapshot.Running && p.Sampled == nil
	}))
	g.AddMissingNodeSize(SnapshotPodsWhere(pods, LacksNodeSize))
	// A node's usage is of no help without its size, so a node that lacks both gets only the gap above.
	g.addSourceGapsFor(snapshot.TopicNodeUsage, SnapshotPodsWhere(pods, func(p *measure.Pod) bool {
		return p.View.Usage != nil && p.View.NodeCapacity != nil && p.NodeUsage == nil
	}))
	if len(pods) > 0 {
		g.AddSourceGaps(snapshot.TopicHPAs)
		g.AddSourceGaps(snapshot.TopicEvents)
	}
	if slices.ContainsFunc(pods, (*measure.Pod).LacksCPU) {
		g.AddSourceGaps(snapshot.TopicNodeHeadroom)
	}
}

// addSourceGapsFor adds each gap that the sources recorded on a topic and that applies to some of the pods. A gap that
// concerns only some nodes gets their names. It returns the pods that no gap explains, and modifies lacking in place.
func (g *Gaps) addSourceGapsFor(topic snapshot.Topic, lacking []*snapshot.Pod) (unexplained []*snapshot.Pod) {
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

// addUnusableCounters adds gaps for the pods whose counters cannot show the present throttling: Windows pods, pods that
// were resized in place, and pods with only one reading. It returns the other pods.
func (g *Gaps) addUnusableCounters(unknown []*measure.Pod) (rest []*snapshot.Pod) {
	var windows, resized, readOnce []*snapshot.Pod
	for _, p := range unknown {
		switch {
		case p.OnWindows:
			windows = append(windows, p.Pod)
		case len(p.ThrottledUnderOldLimit) > 0:
			resized = append(resized, p.Pod)
		case hasOnlyLifetimeThrottling(p):
			readOnce = append(readOnce, p.Pod)
		default:
			rest = append(rest, p.Pod)
		}
	}
	if len(windows) > 0 {
		g.Add("throttling of "+PodNames(windows), "Windows has no counters for it",
			"Go by usage against the limit, and by the program's own latency.")
	}
	if len(resized) > 0 {
		g.Add("throttling of "+PodNames(resized), "the counters include the time before an in-place resize, "+
			"under another limit", "Measure the present with --sample=30s.")
	}
	readOnce = g.addSourceGapsFor(snapshot.TopicSecondReading, readOnce)
	if len(readOnce) > 0 {
		g.Add("present throttling", "the input has only one reading of the counters",
			`Run "kubectl cpuwhy pod" on the cluster, which reads them twice.`)
	}
	return rest
}

// addMissingCounters adds a gap for the pods that have no throttling counters.
func (g *Gaps) addMissingCounters(lacking []*snapshot.Pod) {
	hasCounters := func(pod *snapshot.Pod) bool { return len(pod.Cgroups()) > 0 }
	lacking = g.addSourceGapsFor(snapshot.TopicThrottling, lacking)
	switch {
	case len(lacking) == 0:
	case slices.ContainsFunc(g.Facts.Pods, hasCounters):
		g.Add("throttling of "+PodNames(lacking), "no counters were read for the running containers",
			"If they have just started, try again in a few seconds.")
	default:
		g.Add("throttling", "the input has no kubelet counters",
			`Run "kubectl cpuwhy pod" on the cluster; --save keeps them.`)
	}
}

// addMissedBySample adds a gap for the pods that --sample could not measure.
func (g *Gaps) addMissedBySample(missed []*snapshot.Pod) {
	if len(missed) == 0 {
		return
	}
	what := "the usage of " + PodNames(missed) + " over the --sample window"
	explained := g.addWithCause(what, snapshot.TopicThrottling)
	if !explained {
		g.Add(what, "the kubelet gave no two usable readings, so the metrics API's sample stands in", "")
	}
}

// addNeighbors adds a gap if a pod's node is full or the pod waits for a CPU, and not all of the other pods on that
// node are known.
func (g *Gaps) addNeighbors(pods []*measure.Pod) {
	lacking := SnapshotPodsWhere(pods, func(p *measure.Pod) bool {
		return p.Load != nil && !p.Load.Complete && !p.KubeletReadPending
	})
	lacking = g.addSourceGapsFor(snapshot.TopicNeighbors, lacking)
	if len(lacking) > 0 {
		nodes := nodesOf(lacking)
		g.Add("who else uses the CPU of "+words.Pick(len(nodes), "node ", "nodes ")+words.List(nodes),
			"not all of the pods there are known", `Run "kubectl cpuwhy node" with its name.`)
	}
}

// AddMissingNodeSize adds a gap for the given pods, whose nodes have an unknown CPU capacity.
func (g *Gaps) AddMissingNodeSize(lacking []*snapshot.Pod) {
	unexplained := g.addSourceGapsFor(snapshot.TopicNodeSize, lacking)
	if len(unexplained) > 0 {
		g.AddNoNodeInInput()
	}
}

// AddMissingUsage adds gaps for those of the pods whose CPU usage is unknown, or known for only some containers.
func (g *Gaps) AddMissingUsage(pods []*measure.Pod) {
	unknown := slicex.Filter(pods, func(p *measure.Pod) bool { return p.View.Usage == nil && ShouldHaveUsage(p) })

	if sandboxed := SnapshotPodsWhere(unknown, g.hiddenBySandbox); len(sandboxed) > 0 {
		g.addSandboxUsage(sandboxed)
	}
	unsampled := SnapshotPodsWhere(unknown, func(p *measure.Pod) bool { return !g.hiddenBySandbox(p) })
	if len(unsampled) > 0 {
		explained := g.AddSourceGaps(snapshot.TopicUsage)
		if !explained {
			g.addUnsampled(unsampled)
		}
	}
	if partial := SnapshotPodsWhere(pods, partlySampled); len(partial) > 0 {
		g.Add("part of the CPU usage of "+PodNames(partial),
			"the sample leaves out a container, so the total may be too low", "Try again in a minute.")
	}
}

// hiddenBySandbox reports whether a sandboxed runtime such as gVisor or Kata hides the pod's usage. The metrics API
// then reads zero for the pod, or has no sample of it.
func (g *Gaps) hiddenBySandbox(p *measure.Pod) bool {
	dropped := p.Sandboxed() && g.Facts.GapAbout(snapshot.TopicUsage) == nil && !measure.TooNewForSample(p.Pod, p.Now)
	readsZero := p.Pod.Latest() != nil && p.ValidSample() == nil
	return !p.HasInvalidSample() && (readsZero || dropped)
}

// addSandboxUsage adds the gap for pods whose usage a sandbox hides. For a single pod, it quotes the mean usage from
// the pod-level cgroup if that is known.
func (g *Gaps) addSandboxUsage(pods []*snapshot.Pod) {
	pod := pods[0]
	why := "the metrics API reads 0, as it may for a busy pod if runtime class " + pod.RuntimeClass + " is a sandbox"
	if pod.Sandboxed() {
		why = "under runtime class " + pod.RuntimeClass + " the containers' cgroups are empty, " +
			"so the metrics API and any HPA see no usage"
	}
	delta := cpu.Increase(pod.Cgroup)
	if len(pods) == 1 && delta != nil && delta.UsageSeconds != nil && delta.Window > 0 {
		mean := math.Round(cpu.Core * *delta.UsageSeconds / delta.Window.Seconds())
		why += fmt.Sprintf(". The pod's own cgroup shows a mean of %s over %s",
			cpu.Format(mean), words.Duration(delta.Window))
	}
	g.Add("CPU usage of "+PodNames(pods), why, "Pass --sample=30s, which reads the pod's own cgroup.")
}

// partlySampled reports whether a pod's per-container sample leaves out a container that is running.
func partlySampled(p *measure.Pod) bool {
	leftOut := func(c *snapshot.Container) bool { return c.Waiting == "" && p.Latest().Container(c.Name) == nil }
	return p.View.Usage != nil && p.Latest().Container("") == nil && slices.ContainsFunc(p.LongRunning(), leftOut)
}

// addUnsampled adds gaps for pods without a usable sample, grouped by the likely reason.
func (g *Gaps) addUnsampled(pods []*snapshot.Pod) {
	var tooNew, stopped, overdue []*snapshot.Pod
	for _, pod := range g.AddInvalidPodSamples(pods) {
		samples := snapshot.List{Of: snapshot.ListedPodMetrics, Namespace: pod.Namespace}
		switch {
		case pod.Origin != snapshot.Live,
			g.Facts.Source != snapshot.ClusterSource && g.Facts.Covering(samples) == nil:
			g.addNoUsageInInput()
		case slices.ContainsFunc(pod.LongRunning(), func(c *snapshot.Container) bool { return c.Waiting != "" }):
			stopped = append(stopped, pod)
		case measure.TooNewForSample(pod, g.Facts.CapturedAt):
			tooNew = append(tooNew, pod)
		default:
			overdue = append(overdue, pod)
		}
	}
	addFor := func(pods []*snapshot.Pod, why, next string) {
		if len(pods) > 0 {
			g.Add("CPU usage of "+PodNames(pods), why, next)
		}
	}
	addFor(tooNew, "too new for a sample, which takes two readings", "Try again in a minute.")
	addFor(stopped, "a container is not running", `See why with "kubectl describe pod".`)
	addFor(overdue, "the metrics API has no sample", "Look in metrics-server's log for failed scrapes of the node.")
}

// nodesOf returns the sorted, distinct names of the pods' nodes.
func nodesOf(pods []*snapshot.Pod) (nodes []string) {
	for _, pod := range pods {
		nodes = append(nodes, pod.Node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
