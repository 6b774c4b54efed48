package fleet

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/backtest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// The screen uses aggregate queries to find the workloads whose verdict is sure to be Keep, so that their histories
// need not be read. Wherever it is in doubt, it leaves the workload to a search.

const (
	// A window outside these bounds is not screened. A shorter one may be too little history, and a longer one has
	// steps that no backtest accepts.
	shortestScreened, longestScreened = 36 * time.Hour, 30 * 24 * time.Hour
	// margin is the factor by which a figure has to stay clear of a bound, since the store and the plugin do not
	// compute exactly alike.
	margin = 1.05
	// timeAboveLow is the fraction of the time that the usage has to be above a range's Low. It is twice what makes
	// the p99.
	timeAboveLow = 0.02
	// throttledPercent is the throttling, in any five minutes, from which a workload is left to a search.
	throttledPercent = measure.ThrottledWarningPercent / 5
	// startsPerDay is how many starts are too few to matter, where a start-up cannot change the verdict by itself.
	startsPerDay = 5
)

// keepCandidate is a workload that the screen has not ruled out yet.
type keepCandidate struct {
	*workload
	// next is the spec of the workload's next pod, and ranges has the KeepRange of each container in it.
	next   *snapshot.PodSpec
	ranges map[string]backtest.KeepRange
	// starts counts the known starts of containers in the window.
	starts int
	means  prometheus.Means
}

// screen gives an outcome to each workload whose settings are sure to stay. It takes three steps of rising cost: the
// settings and the present, then the means of long intervals, and then the peaks.
func (f *fleet) screen(ctx context.Context) {
	from, to := f.window.From, f.window.To
	length, endsNow := to.Sub(from), !f.analyzer.Window.Until.IsSet()
	if f.store == nil || f.savesHistories() || !endsNow || length < shortestScreened || length > longestScreened {
		return
	}
	f.progress("Screening " + words.Count(len(f.workloads), "workload"))
	var candidates []*keepCandidate
	for _, w := range f.workloads {
		if c := f.keepCandidateOf(w); c != nil {
			candidates = append(candidates, c)
		}
	}
	objects := func() []snapshot.Object {
		return slicex.Map(candidates, func(c *keepCandidate) snapshot.Object { return c.Object })
	}
	means := f.store.Means(ctx, f.cluster.Facts, objects(), from, to)
	for _, c := range candidates {
		c.means = means[c.Object]
	}
	candidates = slicex.Filter(candidates, (*keepCandidate).passesMeans)
	peaks := f.store.Peaks(ctx, f.cluster.Facts, objects(), from, to)
	for _, c := range candidates {
		if c.passesPeaks(peaks[c.Object], length) {
			c.outcome = c.kept(from, to)
		}
	}
}

// keepCandidateOf returns nil if a workload's settings or its present state already call for a search.
func (f *fleet) keepCandidateOf(w *workload) *keepCandidate {
	pods := w.unfinishedPods()
	if len(pods) == 0 || f.analyzer.Container != "" {
		return nil
	}
	simulated := whatif.WorkloadOfPod(f.cluster, pods[0])
	if simulated.Object.ID() != w.ID() || simulated.HPA != w.hpa || int(simulated.Replicas()) != len(pods) {
		return nil
	}
	c := &keepCandidate{workload: w, next: simulated.Next(setting.Change{}), ranges: map[string]backtest.KeepRange{}}
	for _, container := range c.next.LongRunning() {
		c.ranges[container.Name] = backtest.KeepRangeOf(f.cluster, simulated, container)
	}
	for _, pod := range pods {
		for _, container := range pod.LongRunning() {
			usage, r := cpu.ContainerUsage(pod.ValidSample(), container.Name), c.ranges[container.Name]
			if usage == nil || margin*float64(*usage) >= r.High {
				return nil
			}
			if container.StartedAt.IsZero() || container.StartedAt.After(f.window.From) {
				c.starts += 1 + int(container.Restarts)
			}
		}
	}
	mayBeKept := func(r backtest.KeepRange) bool { return r.Low < r.High }
	if !slices.ContainsFunc(slices.Collect(maps.Values(c.ranges)), mayBeKept) || c.starts > 0 && !c.allowsStarts() {
		return nil
	}
	return c
}

