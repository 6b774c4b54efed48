package diagnose

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podCase is one pod with its figures and findings.
type podCase struct {
	*snapshot.Pod
	analysis *analysis
	view     report.Pod
	findings []*finding
	spike    *spike
	sampled  *snapshot.Sample
}

// Latest is what --sample measured, or else the metrics API's sample, which is always what the HPA reads.
func (c *podCase) Latest() *snapshot.Sample { return cmp.Or(c.sampled, c.Pod.Latest()) }

func (a *analysis) podCases(pods []*snapshot.Pod) []*podCase {
	cases := make([]*podCase, 0, len(pods))
	for _, pod := range pods {
		c := &podCase{Pod: pod, analysis: a}
		c.measure()
		c.check()
		if name := a.options.Container; name != "" {
			c.view.Containers = slices.DeleteFunc(c.view.Containers, func(k report.Container) bool { return k.Name != name })
			c.findings = slices.DeleteFunc(c.findings, func(f *finding) bool { return f.Container != "" && f.Container != name })
			if len(c.view.Containers) == 0 {
				continue
			}
		}
		for _, f := range c.findings {
			if !slices.Contains(c.view.Findings, f.ID) {
				c.view.Findings = append(c.view.Findings, f.ID)
			}
		}
		c.view.Severity = worst(c.findings)
		cases = append(cases, c)
	}
	return cases
}

// worstPodFirst orders by alarms, and then by use.
func worstPodFirst(x, y *podCase) int {
	alarm := func(c *podCase) int { return max(c.view.Severity.Rank(), report.Info.Rank()) }
	return cmp.Or(cmp.Compare(alarm(y), alarm(x)), cmp.Compare(valueOr(y.view.Usage, -1), valueOr(x.view.Usage, -1)), x.Compare(y.Key))
}

func (c *podCase) measure() {
	if c.analysis.Sampled {
		c.sampled = cpu.Sampled(c.Pod)
	}
	c.view = report.Pod{
		Namespace: c.Namespace, Name: c.Name, Node: c.Node, Phase: string(c.Phase),
		Template: c.Origin == snapshot.FromTemplate, SpecUnknown: c.Origin == snapshot.FromUsage,
		Workload:         workloadOf(c.Pod),
		Figures:          report.Figures{Usage: cpu.PodUsage(c.Latest()), Request: cpu.Request(&c.PodSpec), Limit: cpu.Limit(&c.PodSpec)},
		SchedulerRequest: cpu.SchedulerRequest(c.Pod),
	}
	v := &c.view
	v.RequestInForce = ifDifferent(cpu.RequestInForce(&c.PodSpec), v.Request)
	if level := c.PodLevel; level != nil {
		v.PodLevelRequest, v.PodLevelLimit = level.Request != nil, level.Limit != nil && v.Limit == level.Limit
	}
	if sample := c.Latest(); sample != nil {
		v.Timestamp, v.WindowSeconds = sample.Time, positive(float64(sample.Window))
	}
	v.Series = usageSeries(c.Usage)
	c.measureNode()
	c.measureContainers()
	c.divide(&v.Figures)
	c.measureHPATarget()
}

func workloadOf(pod *snapshot.Pod) *report.Object {
	if ref := pod.Workload(); ref != nil {
		return &report.Object{Kind: ref.Kind, Namespace: pod.Namespace, Name: ref.Name}
	}
	return nil
}

func (c *podCase) measureNode() {
	v := &c.view
	if node := c.analysis.Node(c.Node); node != nil {
		v.NodeCapacity, v.NodeAllocatable = node.Capacity, node.Allocatable
	}
	if cpus := c.analysis.options.NodeCPUs; v.NodeCapacity == nil && cpus > 0 {
		v.NodeCapacity, v.Basis = new(cpus*cpu.Core), v.Basis.With("nodeCapacityMillicores", report.Assumed)
	}
}

