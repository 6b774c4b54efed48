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
	// Sampled is what --sample measured, or nil.
	Sampled *snapshot.Sample
	// NodeUsage is that of its whole machine, or nil.
	NodeUsage *int64
	// Load is who uses its node. It is nil unless that is full, or the pod waits for a CPU.
	Load *NodeLoad
	// Pending says that its kubelet is still being read.
	Pending bool
	// Peers is nil for a bare or static pod.
	Peers *Peers
	// HPA is the first of those that count it, or nil.
	HPA           *HPA
	SelectingHPAs []*HPA
	// Startup is a spike that its counters show, and PastStartup the last that a timeline does. Either may be nil.
	Startup, PastStartup *Startup
	// Events are those about its probes.
	Events []snapshot.Event
	// Template is its workload's, or nil.
	Template  *snapshot.Template
	VPAs      VPAs
	OnWindows bool
	// Outgrown names the containers whose throttling is left out, because it began under another limit.
	// An empty name is the pod's own.
	Outgrown []string

	// ownThrottling is that by a pod-level limit, or nil.
	ownThrottling *report.Throttling
	// NodeAutoscaling is set for a pod that finds no node, if an autoscaler has said something of it.
	NodeAutoscaling *NodeAutoscaling
}

// History is what the timelines know of the pods' earlier usage.
type History interface {
	// LastStartup returns the pod's newest start-up spike, or nil.
	LastStartup(*snapshot.Pod) *Startup
	// HasUsualUsage reports whether the pod uses about as much as the pods before it did.
	HasUsualUsage(*snapshot.Pod) bool
}

// Pods measures the pods. With a focus it leaves out those that lack that container. The history may be nil.
func (c *Cluster) Pods(pods []*snapshot.Pod, focus string, history History) []*Pod {
	measured := make([]*Pod, 0, len(pods))
	for _, pod := range pods {
		p := c.Pod(pod)
		p.Focus = focus
		if history != nil {
			p.addHistory(history)
		}
		if focus == "" || p.containerView(focus) != nil {
			measured = append(measured, p)
		}
	}
	return measured
}

func (p *Pod) addHistory(history History) {
	p.PastStartup = history.LastStartup(p.Pod)
	if s := p.Startup; s != nil && s.Ongoing && s.Settled == nil && history.HasUsualUsage(p.Pod) {
		p.Startup = nil // The pods that it replaced used as much, so this is load.
	}
}

func (c *Cluster) Pod(pod *snapshot.Pod) *Pod {
	p := &Pod{Pod: pod, Now: c.Facts.CapturedAt, Peers: c.Peers(pod), HPA: c.FirstSelectingHPA(pod)}
	if c.Facts.Sampled {
		p.Sampled = cpu.Sampled(pod)
	}
	p.NodeUsage, p.Pending = c.nodeUsage(pod.Node), c.Facts.Pending
	p.SelectingHPAs, p.Events = c.selectingHPAsOf(pod), c.probeEvents(pod)
	if holder := c.TemplateOwnerOf(pod); holder != nil {
		p.Template = holder.Template
	}
	p.VPAs = c.vpasOf(pod.Namespace, pod.TopOwner(), pod)
	node := c.Facts.Node(pod.Node)
	p.OnWindows = pod.Windows || node != nil && node.Labels["kubernetes.io/os"] == "windows"
	machine := c.Machine(pod.Node)
	p.measureWhole(machine)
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

// TemplateOwnerOf is the workload in which the pod's template is written, or nil.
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

// Latest is what --sample measured, or else the metrics API's sample, which is always what the HPA reads.
func (p *Pod) Latest() *snapshot.Sample { return cmp.Or(p.Sampled, p.ValidSample()) }

// Focused is the pod's figures, or those of the container in focus.
func (p *Pod) Focused() report.Figures {
	if k := p.containerView(p.Focus); k != nil {
		return k.Figures
	}
	return p.View.Figures
}

// InFocus reports whether something about this container, or with no name about the whole pod, was asked for.
func (p *Pod) InFocus(container string) bool {
	return p.Focus == "" || container == "" || container == p.Focus
}

func (p *Pod) containerView(name string) *report.Container {
	for i := range p.View.Containers {
		if p.View.Containers[i].Name == name {
			return &p.View.Containers[i]
		}
	}
	return nil
}

func (p *Pod) measureWhole(machine Machine) {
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
	containers := p.LongRunning()
	for i := range p.Containers {
		if p.Containers[i].Role == snapshot.Init {
			containers = append(containers, &p.Containers[i])
		}
	}
	// The pod's use includes what the spec does not list, such as a debug container.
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
		v.Throttling, v.Waiting = worseThrottling(v.Throttling, k.Throttling), worseWaiting(v.Waiting, k.Waiting)
	}
	if v.PodLevelLimit {
		p.ownThrottling = p.underPresentLimit(cgroupOf(p.Pod, nil, p.Now).throttling(true), nil, events)
		v.Throttling = worseThrottling(v.Throttling, p.ownThrottling)
	}
}

// measureCgroup adds what the kernel says of a container: whether its limit is enforced, its throttling and its wait.
func (p *Pod) measureCgroup(k *report.Container, c *snapshot.Container, events []snapshot.Event) {
	k.Waiting = waitingOf(p.Pod, c, p.Now)
	if p.Sandboxed() {
		if c == p.Busiest() { // Its limit is the one to raise.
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

// underPresentLimit drops throttling that was counted under an older limit of the container, or with nil of the pod.
func (p *Pod) underPresentLimit(
	t *report.Throttling, c *snapshot.Container, events []snapshot.Event,
) *report.Throttling {
	if t == nil || t.Periods == nil || !p.countsAnOlderLimit(c, events) {
		return t
	}
	p.Outgrown = append(p.Outgrown, ptr.Deref(c, snapshot.Container{}).Name)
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

// measureHPATarget sets each CPU target against what it is about. The pod's is the first for the
// whole pod, or else the first for a container.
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
			k := p.containerView(metric.Container)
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

// firstSampleWithin is how long a new pod may go without a sample: two scrapes at the slowest usual resolution.
const firstSampleWithin = 2 * time.Minute

// TooNewForSample reports whether the pod, or one of its containers, has only just started.
func TooNewForSample(pod *snapshot.Pod, now time.Time) bool {
	started := lastContainerStart(pod)
	if pod.StartedAt.After(started) {
		started = pod.StartedAt
	}
	return !started.IsZero() && now.Sub(started) < firstSampleWithin
}

func lastContainerStart(pod *snapshot.Pod) (started time.Time) {
	for _, container := range pod.Containers {
		if container.StartedAt.After(started) {
			started = container.StartedAt
		}
	}
	return started
}

func Restarted(pod *snapshot.Pod) bool {
	return slices.ContainsFunc(pod.Containers, func(c snapshot.Container) bool { return c.Restarts > 0 })
}
