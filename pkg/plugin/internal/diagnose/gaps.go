package diagnose

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// firstSampleWithin is how long a new pod may go without a sample: two scrapes at the slowest usual resolution.
const firstSampleWithin = 2 * time.Minute

// gapsFor returns what the answer lacks. A source's gap appears only where its fact is really
// missed, and a fact missing without one still gets a gap.
func (a *analysis) gapsFor(cases []*podCase, replays []*replay) []report.Gap {
	g := gapList{analysis: a}
	g.usage(cases)

	unthrottled := where(cases, func(c *podCase) bool { return c.Phase == snapshot.Running && c.throttlingUnknown() })
	g.explain(snapshot.TopicThrottling, unthrottled, func(pods []*podCase) report.Gap {
		gap := report.Gap{What: "throttling", Why: "the input has no kubelet counters", Next: "Run \"kubectl cpuwhy pod\" on the cluster; --save keeps them."}
		if slices.ContainsFunc(a.Pods, func(p *snapshot.Pod) bool { return len(p.Cgroups()) > 0 }) {
			gap = report.Gap{What: "throttling of " + podNames(pods), Why: "no counters were read for the running containers", Next: "If they have just started, try again in a few seconds."}
		}
		return gap
	})

	if missed := where(cases, func(c *podCase) bool { return a.Sampled && c.Phase == snapshot.Running && c.sampled == nil }); len(missed) > 0 {
		gap := report.Gap{What: "the use of " + podNames(missed) + " over the --sample window", Why: "the kubelet gave no two readings, so the metrics API's sample stands in"}
		if source := a.GapAbout(snapshot.TopicThrottling); source != nil {
			gap.Why, gap.Next = source.Why, source.Next
		}
		g.add(gap)
	}

	unsized := where(cases, func(c *podCase) bool { return c.view.Usage != nil && c.view.NodeCapacity == nil })
	g.explain(snapshot.TopicNodeSize, unsized, func([]*podCase) report.Gap { return nodeSizeNotInInput })
	// Without the node's size, its use would not help; one gap is enough.
	g.explain(snapshot.TopicNodeUsage, where(cases, func(c *podCase) bool {
		return c.view.Usage != nil && c.view.NodeCapacity != nil && a.Node(c.Node).Latest() == nil
	}), nil)

	if len(cases) > 0 {
		g.addAll(snapshot.TopicHPAs)
	}
	if slices.ContainsFunc(cases, func(c *podCase) bool { return c.LacksCPU() }) {
		g.addAll(snapshot.TopicNodeRoom)
	}
	g.hpaInputs(replays)
	return g.gaps
}

type gapList struct {
	*analysis
	gaps []report.Gap
}

func (g *gapList) add(gap report.Gap) {
	if !slices.Contains(g.gaps, gap) {
		g.gaps = append(g.gaps, gap)
	}
}

func (g *gapList) addAll(topic snapshot.Topic) (added bool) {
	for _, gap := range g.Gaps {
		if gap.Topic == topic {
			g.add(report.Gap{What: gap.What, Why: gap.Why, Next: gap.Next})
			added = true
		}
	}
	return added
}

// explain adds the source's gaps that cover the pods, and the fallback's for any that they leave.
func (g *gapList) explain(topic snapshot.Topic, lacking []*podCase, fallback func([]*podCase) report.Gap) {
	allNodes := nodesOf(lacking)
	for _, gap := range g.Gaps {
		if gap.Topic != topic {
			continue
		}
		covers := func(c *podCase) bool {
			_, onNode := slices.BinarySearch(gap.Nodes, c.Node)
			return onNode || len(gap.Nodes) == 0
		}
		covered := where(lacking, covers)
		if len(covered) == 0 {
			continue
		}
		if nodes := nodesOf(covered); len(gap.Nodes) > 0 && (len(allNodes) > 1 && len(nodes) < len(allNodes) || len(g.Nodes) > len(nodes)) {
			gap.What += " on " + words.Pick(len(nodes), "node ", "nodes ") + words.List(nodes)
		}
		g.add(report.Gap{What: gap.What, Why: gap.Why, Next: gap.Next})
		lacking = slices.DeleteFunc(lacking, covers)
	}
	if len(lacking) > 0 && fallback != nil {
		g.add(fallback(lacking))
	}
}

var nodeSizeNotInInput = report.Gap{What: "the node's size, for top's Solaris mode", Why: "the input does not have the node", Next: "Pass --node-cpus N."}

