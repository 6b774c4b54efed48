package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/command"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// requestOverUse leaves a new request a margin above one sample.
	requestOverUse = 1.25
	// requestOverTarget puts the reading a little below the target.
	requestOverTarget = 1.15
	// sinceContainerMetrics is the first Kubernetes 1.N that takes a ContainerResource metric by default.
	sinceContainerMetrics = 27
)

// fixedBy gives the finding replayed advice, which takes the place of its first general advice.
func (f *finding) fixedBy(fixes func() (whatif.Scene, []fix)) *finding {
	f.fixes, f.replaced = fixes, 1
	return f
}

// raiseLimit sizes the limit for the bursts. Throttling in a share p of periods means that a burst takes about 1/(1-p) of them.
func (c *podCase) raiseLimit(part limited) func() (whatif.Scene, []fix) {
	return func() (whatif.Scene, []fix) {
		container := c.Container(part.container)
		if container == nil {
			return whatif.Scene{}, nil
		}
		factor := 2.0
		if t := part.Throttling; t != nil && t.PercentOfPeriods >= throttledWarningPercent {
			factor = min(2.5/max(1-t.PercentOfPeriods/100, 0.01), 6)
		}
		raised := whatif.Resources{Container: container.Name, Limit: new(roundUp(factor * float64(*part.Limit)))}
		caveat := "A throttled container's true demand is unknown, so look again afterwards."
		// A request that the template leaves out follows the limit.
		if valueOr(container.Request, 0) == *part.Limit {
			raised.Request, caveat = container.Request, caveat+" A Guaranteed pod becomes Burstable."
		}
		removed := raised
		removed.Limit = new(int64(0))
		fixes := []fix{
			{text: fmt.Sprintf("Raise the limit of %s to %s.", container.Name, cpu.Format(*raised.Limit)), change: whatif.Change{Resources: raised}, caveat: caveat},
			{text: "Remove the limit; the request still guarantees its share. A LimitRange or a ResourceQuota may not allow that.", change: whatif.Change{Resources: removed}},
		}
		if container.LimitDefaulted {
			fixes = fixes[:1] // it would only come back
		}
		return c.analysis.sceneOfPod(c.Pod), fixes
	}
}

// addRequests goes by the busiest pod, and gives up without a sample.
func addRequests(scene whatif.Scene, containers []string) (whatif.Scene, []fix) {
	var changes []whatif.Resources
	var settings []string
	for _, name := range containers {
		var highest *int64
		for _, pod := range scene.Own {
			if use := cpu.ContainerUsage(pod.Latest(), name); use != nil && *use >= valueOr(highest, 0) {
				highest = use
			}
		}
		spec, w := scene.Spec(), scene.Workload
		if highest == nil || spec == nil || spec.Container(name) == nil {
			return scene, nil
		}
		if w != nil && w.Template != nil && valueOr(valueOr(w.Template.Container(name), snapshot.Container{}).Request, 0) > 0 {
			return scene, nil // it is on its way, or another's pod lacks it
		}
		request := min(roundUp(requestOverUse*float64(*highest)), valueOr(cpu.ContainerLimit(spec.Container(name)), math.MaxInt64))
		changes, settings = append(changes, whatif.Resources{Container: name, Request: &request}), append(settings, name+" a request of "+cpu.Format(request))
	}
	if len(changes) == 0 {
		return scene, nil
	}
	return scene, []fix{{text: "Give " + words.List(settings) + ", a little above the present use.", change: whatif.Change{Resources: changes[0], More: changes[1:]}}}
}

// addMissingM mends the request and the limit together, because a limit below the request is refused.
func (c *podCase) addMissingM(name string, r snapshot.Resources, slipped func(*int64) bool) func() (whatif.Scene, []fix) {
	return func() (whatif.Scene, []fix) {
		change := whatif.Resources{Container: name}
		var settings []string
		if slipped(r.Request) {
			change.Request = new(*r.Request / cpu.Core)
			settings = append(settings, "the request as "+cpu.Format(*change.Request))
		}
		if slipped(r.Limit) {
			change.Limit = new(*r.Limit / cpu.Core)
			settings = append(settings, "the limit as "+cpu.Format(*change.Limit))
		}
		return c.analysis.sceneOfPod(c.Pod), []fix{{text: "Write " + words.List(settings) + ".", change: whatif.Change{Resources: change}}}
	}
}

func (r *replay) replaceMetric(old *snapshot.Metric, with snapshot.Metric, text string) fix {
	index := 0
	for i := range r.HPA.Metrics {
		if &r.HPA.Metrics[i] == old {
			index = i
		}
	}
	if with.Container != old.Container {
		with.Reported = snapshot.MetricValue{}
	}
	return fix{
		text:    text,
		change:  whatif.Change{HPA: func(hpa *snapshot.HPA) { hpa.Metrics[index] = with }},
		editHPA: func(k command.Kubectl) string { return k.ReplaceCPUMetric(r.HPA, index, with) },
	}
}

