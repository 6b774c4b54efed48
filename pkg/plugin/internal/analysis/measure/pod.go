package measure

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Pod is one pod with its figures.
type Pod struct {
	*snapshot.Pod
	View report.Pod
	// Now is the time of the snapshot.
	Now time.Time
	// Focus, unless empty, is the one container that the user asked about.
	Focus string
	// Sampled is the usage that the --sample flag measured from the counters, or nil.
	Sampled *snapshot.Sample
	// NodeUsage is the usage of the pod's whole node, or nil.
	NodeUsage *int64
	// Load breaks down the usage of the pod's node. It is nil unless the node is full or the pod waits for a CPU.
	Load *NodeLoad
	// KubeletReadPending is true while the pod's kubelet is still being read. It has nothing to do with the pod's
	// phase.
	KubeletReadPending bool
	// Peers are the pods of the same workload. The field is nil for a bare or static pod.
	Peers *Peers
	// HPA is the first of SelectingHPAs, which are the HPAs that select the pod. It is nil if there are none.
	HPA           *HPA
	SelectingHPAs []*HPA
	// Startup is the start-up spike that the pod's present usage or its counters show, or nil.
	Startup *Startup
	// Events are the recent events about the pod's probes.
	Events []snapshot.Event
	// Template is the pod template of the pod's workload, or nil.
	Template  *snapshot.Template
	VPAs      VPAs
	OnWindows bool
	// ThrottledUnderOldLimit names the containers whose throttling is left out, because their counters began under a
	// different limit. An empty name stands for the pod-level limit.
	ThrottledUnderOldLimit []string
	// NodeAutoscaling is set if the pod is unschedulable and a node autoscaler has reported on it.
	NodeAutoscaling *NodeAutoscaling

	// pastStartup is the pod's last start-up spike in a timeline, or nil.
	pastStartup *Startup
	// podLevelThrottling is the throttling by a pod-level limit, or nil.
	podLevelThrottling *report.Throttling
}

// History gives access to the pods' earlier usage. Package timeline implements it.
type History interface {
	// LastStartup returns the pod's newest start-up spike, or nil.
	LastStartup(*snapshot.Pod) *Startup
	// HasUsualUsage reports whether the pod uses about as much as the pods before it did.
	HasUsualUsage(*snapshot.Pod) bool
}

// Pods measures the pods. If focus names a container, it leaves out the pods that lack that container. The history may
// be nil.
func (c *Cluster) Pods(pods []*snapshot.Pod, focus string, history History) []*Pod {
	measured := make([]*Pod, 0, len(pods))
	for _, pod := range pods {
		p := c.Pod(pod)
		p.Focus = focus
		if history != nil {
			p.addHistory(history)
		}
		if focus == "" || p.ContainerView(focus) != nil {
			measured = append(measured, p)
		}
	}
	return measured
}

func (p *Pod) addHistory(history History) {
	p.pastStartup = history.LastStartup(p.Pod)
	if s := p.Startup; s != nil && s.Ongoing && s.PeerUsage == nil && history.HasUsualUsage(p.Pod) {
		p.Startup = nil // The pods before this one used as much, so the usage is ordinary load.
	}
}

// Pod measures one pod, without a focus and without history.
func (c *Cluster) Pod(pod *snapshot.Pod) *Pod {
	p := &Pod{Pod: pod, Now: c.Facts.CapturedAt, Peers: c.Peers(pod), HPA: c.FirstSelectingHPA(pod)}
	if c.Facts.Sampled {
		p.Sampled = cpu.SampleFromCounters(pod)
	}
	p.NodeUsage = c.nodeUsage(pod.Node)
	p.KubeletReadPending = c.Facts.Pending
	p.SelectingHPAs = c.selectingHPAsOf(pod)
	p.Events = c.probeEvents(pod)
	if templateOwner := c.TemplateOwnerOf(pod); templateOwner != nil {
		p.Template = templateOwner.Template
	}
	p.VPAs = c.vpasOf(pod.Namespace, pod.TopOwner(), pod)
	node := c.Facts.Node(pod.Node)
	p.OnWindows = pod.Windows || node != nil && node.Labels["kubernetes.io/os"] == "windows"
	machine := c.Machine(pod.Node)
	p.measurePodTotals(machine)
	p.measureContainers(machine, c.Facts.EventsOf(pod.ID()))
	p.measureHPATarget()
	full := ptr.Deref(cpu.Percent(p.NodeUsage, machine.Capacity), 0) >= FullNodePercent
	if !pod.Finished() && (full || Waits(p.View.Waiting)) {
		p.Load = c.nodeLoad(pod.Node)
	}
	p.addReportedThrottling()
	p.NodeAutoscaling = c.nodeAutoscaling(pod)
	if request := p.View.SchedulerRequest; request != nil && pod.LacksCPU() && !pod.Finished() {
		p.View.BestNode = c.bestNode(pod, *request)
	}
	p.Startup = c.startup(p)
	return p
}

