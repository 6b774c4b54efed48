package whatif

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// State is a scene at one moment, measured and checked on its own.
type State struct {
	Workload Workload
	Cluster  *measure.Cluster
	// Pods are the scene's own, and HPA the one that scales them, or nil.
	Pods []check.Pod
	HPA  *check.HPA

	// found is lasting by check and container, once it has been asked for.
	found map[findingKey]bool
}

type findingKey struct {
	check     *check.Check
	container string
}

// has reports whether a lasting finding is of the same check and container.
func (s *State) has(f *check.Finding) bool {
	if s.found == nil {
		s.found = map[findingKey]bool{}
		for _, own := range s.lasting() {
			s.found[findingKey{own.Check, own.Container}] = true
		}
	}
	return s.found[findingKey{f.Check, f.Container}]
}

func stateOf(scene Workload, whole *measure.Cluster) *State {
	s := &State{Workload: scene, Cluster: measure.New(scene.facts(whole), whole.NodeCPUs)}
	s.Cluster.SetAdmissionFailure(scene.Object, scene.AdmissionFailure)
	for _, p := range s.Cluster.Pods(scene.Own, "", nil) {
		s.Pods = append(s.Pods, check.Pod{Subject: p, Findings: check.Core.Pod(p)})
	}
	if scene.HPA != nil {
		h := s.Cluster.HPA(scene.HPA)
		s.HPA = &check.HPA{Subject: h, Findings: check.Core.HPA(h)}
	}
	return s
}

// lasting are the findings that a change can gain or lose, worst first.
func (s *State) lasting() (all check.Findings) {
	for _, pod := range s.Pods {
		all = append(all, pod.Findings...)
	}
	if s.HPA != nil {
		all = append(all, s.HPA.Findings...)
	} else {
		all = append(all, check.Core.AdmissionFailures(s.Workload.AdmissionFailure)...)
	}
	return check.Merge(all).Where(func(f *check.Finding) bool {
		return !f.Check.Transient && !f.IsIgnored(s.Cluster.Facts)
	})
}

// ThrottlingUnknown reports whether some pod runs under a limit with no counters to show for it.
func (s *State) ThrottlingUnknown() bool {
	return slices.ContainsFunc(s.Pods, func(p check.Pod) bool { return p.Subject.ThrottlingUnknown() })
}

// View is the figures of the mean pod.
func (s *State) View() report.State {
	v := report.State{Replicas: s.Workload.Replicas()}
	pods := s.Workload.podsFor(v.Replicas)
	if pods < v.Replicas {
		v.Admitted = &pods
	}
	if spec := s.Workload.Spec(); spec != nil {
		v.Request, v.Limit = cpu.Request(spec), cpu.Limit(spec)
		if reserved := reservedBy(spec); reserved != nil {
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

// MeanUsage is one container's or, with no name, a whole pod's, over the pods that have a sample. It is nil if none has.
func (s *State) MeanUsage(container string) *int64 {
	pods := s.Workload.measured()
	if len(pods) == 0 {
		return nil
	}
	use := measure.Usage
	if container != "" {
		use = func(pod *snapshot.Pod) *int64 { return cpu.ContainerUsage(pod.Latest(), container) }
	}
	return new(cpu.Total(pods, use) / int64(len(pods)))
}

func reservedBy(spec *snapshot.PodSpec) *int64 {
	return cpu.SchedulerRequest(&snapshot.Pod{PodSpec: *spec})
}
