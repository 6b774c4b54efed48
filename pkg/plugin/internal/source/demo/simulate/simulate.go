// Package simulate generates a usage history for the demo and for tests. It simulates each pod of a workload, with a
// shared load and the HPA controller. Backtests do not use it: they have a coarser model that is fitted to
// measurements, so this package can serve as an independent check of them.
package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// These are times in seconds.
const (
	// step is the length of one simulation step.
	step = 5
	// syncPeriod is the time between two samples of the pods, and between two reconciles of the HPA.
	syncPeriod = 15
)

// World describes a workload with one container, and the load on it. Amounts are in millicores, and times are in
// seconds after From.
type World struct {
	From    time.Time
	Seconds int
	// Scrape is the scrape interval.
	Scrape int

	HPA       *snapshot.HPA
	Container snapshot.Container
	Replicas  int32

	// Demand is the total load at a given second, which the ready pods share. Each pod also uses Idle.
	Demand func(second int) float64
	Idle   float64
	// StartupUsage is the extra usage of a pod while it starts up.
	StartupUsage float64
	// StartupSeconds is how long that extra usage lasts.
	StartupSeconds int
	// ReadyAfter is the age at which a pod becomes Ready and starts to serve load.
	ReadyAfter int
	// Rollouts are the times at which a rolling update starts. It replaces the pods one at a time.
	Rollouts []int
}

type pod struct {
	snapshot.Pod
	run             *snapshot.Run
	start, revision int
	// weight determines the pod's part of the load, relative to the other pods.
	weight float64
	// used is the pod's CPU counter in seconds, and sampled is the counter's value at the previous sample.
	used, sampled float64
	// phase is the offset within the scrape interval at which the pod is scraped.
	phase int
}

type simulation struct {
	World
	random   *rand.Rand
	pods     []*pod
	runs     []*snapshot.Run
	revision int
}

// Run simulates the workload, and returns what Prometheus and kube-state-metrics would have recorded.
func (w World) Run() snapshot.Subject {
	const longAgo = -3600
	s := &simulation{World: w, random: rand.New(rand.NewPCG(1, 1))}
	controller := &autoscale.Controller{HPA: w.HPA, Settings: autoscale.SettingsOf(snapshot.New()), Now: w.From}
	controller.Memory.Recommendations = []autoscale.Recommendation{{Replicas: w.Replicas}}
	for range w.Replicas {
		s.addPod(longAgo)
	}
	counts := s.constant(float64(w.Replicas))
	for now := step; now <= w.Seconds; now += step {
		s.serve(now)
		if now%syncPeriod == 0 {
			controller.Tick()
			observed := autoscale.Observation{Current: s.Replicas, Pods: s.sample(now), SamplesKnown: true}
			desired := controller.Reconcile(observed).Desired
			if desired != s.Replicas {
				s.Replicas = desired
				counts[len(counts)-1][1] = s.unix(now) // The previous count ends here.
				counts = append(counts, snapshot.GaugeValue{s.unix(now), s.unix(w.Seconds), float64(desired)})
			}
		}
		s.reconcilePods(now)
	}
	subject := snapshot.Subject{
		Object: snapshot.Object{Namespace: w.HPA.Namespace, Ref: w.HPA.Target},
		HPA: &snapshot.PastHPA{
			Current: counts, Desired: counts, Min: s.constant(float64(w.HPA.Min)), Max: s.constant(float64(w.HPA.Max)),
		},
	}
	if target := w.HPA.Metrics[0].Target.Utilization; target != nil {
		subject.HPA.Metrics = []snapshot.PastMetric{
			{Name: snapshot.CPU, Utilization: true, Target: s.constant(float64(*target))},
		}
	}
	for _, run := range s.runs {
		if len(run.Readings) > 0 {
			subject.Runs = append(subject.Runs, *run)
		}
	}
	return subject
}

func (w World) at(second int) time.Time { return w.From.Add(time.Duration(second) * time.Second) }