// TemplateOwnerOf returns the workload in which the pod's template is written, or nil.
func (c *Cluster) TemplateOwnerOf(pod *snapshot.Pod) *snapshot.Workload {
	ref := pod.Workload()
	if ref == nil {
		return nil
	}
	w := c.Facts.Workload(ref.In(pod.Namespace))
	if cron := pod.CronJob(); w == nil && cron != nil {
		w = c.Facts.Workload(cron.In(pod.Namespace))
	}
	return c.Facts.TemplateOwner(w)
}

// Latest returns what --sample measured, or else the metrics API's sample. The HPA always reads the latter.
func (p *Pod) Latest() *snapshot.Sample { return cmp.Or(p.Sampled, p.ValidSample()) }

// Focused returns the figures of the container in focus or, without a focus, of the whole pod.
func (p *Pod) Focused() report.Figures {
	if k := p.ContainerView(p.Focus); k != nil {
		return k.Figures
	}
	return p.View.Figures
}

// InFocus reports whether the user asked about the container. An empty name stands for the whole pod, which is always
// in focus.
func (p *Pod) InFocus(container string) bool {
	return p.Focus == "" || container == "" || container == p.Focus
}

// ContainerView returns the figures of the named container, or nil.
func (p *Pod) ContainerView(name string) *report.Container {
	for i := range p.View.Containers {
		if p.View.Containers[i].Name == name {
			return &p.View.Containers[i]
		}
	}
	return nil
}

func (p *Pod) measurePodTotals(machine Machine) {
	p.View = report.Pod{
		Namespace:   p.Namespace,
		Name:        p.Name,
		Node:        p.Node,
		Phase:       string(p.Phase),
		Template:    p.From == snapshot.FromTemplate,
		SpecUnknown: p.From == snapshot.FromUsage,
		Workload:    WorkloadOf(p.Pod),
		Figures: report.Figures{
			Usage:   cpu.PodUsage(p.Latest()),
			Request: cpu.Request(&p.PodSpec),
			Limit:   cpu.Limit(&p.PodSpec),
		},
		SchedulerRequest: cpu.SchedulerRequest(p.Pod),
		NodeCapacity:     machine.Capacity,
		NodeAllocatable:  machine.Allocatable,
		Series:           usageSeries(p.Usage),
	}
	v := &p.View
	v.PercentOf = machine.PercentOf(v.Figures)
	v.RequestInForce = IfDifferent(cpu.RequestInForce(&p.PodSpec), v.Request)
	if level := p.PodLevel; level != nil {
		v.PodLevelRequest = level.Request != nil
		v.PodLevelLimit = v.Limit != nil && v.Limit == cpu.PodLevelInForce(&p.PodSpec).Limit
	}
	if sample := p.Latest(); sample != nil {
		v.Timestamp, v.WindowSeconds = sample.Time, Positive(float64(sample.Window))
	}
	if machine.Assumed {
		v.Basis = v.Basis.With("nodeCapacityMillicores", report.Assumed)
	}
}

func (p *Pod) measureContainers(machine Machine, events []snapshot.Event) {
	containers := p.AllContainers()
	// The pod's usage includes containers that the spec does not list, such as a debug container.
	for _, usage := range ptr.Deref(p.Latest(), snapshot.Sample{}).Containers {
		if p.Container(usage.Name) == nil && usage.Name != "" {
			containers = append(containers, &snapshot.Container{Name: usage.Name})
		}
	}
	v := &p.View
	v.Containers = slices.Grow(v.Containers, len(containers))
	for _, container := range containers {
		k := containerFigures(container, p.Latest(), machine)
		p.measureCgroup(&k, container, events)
		v.Containers = append(v.Containers, k)
		v.Throttling = worseThrottling(v.Throttling, k.Throttling)
		v.Waiting = worseWaiting(v.Waiting, k.Waiting)
	}
	if v.PodLevelLimit {
		p.podLevelThrottling = p.underPresentLimit(cgroupOf(p.Pod, nil, p.Now).throttling(true), nil, events)
		v.Throttling = worseThrottling(v.Throttling, p.podLevelThrottling)
	}
}