var noUsageInInput = report.Gap{
	What: "CPU use", Why: "the input has no samples",
	Next: "Run it on the cluster, or add the output of \"kubectl get pods,podmetrics -o yaml\".",
}

func (g *gapList) usage(cases []*podCase) {
	unsampled := where(cases, func(c *podCase) bool {
		return c.view.Usage == nil && !c.Finished() && c.Phase != snapshot.Pending
	})
	if len(unsampled) > 0 && !g.addAll(snapshot.TopicUsage) {
		g.unsampled(unsampled)
	}
	partial := where(cases, func(c *podCase) bool {
		return c.view.Usage != nil && c.Latest().Container("") == nil && slices.ContainsFunc(c.LongRunning(), func(k *snapshot.Container) bool {
			return k.Waiting == "" && c.Latest().Container(k.Name) == nil
		})
	})
	if len(partial) > 0 {
		g.add(report.Gap{What: "part of the CPU use of " + podNames(partial), Why: "the sample leaves out a container, so the total may be too low", Next: "Try again in a minute."})
	}
}

func (g *gapList) unsampled(pods []*podCase) {
	var young, stopped, overdue []*podCase
	for _, c := range pods {
		switch {
		case c.Phase == "" || g.ServerVersion == "" && g.Covering(snapshot.List{Of: snapshot.ListedPodMetrics, Namespace: c.Namespace}) == nil:
			g.add(noUsageInInput)
		case slices.ContainsFunc(c.LongRunning(), func(k *snapshot.Container) bool { return k.Waiting != "" }):
			stopped = append(stopped, c)
		case g.tooNewForSample(c.Pod):
			young = append(young, c)
		default:
			overdue = append(overdue, c)
		}
	}
	addFor := func(pods []*podCase, why, next string) {
		if len(pods) > 0 {
			g.add(report.Gap{What: "CPU use of " + podNames(pods), Why: why, Next: next})
		}
	}
	addFor(young, "too new for a sample, which takes two readings", "Try again in a minute.")
	addFor(stopped, "a container is not running", "See why with \"kubectl describe pod\".")
	addFor(overdue, "the metrics API has no sample", "Look in metrics-server's log for failed scrapes of the node.")
}

func (a *analysis) tooNewForSample(pod *snapshot.Pod) bool {
	started := pod.StartedAt
	for _, container := range pod.Containers {
		if container.StartedAt.After(started) {
			started = container.StartedAt
		}
	}
	return !started.IsZero() && a.CapturedAt.Sub(started) < firstSampleWithin
}

func (g *gapList) hpaInputs(replays []*replay) {
	if len(replays) == 0 {
		return
	}
	explained := g.addAll(snapshot.TopicHPAInput)
	for _, r := range replays {
		if r.HPA.TargetMissing || r.decision.Outcome == autoscale.Disabled {
			continue
		}
		for _, m := range r.decision.Metrics {
			switch {
			case m.FromStatus && m.Metric.IsResource() && (g.addAll(snapshot.TopicUsage) || explained):
			case m.FromStatus && m.Metric.IsResource() && m.Failure == autoscale.NotKnown:
				g.add(noUsageInInput)
			case m.FromStatus && m.Metric.IsResource():
				g.add(report.Gap{What: "each pod's part in the HPA's reading", Why: "the input lacks the pods or their samples", Next: noUsageInInput.Next})
			case m.Failure == autoscale.NotKnown:
				g.add(report.Gap{What: "the reading of metric " + m.Metric.Name, Why: "only the HPA's status shows it, and that has none", Next: "Look at \"kubectl describe hpa\" once the controller has run."})
			}
		}
		if !r.currentKnown && !explained {
			g.add(report.Gap{What: "the replica count of " + r.HPA.Target.String(), Why: "the input has neither the workload nor the HPA's status", Next: "Add the workload with another -f."})
		}
		if r.podsAssumedWhole && len(r.Pods) < int(valueOr(r.StatusReplicas, 0)) {
			g.add(report.Gap{What: "some pods of " + r.HPA.Target.String(), Why: "the input has fewer than its status counts, so the replay may be off", Next: "Save all of its pods."})
		}
	}
}

func where(cases []*podCase, keep func(*podCase) bool) []*podCase {
	var kept []*podCase
	for _, c := range cases {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

func podNames(cases []*podCase) string {
	if len(cases) > 2 {
		return words.Count(len(cases), "pod")
	}
	var names []string
	for _, c := range cases {
		names = append(names, c.Name)
	}
	return words.List(names)
}

func nodesOf(cases []*podCase) []string {
	var nodes []string
	for _, c := range cases {
		nodes = append(nodes, c.Node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
