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

// Compared is the one workload of a paste, with each percentage that the text gives of it.
type Compared struct {
	View report.Workload
	// Reading is its HPA's percentage of the request, or nil.
	Reading *int64
	// Request and Limit are of one pod, and nil if unknown. Mean is the use by the HPA's reading, or else the pods'.
	Request, Limit, Mean *float64
	// Sampled is the pods' own mean, or nil.
	Sampled *float64
	// Alert is the percentage of the limit at which one fires, and Process the busiest in top. Either may be nil.
	Alert   *float64
	Process *report.Process
	// Startup is set if the alert and the HPA's reading together point to a start-up spike.
	Startup *LikelyStartup
}

// RequestSource is empty for a request that the text gives.
func (w *Compared) RequestSource() report.Source { return w.View.Basis["requestMillicores"] }

// Near reports whether two figures may be the same use, read some seconds apart.
func Near(a, b float64) bool { return math.Abs(a-b) <= max(3, 0.15*max(a, b)) }

// compareFigures returns nil unless the paste is about one workload, and has figures of it from two places.
func compareFigures(s *survey, hpas []*measure.HPA, pods []*measure.Pod, listings []*Listing) *Compared {
	var h *measure.HPA
	if len(hpas) == 1 {
		h = hpas[0]
		pods = slicex.Filter(pods, func(p *measure.Pod) bool { return p.HPA == h })
	}
	stranger := func(p *measure.Pod) bool { return p.TopOwner() != pods[0].TopOwner() }
	if len(hpas) > 1 || slices.ContainsFunc(pods, stranger) || h == nil && len(pods) == 0 {
		return nil
	}
	w := &Compared{View: report.Workload{SpecUnknown: true}}
	w.addPods(pods)
	if h != nil {
		w.addHPA(h)
	}
	for _, a := range s.pasted.Alerts {
		if a.Rule == found.OfTheLimitAlert && a.Percent != nil {
			w.Alert, w.Limit = a.Percent, cmp.Or(w.Limit, asFloat(a.Limit))
		}
	}
	if len(listings) == 1 && len(listings[0].Processes) > 0 && listings[0].Processes[0].Usage != nil {
		// Beside only a pod, a process of another size is most likely not its own.
		if p := &listings[0].Processes[0]; w.Reading != nil || w.Sampled != nil && Near(float64(*p.Usage), *w.Sampled) {
			w.Process = p
		}
	}
	places := slicex.Filter([]bool{w.Reading != nil, w.Sampled != nil, w.Alert != nil, w.Process != nil}, func(has bool) bool {
		return has
	})
	if w.Mean = cmp.Or(w.Mean, w.Sampled); len(places) < 2 && (w.Reading == nil || w.Limit == nil) || w.Mean == nil {
		return nil
	}
	w.measure(s.Cluster.Machine(""))
	if likely := w.alertedStartup(); h != nil && likely != nil {
		likely.InRollout = s.rolledOut(h.Target)
		if likely.InRollout || h.CurrentKnown && likely.High > *w.Mean*float64(h.Current) {
			w.Startup = likely
		}
	}
	return w
}

func asFloat(amount *int64) *float64 { return measure.Positive(float64(ptr.Deref(amount, 0))) }

func (w *Compared) addPods(pods []*measure.Pod) {
	if len(pods) == 0 {
		return
	}
	v, first := &w.View, pods[0]
	owner := first.TopOwner()
	v.ObjectRef, v.HPA = owner.In(first.Namespace), first.View.HPA
	w.Request, w.Limit, v.SpecUnknown = asFloat(first.View.Request), asFloat(first.View.Limit), first.View.SpecUnknown
	var total float64
	for _, p := range pods {
		if p.View.Usage != nil {
			total, v.SampledReplicas = total+float64(*p.View.Usage), v.SampledReplicas+1
		}
	}
	if v.Replicas, v.RunningReplicas = v.SampledReplicas, v.SampledReplicas; v.SampledReplicas > 0 {
		w.Sampled = new(total / float64(v.SampledReplicas))
	}
}