func (w World) unix(second int) float64 { return float64(w.at(second).Unix()) }

func (w World) constant(value float64) snapshot.GaugeSeries {
	return snapshot.GaugeSeries{{w.unix(0), w.unix(w.Seconds), value}}
}

func (s *simulation) addPod(now int) {
	name := fmt.Sprintf("%s-r%d-%05d", s.HPA.Target.Name, s.revision, len(s.runs))
	p := &pod{
		Pod: snapshot.Pod{Phase: snapshot.Running, StartedAt: s.at(now)},
		run: &snapshot.Run{
			Pod: name, Container: s.Container.Name,
			StartedAt: s.at(now), PodStartedAt: s.at(now), ReadyAt: s.at(now + s.ReadyAfter),
		},
		start: now, revision: s.revision,
		weight: 0.97 + 0.06*s.random.Float64(), phase: step * s.random.IntN(s.Scrape/step),
	}
	p.Containers = []snapshot.Container{s.Container}
	if request := s.Container.Request; request != nil {
		p.run.Request = s.constant(float64(*request))
	}
	if limit := s.Container.Limit; limit != nil {
		p.run.Limit = s.constant(float64(*limit))
	}
	s.pods = append(s.pods, p)
	s.runs = append(s.runs, p.run)
}

func (s *simulation) ready(p *pod, now int) bool { return now-p.start >= s.ReadyAfter }

// serve adds the usage of the step that ends now to each pod's counter, and records a reading for the pods that are due
// to be scraped.
func (s *simulation) serve(now int) {
	var weights float64
	for _, p := range s.pods {
		if s.ready(p, now-step) {
			weights += p.weight
		}
	}
	demand := s.Demand(now - step)
	for _, p := range s.pods {
		usage := s.Idle
		if s.ready(p, now-step) {
			usage += demand * p.weight / weights
		}
		if now-p.start <= s.StartupSeconds {
			usage += s.StartupUsage
		}
		if limit := s.Container.Limit; limit != nil {
			usage = min(usage, float64(*limit))
		}
		p.used += usage * step / 1000
		if now%s.Scrape == p.phase {
			p.run.Readings = append(p.run.Readings, snapshot.Reading{s.unix(now), math.Round(1000*p.used) / 1000})
		}
	}
}

// sample returns the pods as the HPA controller would see them. A new pod has no usage yet, because metrics-server
// needs two readings.
func (s *simulation) sample(now int) (listed []*snapshot.Pod) {
	for _, p := range s.pods {
		p.Ready = &snapshot.Condition{Status: "False", Changed: p.StartedAt}
		if s.ready(p, now) {
			p.Ready.Status, p.Ready.Changed = "True", p.run.ReadyAt
		}
		if now-p.start > syncPeriod {
			nanocores := int64(1e9 * (p.used - p.sampled) / syncPeriod)
			containers := []snapshot.ContainerUsage{{Name: s.Container.Name, Nanocores: &nanocores}}
			p.Usage = []snapshot.Sample{{Time: s.at(now), Window: syncPeriod, Containers: containers}}
		}
		p.sampled = p.used
		listed = append(listed, &p.Pod)
	}
	return listed
}

// reconcilePods adds and removes pods to match the replica count, with one surge pod during a rollout. It removes
// outdated pods first, and otherwise the youngest.
func (s *simulation) reconcilePods(now int) {
	if slices.Contains(s.Rollouts, now) {
		s.revision++
	}
	outdated := func() bool { return s.pods[0].revision < s.revision }
	if outdated() && len(s.pods) > int(s.Replicas) && s.ready(s.pods[len(s.pods)-1], now) {
		s.pods = s.pods[1:]
	}
	wanted := int(s.Replicas)
	if outdated() {
		wanted++
	}
	for len(s.pods) < wanted {
		s.addPod(now)
	}
	if outdated() {
		s.pods = s.pods[len(s.pods)-wanted:]
	}
	s.pods = s.pods[:wanted]
}
