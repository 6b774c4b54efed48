package explain

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// comparison holds each percentage that a paste gives for its only workload, so that the answer can relate them.
type comparison struct {
	view report.Workload
	// hpaPercent is the HPA's reading as a percentage of the request, or nil.
	hpaPercent *int64
	// request and limit are the settings of one pod in millicores, or nil if they are unknown.
	request, limit *float64
	// mean is the usage of one pod according to the HPA's reading, or else sampledMean.
	mean *float64
	// sampledMean is the mean of the pods' own usage, as kubectl top shows it, or nil.
	sampledMean *float64
	// alertPercent is the percentage of the limit at which an alert fires, or nil.
	alertPercent *float64
	// process is the busiest process in the paste's only listing, or nil.
	process *report.Process
	// startup is set if the alert and the HPA's reading together point to a start-up spike.
	startup *likelyStartup
}

// requestSource returns how the request was calculated, or "" if the text gives the request.
func (c *comparison) requestSource() report.Source { return c.view.Basis["requestMillicores"] }

// Two figures are close if they differ by at most closeDifference, or by at most closeFraction of the larger figure.
const (
	closeDifference = 3
	closeFraction   = 0.15
)

// areClose reports whether two figures may be the same usage, read some seconds apart.
func areClose(a, b float64) bool {
	return math.Abs(a-b) <= max(closeDifference, closeFraction*max(a, b))
}

// compareFigures returns the comparison for a paste about one workload, or nil. It needs figures from two sources, or
// else an HPA's reading and a limit.
func compareFigures(s *survey, hpas []*measure.HPA, pods []*measure.Pod, listings []*listing) *comparison {
	var h *measure.HPA
	if len(hpas) == 1 {
		h = hpas[0]
		pods = slicex.Filter(pods, func(p *measure.Pod) bool { return p.HPA == h })
	}
	ofOtherWorkload := func(p *measure.Pod) bool { return p.TopOwner() != pods[0].TopOwner() }
	if len(hpas) > 1 || slices.ContainsFunc(pods, ofOtherWorkload) || h == nil && len(pods) == 0 {
		return nil
	}
	c := &comparison{view: report.Workload{SpecUnknown: true}}
	c.addPods(pods)
	if h != nil {
		c.addHPA(h)
	}
	for _, a := range s.pasted.Alerts {
		if a.Rule == found.OfTheLimitAlert && a.Percent != nil {
			c.alertPercent = a.Percent
			c.limit = cmp.Or(c.limit, positiveFloat(a.Limit))
		}
	}
	if len(listings) == 1 && len(listings[0].processes) > 0 && listings[0].processes[0].Usage != nil {
		// Without an HPA's reading, a process whose usage differs from the pods' is probably not in one of those pods.
		p := &listings[0].processes[0]
		if c.hpaPercent != nil || c.sampledMean != nil && areClose(float64(*p.Usage), *c.sampledMean) {
			c.process = p
		}
	}
	c.mean = cmp.Or(c.mean, c.sampledMean)
	hasReadingAndLimit := c.hpaPercent != nil && c.limit != nil
	if c.mean == nil || c.countSources() < 2 && !hasReadingAndLimit {
		return nil
	}
	c.fillView(s.Cluster.Machine(""))
	if likely := c.startupFromAlert(); h != nil && likely != nil {
		likely.inRollout = s.rolledOut(h.Target)
		// If the alert is above what all pods use together, the HPA cannot have counted that usage.
		aboveTotal := h.CurrentKnown && likely.high > *c.mean*float64(h.Current)
		if likely.inRollout || aboveTotal {
			c.startup = likely
		}
	}
	return c
}

// countSources returns how many of these the text has: an HPA's reading, pod samples, an alert and a process.
func (c *comparison) countSources() (count int) {
	for _, has := range []bool{c.hpaPercent != nil, c.sampledMean != nil, c.alertPercent != nil, c.process != nil} {
		if has {
			count++
		}
	}
	return count
}

// positiveFloat converts an amount to a float. It returns nil unless the amount is above zero.
func positiveFloat(amount *int64) *float64 { return measure.Positive(float64(ptr.Deref(amount, 0))) }

func (c *comparison) addPods(pods []*measure.Pod) {
	if len(pods) == 0 {
		return
	}
	v, first := &c.view, pods[0]
	owner := first.TopOwner()
	v.ObjectRef = owner.In(first.Namespace)
	v.HPA = first.View.HPA
	v.SpecUnknown = first.View.SpecUnknown
	c.request, c.limit = positiveFloat(first.View.Request), positiveFloat(first.View.Limit)
	var total float64
	for _, p := range pods {
		if p.View.Usage != nil {
			total += float64(*p.View.Usage)
			v.SampledReplicas++
		}
	}
	v.Replicas, v.RunningReplicas = v.SampledReplicas, v.SampledReplicas
	if v.SampledReplicas > 0 {
		c.sampledMean = new(total / float64(v.SampledReplicas))
	}
}