func (r *replay) scaleOnContainer(metric *snapshot.Metric, container string) func() (whatif.Scene, []fix) {
	return func() (whatif.Scene, []fix) {
		if r.Settings.Minor < sinceContainerMetrics {
			return r.scene(), nil
		}
		with := *metric
		with.Type, with.Container = snapshot.ContainerResourceMetric, container
		return r.scene(), []fix{r.replaceMetric(metric, with, "Scale on container "+container+" alone, with a ContainerResource metric.")}
	}
}

// lowerTarget lets the HPA act before the pods are near their limit.
func (r *replay) lowerTarget(metric *snapshot.Metric, target float64, limit int64) func() (whatif.Scene, []fix) {
	return func() (whatif.Scene, []fix) {
		factor, with := float64(limit)*nearLimitPercent/100/(1+r.tolerance().Up)/target, *metric
		var reading int64
		if metric.IsUtilization() {
			reading = max(1, int64(float64(*metric.Target.Utilization)*factor)/5*5)
			with.Target = snapshot.MetricValue{Utilization: &reading}
		} else {
			reading = max(1, int64(target*factor))
			with.Target = snapshot.MetricValue{AverageMilli: &reading}
		}
		return r.scene(), []fix{r.replaceMetric(metric, with, "Lower the target to "+formatReading(metric, reading)+", which the pods reach before their limit.")}
	}
}

// unpin prefers more replicas, which restarts nothing, unless the request is plainly too small.
func (r *replay) unpin() (whatif.Scene, []fix) {
	m, wanted := r.decision.Deciding, r.proposal().Replicas
	if m.Metric.Name == snapshot.Memory {
		return r.scene(), nil // more replicas seldom lower it
	}
	fixes := []fix{{
		text:    fmt.Sprintf("Raise maxReplicas to %d.", wanted),
		change:  whatif.Change{HPA: func(hpa *snapshot.HPA) { hpa.Max = wanted }},
		editHPA: func(k command.Kubectl) string { return k.SetMaxReplicas(r.HPA, wanted) },
	}}
	busiest, _ := busiestContainer(m)
	spec, first := r.typicalSpec(), m.Proposal.First
	if !m.Metric.IsCPU() || !m.Metric.IsUtilization() || spec == nil || spec.PodLevel != nil || len(r.foreign) > 0 {
		return r.scene(), fixes
	}
	container := spec.Container(cmp.Or(m.Metric.Container, busiest.name))
	if container == nil || container.Request == nil || m.FromStatus {
		return r.scene(), fixes
	}
	// Pods that the HPA sets aside for now have their share of the load too.
	total := float64(first.Usage) / float64(first.Pods) * float64(max(first.Pods, int(r.Current)))
	needed := requestOverTarget * total * 100 / float64(m.Tally.Target) / float64(r.HPA.Max)
	request := roundUp(needed - float64(first.Request)/float64(first.Pods) + float64(*container.Request))
	if request <= *container.Request || request > valueOr(cpu.ContainerLimit(container), math.MaxInt64) {
		return r.scene(), fixes
	}
	fixes = append(fixes, fix{
		text:   fmt.Sprintf("Raise the request of %s from %s to %s, which fits what it uses.", container.Name, cpu.Format(*container.Request), cpu.Format(request)),
		change: whatif.Change{Resources: whatif.Resources{Container: container.Name, Request: &request}},
	})
	if first.Reading >= 200 {
		slices.Reverse(fixes)
	}
	return r.scene(), fixes
}

// outwaitSpike allows for the spike and for the samples that still hold it.
func (r *replay) outwaitSpike(s *spike) func() (whatif.Scene, []fix) {
	return func() (whatif.Scene, []fix) {
		window := snapshot.Seconds(60 * math.Ceil(max(s.lasted.Minutes()+1, 2)))
		if up, _ := r.Settings.RulesFor(r.HPA); up.Window >= window.Duration() {
			return r.scene(), nil
		}
		return r.scene(), []fix{{
			text: "Have the HPA wait " + words.Duration(window.Duration()) + " before it grows. The lasting fix is a startupProbe that covers the start-up.",
			change: whatif.Change{HPA: func(hpa *snapshot.HPA) {
				hpa.Behavior = new(valueOr(hpa.Behavior, snapshot.Behavior{}))
				hpa.Behavior.Up.Window = &window
			}},
			editHPA: func(k command.Kubectl) string { return k.SetScaleUpWindow(r.HPA, window) },
			caveat:  "A shorter spike no longer adds replicas, and real load waits as long for them.",
		}}
	}
}