// measureCgroup adds what the kernel reports about a container: whether its limit is enforced, how much it is
// throttled, and how long it waits for a CPU.
func (p *Pod) measureCgroup(k *report.Container, c *snapshot.Container, events []snapshot.Event) {
	k.Waiting = waitingOf(p.Pod, c, p.Now)
	if p.Sandboxed() {
		if c == p.Busiest() { // The sandbox's throttling goes to the container whose limit should be raised.
			k.Throttling = cgroupOf(p.Pod, nil, p.Now).throttling(p.View.Limit != nil)
		}
		return
	}
	g := cgroupOf(p.Pod, c, p.Now)
	k.Unenforced = k.Limit != nil && (g.lacksQuota() || g.counters == nil && FarAboveLimit(k.Figures))
	if !k.Unenforced {
		k.Throttling = p.underPresentLimit(g.throttling(k.Limit != nil || p.View.PodLevelLimit), c, events)
	}
}

// underPresentLimit returns the throttling, or nil if it was counted under an older limit of the container. In that
// case it also records the container's name in the pod. A nil container stands for the pod-level limit.
func (p *Pod) underPresentLimit(
	t *report.Throttling, c *snapshot.Container, events []snapshot.Event,
) *report.Throttling {
	if t == nil || t.Periods == nil || !p.countsAnOlderLimit(c, events) {
		return t
	}
	p.ThrottledUnderOldLimit = append(p.ThrottledUnderOldLimit, ptr.Deref(c, snapshot.Container{}).Name)
	return nil
}

func containerFigures(c *snapshot.Container, sample *snapshot.Sample, machine Machine) report.Container {
	k := report.Container{Name: c.Name, Role: string(c.Role), Restarts: c.Restarts, Figures: report.Figures{
		Usage:          cpu.ContainerUsage(sample, c.Name),
		Request:        c.Request,
		RequestInForce: IfDifferent(cpu.InForce(c).Request, c.Request),
		Limit:          cpu.ContainerLimit(c),
	}}
	k.PercentOf = machine.PercentOf(k.Figures)
	return k
}

// measureHPATarget adds each of the HPA's CPU targets to the container or the pod that it applies to. The pod shows the
// first target for the whole pod, or else the first target for a container.
func (p *Pod) measureHPATarget() {
	if p.HPA == nil {
		return
	}
	v := &p.View
	v.HPA = &report.PodHPA{Name: p.HPA.Name}
	for i := range p.HPA.Metrics {
		metric := &p.HPA.Metrics[i]
		if !metric.IsCPU() {
			continue
		}
		figures := &report.Figures{Usage: v.Usage}
		if metric.Container != "" {
			k := p.ContainerView(metric.Container)
			if k == nil {
				continue
			}
			figures = &k.Figures
		}
		figures.HPATarget = p.HPA.TargetMillicores(&p.PodSpec, metric)
		figures.PercentOf.HPATarget = cpu.Percent(figures.Usage, figures.HPATarget)
		if !v.HPA.ScalesOnCPU || v.HPA.Container != "" && metric.Container == "" {
			v.HPA = &report.PodHPA{Name: p.HPA.Name, Container: metric.Container, ScalesOnCPU: true}
			if metric.IsUtilization() {
				v.HPA.TargetUtilization = metric.Target.Utilization
			}
			v.HPATarget, v.PercentOf.HPATarget = figures.HPATarget, figures.PercentOf.HPATarget
		}
	}
}

// FirstSampleWithin is how long a new pod may go without a sample: two scrapes at the slowest usual resolution.
const FirstSampleWithin = 2 * time.Minute

// TooNewForSample reports whether the pod, or one of its containers, started too recently to have a sample.
func TooNewForSample(pod *snapshot.Pod, now time.Time) bool {
	started := lastContainerStart(pod)
	if pod.StartedAt.After(started) {
		started = pod.StartedAt
	}
	return !started.IsZero() && now.Sub(started) < FirstSampleWithin
}

func lastContainerStart(pod *snapshot.Pod) (started time.Time) {
	for _, container := range pod.Containers {
		if container.StartedAt.After(started) {
			started = container.StartedAt
		}
	}
	return started
}

// Restarted reports whether any container of the pod has restarted.
func Restarted(pod *snapshot.Pod) bool {
	return slices.ContainsFunc(pod.Containers, func(c snapshot.Container) bool { return c.Restarts > 0 })
}
