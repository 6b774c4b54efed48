package whatif

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// State is a workload at one point of a simulation, measured and checked apart from the rest of the cluster.
type State struct {
	Workload Workload
	Cluster  *measure.Cluster
	// Pods are the workload's own pods with their findings.
	Pods []check.Pod
	// HPA is the HPA that scales the pods, with its findings, or nil.
	HPA *check.HPA

	// found indexes the lasting findings by check and container. The method has fills it on its first call.
	found map[findingKey]bool
}

type findingKey struct {
	check     *check.Check
	container string
}

// stateOf measures and checks a workload on its own. It takes the nodes and events from the whole cluster.
func stateOf(workload Workload, whole *measure.Cluster) *State {
	s := &State{Workload: workload, Cluster: measure.New(workload.facts(whole), whole.NodeCPUs)}
	s.Cluster.SetAdmissionFailure(workload.Object, workload.AdmissionFailure)
	for _, p := range s.Cluster.Pods(workload.Own, "", nil) {
		s.Pods = append(s.Pods, check.Pod{Subject: p, Findings: check.Core.Pod(p)})
	}
	if workload.HPA != nil {
		h := s.Cluster.HPA(workload.HPA)
		s.HPA = &check.HPA{Subject: h, Findings: check.Core.HPA(h)}
	}
	return s
}

// has reports whether the state has a lasting finding of the same check and container.
func (s *State) has(f *check.Finding) bool {
	if s.found == nil {
		s.found = map[findingKey]bool{}
		for _, own := range s.lastingFindings() {
			s.found[findingKey{own.Check, own.Container}] = true
		}
	}
	return s.found[findingKey{f.Check, f.Container}]
}

// lastingFindings is like Findings, but leaves out the ignored findings.
func (s *State) lastingFindings() check.Findings {
	return s.Findings().Where(func(f *check.Finding) bool { return !f.IsIgnored(s.Cluster.Facts) })
}

// Findings returns the findings that a change can add or remove, worst first. It leaves out the transient findings.
func (s *State) Findings() (all check.Findings) {
	all = check.OfPods(s.Pods)
	if s.HPA != nil {
		all = append(all, s.HPA.Findings...)
	} else {
		all = append(all, check.Core.AdmissionFailures(s.Workload.AdmissionFailure)...)
	}
	return check.Merge(all).Where(func(f *check.Finding) bool { return !f.Check.Transient })
}

// ThrottlingUnknown reports whether some pod runs under a limit without counters that would show its throttling.
func (s *State) ThrottlingUnknown() bool {
	return slices.ContainsFunc(s.Pods, func(p check.Pod) bool { return p.Subject.ThrottlingUnknown() })
}

// View returns the state's figures for the report. The usage is the mean over the pods.
func (s *State) View() report.State {
	v := report.State{Replicas: s.Workload.Replicas()}
	pods := s.Workload.podsFor(v.Replicas)
	if pods < v.Replicas {
		v.Admitted = &pods
	}
	if spec := s.Workload.Spec(); spec != nil {
		v.Request, v.Limit = cpu.Request(spec), cpu.Limit(spec)
		if reserved := cpu.SchedulerRequestOfSpec(spec); reserved != nil {
			v.TotalRequested = new(int64(min(float64(*reserved)*float64(pods), snapshot.MaxFigure)))
		}
	}
	if pods := s.Workload.measured(); len(pods) > 0 {
		v.Usage = new(measure.RoundedUp(float64(cpu.Total(pods, measure.Usage)) / float64(len(pods))))
		v.PercentOf = s.Cluster.Machine(pods[0].Node).PercentOf(v.Figures)
	}
	if s.HPA == nil || s.HPA.Subject.PodMetric() == nil {
		return v
	}
	metric := s.HPA.Subject.MetricView(s.HPA.Subject.PodMetric())
	v.HPATarget = metric.Target
	if metric.Usage != nil {
		v.PercentOf.HPATarget = cpu.Percent(new(measure.RoundedUp(*metric.Usage)), metric.Target)
	}
	return v
}

// MeanUsage returns the mean usage of a container, or of a whole pod if the name is empty, over the pods that have a
// sample. It returns nil if no pod has one.
func (s *State) MeanUsage(container string) *int64 {
	pods := s.Workload.measured()
	if len(pods) == 0 {
		return nil
	}
	usage := measure.Usage
	if container != "" {
		usage = func(pod *snapshot.Pod) *int64 { return cpu.ContainerUsage(pod.Latest(), container) }
	}
	return new(cpu.Total(pods, usage) / int64(len(pods)))
}