func (c *comparison) addHPA(h *measure.HPA) {
	v, m := &c.view, h.PodMetric()
	v.ObjectRef = h.TargetID()
	if h.CurrentKnown {
		v.Replicas = int(h.Current)
	}
	if h.Spec != nil {
		c.limit = cmp.Or(c.limit, positiveFloat(cpu.Limit(h.Spec)))
	}
	if m == nil || !m.Metric.IsCPU() || m.Metric.Container != "" {
		v.HPA = nil
		return
	}
	metric := h.MetricView(m)
	v.HPA = &report.PodHPA{Name: h.Name, TargetUtilization: metric.TargetUtilization, ScalesOnCPU: true}
	v.HPATarget = metric.Target
	c.request = cmp.Or(metric.Request, c.request)
	if source := metric.Basis["requestMillicores"]; source != "" {
		v.Basis = v.Basis.With("requestMillicores", source)
	}
	c.hpaPercent = m.Metric.Reported.Utilization
	if c.hpaPercent == nil {
		return
	}
	if average := m.Metric.Reported.AverageMilli; average != nil {
		c.mean = new(float64(*average))
		v.Basis = v.Basis.With("usageMillicores", report.Reported)
	} else if c.request != nil && (c.sampledMean == nil || !c.samplesAgree()) {
		c.mean = new(math.Ceil(*c.request * float64(*c.hpaPercent) / 100))
		v.Basis = v.Basis.With("usageMillicores", report.Inferred)
	}
}

// samplesAgree reports whether the pods' own usage matches the HPA's reading. Both must be known.
func (c *comparison) samplesAgree() bool {
	if c.request == nil {
		return areClose(*c.sampledMean, *c.mean)
	}
	return areClose(*c.sampledMean*100 / *c.request, float64(*c.hpaPercent))
}

// alertUsage returns the usage in millicores at which the alert fires, or nil.
func (c *comparison) alertUsage() *float64 {
	if c.alertPercent == nil || c.limit == nil {
		return nil
	}
	return new(*c.limit * *c.alertPercent / 100)
}

// startupFromAlert returns a likely start-up if the alert fires far above the mean usage, or else nil. If the limit is
// unknown it uses the request, since a limit is at least the request.
func (c *comparison) startupFromAlert() *likelyStartup {
	limit := cmp.Or(c.limit, c.request)
	if c.alertPercent == nil || limit == nil {
		return nil
	}
	high := *limit * *c.alertPercent / 100
	if !measure.IsSpike(high, *c.mean, measure.MaxSpikeMargin) {
		return nil
	}
	return &likelyStartup{sign: alertAboveMean, high: high, steady: *c.mean}
}

// fillView sets the figures of the view: the mean usage and the alert, each against every denominator.
func (c *comparison) fillView(machine measure.Machine) {
	rounded := func(amount *float64) *int64 {
		if amount == nil {
			return nil
		}
		return new(int64(math.Round(min(*amount, snapshot.MaxFigure))))
	}
	v := &c.view
	figures := func(usage *float64) report.Figures {
		f := report.Figures{
			Usage: rounded(usage), Request: rounded(c.request), Limit: rounded(c.limit), HPATarget: v.HPATarget,
		}
		f.PercentOf = machine.PercentOf(f)
		f.PercentOf.HPATarget = cpu.Percent(f.Usage, f.HPATarget)
		return f
	}
	v.Figures = figures(c.mean)
	if c.hpaPercent != nil && c.requestSource() == report.Inferred {
		// An inferred request is approximate, so the view shows the pasted percentage and does not recompute it.
		v.PercentOf.Request = new(float64(*c.hpaPercent))
	}
	var alertPercentOf report.PercentOf
	if usage := c.alertUsage(); usage != nil {
		v.Alert = new(figures(usage))
		alertPercentOf = v.Alert.PercentOf
	}
	sizes := report.Sizes{
		HPATarget: v.HPATarget, Request: c.request, Limit: c.limit, NodeCapacity: positiveFloat(machine.Capacity),
	}
	for _, d := range report.Denominators {
		// An unknown request or limit keeps its row, since the text may simply lack it.
		if size := d.Size(sizes); size != nil || d.Of == report.OfRequest || d.Of == report.OfLimit {
			v.Against = append(v.Against, report.Ratio{
				Of: d.Of, Millicores: size, Pods: v.Replicas,
				MeanPercent: *d.Percent(&v.PercentOf), AlertPercent: *d.Percent(&alertPercentOf),
			})
		}
	}
}