func (w *Compared) addHPA(h *measure.HPA) {
	v, m := &w.View, h.PodMetric()
	v.ObjectRef = h.TargetID()
	if h.CurrentKnown {
		v.Replicas = int(h.Current)
	}
	if h.Spec != nil {
		w.Limit = cmp.Or(w.Limit, asFloat(cpu.Limit(h.Spec)))
	}
	if m == nil || !m.Metric.IsCPU() || m.Metric.Container != "" {
		v.HPA = nil
		return
	}
	metric := h.MetricView(m)
	v.HPA = &report.PodHPA{Name: h.Name, TargetUtilization: metric.TargetUtilization, ScalesOnCPU: true}
	v.HPATarget, w.Request = metric.Target, cmp.Or(metric.Request, w.Request)
	if source := metric.Basis["requestMillicores"]; source != "" {
		v.Basis = v.Basis.With("requestMillicores", source)
	}
	if w.Reading = m.Metric.Reported.Utilization; w.Reading == nil {
		return
	}
	if average := m.Metric.Reported.AverageMilli; average != nil {
		w.Mean = new(float64(*average))
		v.Basis = v.Basis.With("usageMillicores", report.Reported)
	} else if w.Request != nil && (w.Sampled == nil || !w.Agrees()) {
		w.Mean = new(math.Ceil(*w.Request * float64(*w.Reading) / 100))
		v.Basis = v.Basis.With("usageMillicores", report.Inferred)
	}
}

// Agrees reports whether the pods' own use gives the HPA's reading. Both must be known.
func (w *Compared) Agrees() bool {
	if w.Request == nil {
		return Near(*w.Sampled, *w.Mean)
	}
	return Near(100**w.Sampled / *w.Request, float64(*w.Reading))
}

// Alerted is the use at which the alert fires, or nil.
func (w *Compared) Alerted() *float64 {
	if w.Alert == nil || w.Limit == nil {
		return nil
	}
	return new(*w.Limit * *w.Alert / 100)
}

// alertedStartup is nil unless the alert is far above the mean. A limit is at least the request.
func (w *Compared) alertedStartup() *LikelyStartup {
	limit := cmp.Or(w.Limit, w.Request)
	if w.Alert == nil || limit == nil || !measure.IsSpike(*limit**w.Alert/100, *w.Mean, measure.SpikeMargin) {
		return nil
	}
	return &LikelyStartup{Sign: AlertAboveMean, High: *limit * *w.Alert / 100, Steady: *w.Mean}
}

func (w *Compared) measure(machine measure.Machine) {
	whole := func(amount *float64) *int64 {
		if amount == nil {
			return nil
		}
		return new(int64(math.Round(min(*amount, snapshot.MaxFigure))))
	}
	v := &w.View
	figures := func(use *float64) report.Figures {
		f := report.Figures{Usage: whole(use), Request: whole(w.Request), Limit: whole(w.Limit), HPATarget: v.HPATarget}
		f.PercentOf = machine.PercentOf(f)
		f.PercentOf.HPATarget = cpu.Percent(f.Usage, f.HPATarget)
		return f
	}
	v.Figures = figures(w.Mean)
	if w.Reading != nil && w.RequestSource() == report.Inferred { // so that the view has the figure that was pasted
		v.PercentOf.Request = new(float64(*w.Reading))
	}
	var alerted report.PercentOf
	if use := w.Alerted(); use != nil {
		v.Alert = new(figures(use))
		alerted = v.Alert.PercentOf
	}
	sizes := report.Sizes{
		HPATarget: v.HPATarget, Request: w.Request, Limit: w.Limit, NodeCapacity: asFloat(machine.Capacity),
	}
	for _, d := range report.Denominators {
		// An unknown request or limit keeps its row, since the text may simply lack it.
		if size := d.Size(sizes); size != nil || d.Of == report.OfRequest || d.Of == report.OfLimit {
			v.Against = append(v.Against, report.Ratio{
				Of: d.Of, Millicores: size, Pods: v.Replicas,
				MeanPercent: *d.Percent(&v.PercentOf), AlertPercent: *d.Percent(&alerted),
			})
		}
	}
}