func (c *keepCandidate) allowsStarts() bool {
	forbids := func(r backtest.KeepRange) bool { return !r.AllowsStarts }
	return !slices.ContainsFunc(slices.Collect(maps.Values(c.ranges)), forbids)
}

// passesMeans reports whether the workload always had today's number of pods and containers, and whether its means are
// high enough to keep its requests and are like its present usage.
func (c *keepCandidate) passesMeans() bool {
	if len(c.means.Usage) != len(c.ranges) || !c.hadSameReplicas() {
		return false
	}
	var busiest float64
	for _, usage := range c.means.Usage {
		busiest = max(busiest, mean(usage))
	}
	for container, r := range c.ranges {
		usage := c.means.Usage[container]
		if len(usage) == 0 || margin*slices.Max(usage) >= r.High || !c.isLikePresent(container, usage[len(usage)-1]) {
			return false
		}
		mayBeTuned := 2*mean(usage) >= busiest
		if mayBeTuned && r.Low > 0 && leastTimeAbove(margin*r.Low, usage, r.High) < timeAboveLow {
			return false
		}
	}
	return true
}

// hadSameReplicas reports whether the workload had today's number of pods throughout. It allows for a few rollouts, in
// which the old and the new pods are counted together.
func (c *keepCandidate) hadSameReplicas() bool {
	const rollouts = 3
	now, counts := len(c.unfinishedPods()), c.means.Pods
	others := slicex.Filter(counts, func(count int) bool { return count != now })
	return slices.Min(counts) == now && slices.Max(counts) <= 2*now && len(others) <= rollouts
}

// isLikePresent reports whether the present usage of a container is so near its last mean that the history cannot be
// taken for that of other pods.
func (c *keepCandidate) isLikePresent(container string, lastMean float64) bool {
	const tolerance, podToleranceMillicores = 0.25, 20
	var present []float64
	for _, pod := range c.unfinishedPods() {
		present = append(present, float64(ptr.Deref(cpu.ContainerUsage(pod.ValidSample(), container), 0)))
	}
	return math.Abs(mean(present)-lastMean) <= tolerance*lastMean+podToleranceMillicores/float64(len(c.ranges))
}

// leastTimeAbove returns the least fraction of the time for which a usage was above a level, given its means over
// intervals of one length and given that it never exceeded peak.
func leastTimeAbove(level float64, means []float64, peak float64) float64 {
	if level >= peak {
		return 0
	}
	return mean(slicex.Map(means, func(m float64) float64 { return max(0, m-level) / (peak - level) }))
}

func mean(figures []float64) float64 {
	var sum float64
	for _, figure := range figures {
		sum += figure
	}
	return sum / float64(len(figures))
}

// passesPeaks reports whether the pods stayed within their ranges, unthrottled and with few enough starts.
func (c *keepCandidate) passesPeaks(peaks prometheus.Peaks, window time.Duration) bool {
	gone := peaks.Pods.Clone()
	for _, pod := range c.unfinishedPods() {
		if !peaks.Pods.Has(pod.Name) {
			return false
		}
		gone.Delete(pod.Name)
	}
	starts := float64(c.starts + len(gone))
	if starts > 0 && !c.allowsStarts() || starts > startsPerDay*window.Hours()/24 {
		return false
	}
	for container, r := range c.ranges {
		peak, known := peaks.Usage[container]
		// A figure that is not a number fails these comparisons.
		isWithin := margin*peak < r.High && peaks.Throttled[container] < throttledPercent
		if !known || !isWithin {
			return false
		}
	}
	return true
}

// kept returns the outcome of a workload that the screen has passed.
func (c *keepCandidate) kept(from, to time.Time) *outcome {
	pods := len(c.unfinishedPods())
	requested := float64(pods) * float64(ptr.Deref(cpu.Request(c.next), 0))
	v := c.emptyView()
	v.From, v.To = from, to
	v.Verdict, v.Screened, v.Short = report.Keep, true, new(false)
	v.Requested = &report.MeanRequests{Today: requested, Advised: requested}
	v.Answer = []string{"Keep today's settings: the request of " + c.ID().Title() +
		" covers its usage, and no smaller one would be advised."}
	return &outcome{Tuned: backtest.Tuned{View: v}}
}
