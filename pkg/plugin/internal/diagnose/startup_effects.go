package diagnose

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (c *podCase) explainSpike(f *finding, s *spike) *finding {
	var hpa *replay
	counted := spikeUnknownToHPA
	if hpas := c.analysis.countedBy[c.Pod]; len(hpas) > 0 {
		hpa = c.analysis.replay(hpas[0])
		counted = c.hpaCounts(hpa, s)
	}
	return c.analysis.explainSpike(f, s, c.Namespace, c.Workload(), hpa, counted)
}

// spikeCounted is what an HPA made of a spike.
type spikeCounted int

const (
	spikeUnknownToHPA spikeCounted = iota
	spikeCountedByHPA
	spikeSetAside
	spikeNotCountedYet
)

func (c *podCase) hpaCounts(hpa *replay, s *spike) spikeCounted {
	if metric := hpa.podMetric(); metric == nil || !metric.Metric.IsCPU() || metric.Metric.Container != "" && metric.Metric.Container != s.container {
		return spikeUnknownToHPA
	}
	readyAfter := valueOr(c.Ready, snapshot.Condition{}).Changed.Sub(s.started)
	switch {
	case !c.Ready.IsTrue() && !s.restarted:
		return spikeSetAside
	case s.ongoing:
		if slices.ContainsFunc(hpa.podMetric().Members, func(m autoscale.Member) bool { return m.Pod == c.Pod && m.Class != autoscale.Ready }) {
			return spikeNotCountedYet
		}
		return spikeCountedByHPA
	case s.restarted && s.started.Sub(c.StartedAt) > hpa.Settings.CPUInit, readyAfter < promptlyReadyAfter, readyAfter < s.lasted/2:
		return spikeCountedByHPA
	case s.lasted > 0 && readyAfter >= s.lasted:
		return spikeSetAside
	}
	return spikeUnknownToHPA
}

// explainSpike adds the cause, the limit's part and the HPA's. A spike that is over is a warning only if it did harm.
func (a *analysis) explainSpike(f *finding, s *spike, namespace string, workload *snapshot.Ref, hpa *replay, counted spikeCounted) *finding {
	var limit, byHPA, alert string
	switch {
	case s.stretched && s.ongoing:
		limit = "Its " + cpu.Format(*s.limit) + " limit stretches the start-up."
	case s.stretched:
		limit = "Its " + cpu.Format(*s.limit) + " limit stretched that to " + words.Duration(s.lasted) + " or more."
	case s.limit != nil:
		limit = "Its " + cpu.Format(*s.limit) + " limit hardly held it back."
	}
	switch counted {
	case spikeCountedByHPA:
		byHPA = "The HPA " + words.Pick(boolCount(s.ongoing), "counts", "counted") + " it as load, because the pod was Ready before it was over."
	case spikeSetAside:
		byHPA = "The HPA set the spike aside, because the pod was not Ready yet."
	case spikeNotCountedYet:
		byHPA = "The HPA does not count it yet, but will with the first whole sample since the pod became Ready."
	default:
		if hpa != nil {
			byHPA = "Whether the HPA counted it cannot be told."
		}
	}
	if s.stretched && hpa != nil {
		alert = "An alert on the limit sees each new pod alone; the HPA averages the Ready pods against their request, and so can stay calm."
	}
	if s.stretched || counted == spikeCountedByHPA {
		f.Severity = report.Warning
	}
	f.Summary = words.Sentences(f.Summary, a.trigger(s, namespace, workload, hpa), limit, byHPA, alert)
	if counted == spikeCountedByHPA || counted == spikeNotCountedYet {
		f.fixes = hpa.outwaitSpike(s)
		f.advise("Give it a startupProbe or readinessProbe that passes only when the start-up is over, so that the HPA sets it aside.")
	}
	return f.advise("Have the alert wait longer than the start-up, or raise the limit to shorten it.")
}

func boolCount(b bool) int {
	if b {
		return 1
	}
	return 0
}