func (c *podCase) measureContainers() {
	v := &c.view
	add := func(container *snapshot.Container) {
		k := report.Container{Name: container.Name, Role: string(container.Role), Restarts: container.Restarts, Figures: report.Figures{
			Usage:          cpu.ContainerUsage(c.Latest(), container.Name),
			Request:        container.Request,
			RequestInForce: ifDifferent(cpu.InForce(container).Request, container.Request),
			Limit:          cpu.ContainerLimit(container),
			Throttling:     throttlingOf(container.Cgroup),
		}}
		k.Unenforced = k.Limit != nil && container.Cgroup != nil && k.Throttling == nil && container.Cgroup.QuotaMicros == nil
		c.divide(&k.Figures)
		v.Containers = append(v.Containers, k)
		v.Throttling = worseThrottling(v.Throttling, k.Throttling)
	}
	for _, container := range c.LongRunning() {
		add(container)
	}
	for i := range c.Containers {
		if c.Containers[i].Role == snapshot.Init {
			add(&c.Containers[i])
		}
	}
	// The pod's use includes what the spec does not list, such as a debug container.
	for _, usage := range valueOr(c.Latest(), snapshot.Sample{}).Containers {
		if c.Container(usage.Name) == nil && usage.Name != "" {
			add(&snapshot.Container{Name: usage.Name})
		}
	}
	if v.PodLevelLimit {
		v.Throttling = worseThrottling(v.Throttling, throttlingOf(c.Cgroup))
	}
}

func (c *podCase) divide(f *report.Figures) {
	f.PercentOf = report.PercentOf{
		Request:         cpu.Percent(f.Usage, f.Request),
		Limit:           cpu.Percent(f.Usage, f.Limit),
		Core:            cpu.Percent(f.Usage, new(int64(cpu.Core))),
		NodeCapacity:    cpu.Percent(f.Usage, c.view.NodeCapacity),
		NodeAllocatable: cpu.Percent(f.Usage, c.view.NodeAllocatable),
	}
}

// measureHPATarget sets each CPU target against what it is about. The pod's is the first for the
// whole pod, or else the first for a container.
func (c *podCase) measureHPATarget() {
	hpas, v := c.analysis.countedBy[c.Pod], &c.view
	if len(hpas) == 0 {
		return
	}
	v.HPA = &report.PodHPA{Name: hpas[0].Name}
	for i := range hpas[0].Metrics {
		metric := &hpas[0].Metrics[i]
		if !metric.IsCPU() {
			continue
		}
		figures := &report.Figures{Usage: v.Usage}
		if metric.Container != "" {
			k := c.container(metric.Container)
			if k == nil {
				continue
			}
			figures = &k.Figures
		}
		figures.HPATarget = c.analysis.targetMillicores(&c.PodSpec, metric)
		figures.PercentOf.HPATarget = cpu.Percent(figures.Usage, figures.HPATarget)
		if !v.HPA.ScalesOnCPU || v.HPA.Container != "" && metric.Container == "" {
			v.HPA = &report.PodHPA{Name: hpas[0].Name, Container: metric.Container, ScalesOnCPU: true}
			if metric.IsUtilization() {
				v.HPA.TargetUtilization = metric.Target.Utilization
			}
			v.HPATarget, v.PercentOf.HPATarget = figures.HPATarget, figures.PercentOf.HPATarget
		}
	}
}

// targetMillicores is the use of one pod at which a CPU metric is on target, or nil if that has no meaning.
func (a *analysis) targetMillicores(spec *snapshot.PodSpec, metric *snapshot.Metric) *float64 {
	if !metric.IsUtilization() {
		return positive(float64(valueOr(metric.Target.AverageMilli, 0)))
	}
	request, _ := a.settings.PodRequest(spec, metric)
	return positive(float64(valueOr(request, 0)) * float64(*metric.Target.Utilization) / 100)
}

func (c *podCase) container(name string) *report.Container {
	if i := slices.IndexFunc(c.view.Containers, func(k report.Container) bool { return k.Name == name }); i >= 0 {
		return &c.view.Containers[i]
	}
	return nil
}

func throttlingOf(cgroup *snapshot.Cgroup) *report.Throttling {
	span := cpu.Growth(cgroup)
	percent := span.ThrottledPercent()
	if percent == nil {
		return nil
	}
	return &report.Throttling{
		PercentOfPeriods:   *percent,
		Periods:            *span.Periods,
		ThrottledSeconds:   span.ThrottledSeconds,
		WindowSeconds:      positive(span.Window.Seconds()),
		SinceStart:         span.SinceStart,
		QuotaMilliseconds:  positive(float64(valueOr(cgroup.QuotaMicros, 0)) / 1000),
		PeriodMilliseconds: positive(float64(valueOr(cgroup.PeriodMicros, 0)) / 1000),
	}
}

func worseThrottling(x, y *report.Throttling) *report.Throttling {
	if x == nil || y != nil && y.PercentOfPeriods > x.PercentOfPeriods {
		return y
	}
	return x
}

func positive(value float64) *float64 {
	if value <= 0 {
		return nil
	}
	return &value
}

func ifDifferent(value, other *int64) *int64 {
	if value == nil || other != nil && *value == *other {
		return nil
	}
	return value
}
