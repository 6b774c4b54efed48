// Package simulate makes up a history, for the demo and for tests: pods that share a load, one by one, under the HPA's
// controller. It has no part in a backtest, whose model is measured and coarser, and so it can judge one.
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

// The world moves on every beat seconds. Pods are sampled, and the controller acts, every sync seconds.
const beat, sync = 5, 15

// World is a workload with one container. Its amounts are in millicores, and its times in seconds from From.
type World struct {
	From    time.Time
	Seconds int
	// Scrape is the time between two readings.
	Scrape int

	HPA       *snapshot.HPA
	Container snapshot.Container
	Replicas  int32

	Demand func(second int) float64
	Idle   float64
	// A new pod uses Burn for BurnFor, and takes load from ReadyAfter.
	Burn                float64
	BurnFor, ReadyAfter int
	// Rollouts are when each pod is replaced, one at a time.
	Rollouts []int
}

type pod struct {
	snapshot.Pod
	run             *snapshot.Run
	start, revision int
	// weight is its share of the load. used is its counter, and sampled that at the last sample.
	weight, used, sampled float64
	// phase is when within a scrape interval it is read.
	phase int
}

type running struct {
	World
	dice     *rand.Rand
	pods     []*pod
	runs     []*snapshot.Run
	revision int
}

// Run returns what Prometheus and kube-state-metrics would have recorded.
func (w World) Run() snapshot.Subject {
	const longAgo = -3600
	r := &running{World: w, dice: rand.New(rand.NewPCG(1, 1))}
	controller := &autoscale.Controller{HPA: w.HPA, Settings: autoscale.SettingsOf(snapshot.New()), Now: w.From}
	controller.Memory.Proposals = []autoscale.PastProposal{{Replicas: w.Replicas}}
	for range w.Replicas {
		r.add(longAgo)
	}
	counts := r.always(float64(w.Replicas))
	for now := beat; now <= w.Seconds; now += beat {
		r.serve(now)
		if now%sync == 0 {
			controller.Tick()
			seen := autoscale.Observation{Current: r.Replicas, Pods: r.sample(now), SamplesKnown: true}
			if desired := controller.Reconcile(seen).Desired; desired != r.Replicas {
				r.Replicas, counts[len(counts)-1][1] = desired, r.unix(now)
				counts = append(counts, snapshot.GaugeValue{r.unix(now), r.unix(w.Seconds), float64(desired)})
			}
		}
		r.reconcilePods(now)
	}
	subject := snapshot.Subject{Object: snapshot.Object{Namespace: w.HPA.Namespace, Ref: w.HPA.Target}, HPA: &snapshot.PastHPA{
		Current: counts, Desired: counts, Min: r.always(float64(w.HPA.Min)), Max: r.always(float64(w.HPA.Max)),
	}}
	if target := w.HPA.Metrics[0].Target.Utilization; target != nil {
		subject.HPA.Metrics = []snapshot.PastMetric{
			{Name: snapshot.CPU, Utilization: true, Target: r.always(float64(*target))},
		}
	}
	for _, run := range r.runs {
		if len(run.Readings) > 0 {
			subject.Runs = append(subject.Runs, *run)
		}
	}
	return subject
}

func (w World) at(second int) time.Time { return w.From.Add(time.Duration(second) * time.Second) }

func (w World) unix(second int) float64 { return float64(w.at(second).Unix()) }

func (w World) always(value float64) snapshot.GaugeSeries {
	return snapshot.GaugeSeries{{w.unix(0), w.unix(w.Seconds), value}}
}

func (r *running) add(now int) {
	name := fmt.Sprintf("%s-r%d-%05d", r.HPA.Target.Name, r.revision, len(r.runs))
	p := &pod{
		Pod: snapshot.Pod{Phase: snapshot.Running, StartedAt: r.at(now)},
		run: &snapshot.Run{
			Pod: name, Container: r.Container.Name,
			StartedAt: r.at(now), PodStartedAt: r.at(now), ReadyAt: r.at(now + r.ReadyAfter),
		},
		start: now, revision: r.revision,
		weight: 0.97 + 0.06*r.dice.Float64(), phase: beat * r.dice.IntN(r.Scrape/beat),
	}
	p.Containers = []snapshot.Container{r.Container}
	if request := r.Container.Request; request != nil {
		p.run.Request = r.always(float64(*request))
	}
	if limit := r.Container.Limit; limit != nil {
		p.run.Limit = r.always(float64(*limit))
	}
	r.pods, r.runs = append(r.pods, p), append(r.runs, p.run)
}

func (r *running) ready(p *pod, now int) bool { return now-p.start >= r.ReadyAfter }

// serve does the work of the beat that ends now.
func (r *running) serve(now int) {
	var weights float64
	for _, p := range r.pods {
		if r.ready(p, now-beat) {
			weights += p.weight
		}
	}
	demand := r.Demand(now - beat)
	for _, p := range r.pods {
		use := r.Idle
		if r.ready(p, now-beat) {
			use += demand * p.weight / weights
		}
		if now-p.start <= r.BurnFor {
			use += r.Burn
		}
		if limit := r.Container.Limit; limit != nil {
			use = min(use, float64(*limit))
		}
		if p.used += use * beat / 1000; now%r.Scrape == p.phase {
			p.run.Readings = append(p.run.Readings, snapshot.Reading{r.unix(now), math.Round(1000*p.used) / 1000})
		}
	}
}

// sample is what the controller lists. metrics-server needs two readings of a pod.
func (r *running) sample(now int) (listed []*snapshot.Pod) {
	for _, p := range r.pods {
		if p.Ready = (&snapshot.Condition{Status: "False", Changed: p.StartedAt}); r.ready(p, now) {
			p.Ready.Status, p.Ready.Changed = "True", p.run.ReadyAt
		}
		if now-p.start > sync {
			nanocores := int64(1e9 * (p.used - p.sampled) / sync)
			use := snapshot.ContainerUsage{Name: r.Container.Name, Nanocores: &nanocores}
			p.Usage = []snapshot.Sample{{Time: r.at(now), Window: sync, Containers: []snapshot.ContainerUsage{use}}}
		}
		p.sampled, listed = p.used, append(listed, &p.Pod)
	}
	return listed
}

// reconcilePods keeps one more pod during a rollout. It takes an outdated pod away first, or else the youngest.
func (r *running) reconcilePods(now int) {
	if slices.Contains(r.Rollouts, now) {
		r.revision++
	}
	outdated := func() bool { return r.pods[0].revision < r.revision }
	if outdated() && len(r.pods) > int(r.Replicas) && r.ready(r.pods[len(r.pods)-1], now) {
		r.pods = r.pods[1:]
	}
	wanted := int(r.Replicas)
	if outdated() {
		wanted++
	}
	for len(r.pods) < wanted {
		r.add(now)
	}
	if outdated() {
		r.pods = r.pods[len(r.pods)-wanted:]
	}
	r.pods = r.pods[:wanted]
}
