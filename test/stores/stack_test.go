//go:build stores

package stores

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// stack is what a way of monitoring keeps.
type stack struct {
	// store is the program that keeps it.
	store string
	// every is the seconds between scrapes, by each of so many replicas.
	every, replicas int
	// ownTimes keeps the kubelet's timestamps.
	ownTimes, dropsID, startTimes bool
	// resourceCopy is a second series of use, from /metrics/resource.
	resourceCopy bool
	// rebases takes a series' first sample from all later ones, and adds Google's labels.
	rebases bool
	state   stateMetrics
}

// stateMetrics is how much of kube-state-metrics is kept.
type stateMetrics int

const (
	noState stateMetrics = iota
	countsAndResources
	allState
)

var stacks = map[string]stack{
	"kube-prometheus-stack": {
		every: 10, replicas: 1, ownTimes: true, startTimes: true, resourceCopy: true, state: allState,
	},
	"kube-prometheus":  {every: 30, replicas: 2, state: allState},
	"prometheus chart": {every: 60, replicas: 1, ownTimes: true, startTimes: true, state: allState},
	"grafana":          {every: 60, replicas: 1, ownTimes: true, state: countsAndResources},
	"google":           {every: 30, replicas: 1, rebases: true},
	"victoria": {
		store: victoriaMetrics, every: 30, replicas: 1,
		dropsID: true, startTimes: true, resourceCopy: true, state: allState,
	},
}

// These are the stores' programs.
const prometheus2, prometheus3, victoriaMetrics = "prometheus", "prometheus3", "victoria-metrics"

// inEachStore runs a test once for each program that the stack may come with.
func inEachStore(t *testing.T, name string, test func(*testing.T, stack)) {
	s, stores := stacks[name], []string{prometheus2, prometheus3}
	if s.store != "" {
		stores = []string{s.store}
	}
	for _, s.store = range stores {
		t.Run(name+" in "+s.store, func(t *testing.T) { test(t, s) })
	}
}

// scraper writes what a stack would have stored of workloads.
type scraper struct {
	stack
	now time.Time
	// from is when it began to scrape. It was down during the outage.
	from   int
	outage [2]int
	dice   *rand.Rand
	write  func(series string, at, value float64)
}

func (s *scraper) scrape(w *workload) {
	for replica := range s.replicas {
		common := fmt.Sprintf(`namespace="shop",prometheus_replica="%d"%s`, replica, w.labels)
		if s.rebases {
			common += `,project_id="shop",location="europe-west1"`
		}
		for i, p := range w.pods {
			// Each replica sees the same readings, at scrapes of its own.
			s.container(p, fmt.Sprintf(`%s,pod=%q`, common, p.name), rand.New(rand.NewPCG(uint64(i), 1)))
			s.podState(p, fmt.Sprintf(`%s,pod=%q`, common, p.name))
		}
		s.hpaState(w, fmt.Sprintf(`%s,horizontalpodautoscaler=%q`, common, w.name))
	}
}

// times are those of one target's scrapes.
func (s *scraper) times(from, to int) (times []float64) {
	for at := float64(max(from, s.from)) + s.dice.Float64()*float64(s.every); at < float64(to); at += float64(s.every) {
		if at < float64(s.outage[0]) || at >= float64(s.outage[1]) {
			times = append(times, at)
		}
	}
	return times
}

func (s *scraper) unix(at int) float64 { return float64(s.now.Unix()) + float64(at) }

// cgroup is a container's counters as cAdvisor last read them.
type cgroup struct {
	started                      int
	at, used, periods, throttled float64
}

func (c *cgroup) advance(p pod, to float64) {
	for c.at < to {
		second := int(math.Floor(c.at))
		if p.restart != 0 && second >= p.restart && c.started < p.restart {
			*c = cgroup{started: p.restart, at: c.at}
		}
		until := min(float64(second+1), to)
		use, elapsed := p.use(second), until-c.at
		c.at, c.used, c.periods = until, c.used+use/1000*elapsed, c.periods+10*elapsed
		if use > 900 {
			c.throttled += 6 * elapsed
		}
	}
}

func (s *scraper) container(p pod, labels string, housekeeping *rand.Rand) {
	c := cgroup{started: p.start, at: float64(max(p.start, s.from-minute))}
	c.used = (c.at - float64(p.start)) * p.use(int(c.at)) / 1000
	next, stored, base := c.at+1, math.Inf(-1), cgroup{started: math.MinInt}
	for _, at := range s.times(p.start+1, p.end) {
		for ; next <= at; next += 10 + 10*housekeeping.Float64() {
			c.advance(p, next)
		}
		series := labels + `,container="app"`
		if s.resourceCopy {
			s.write("container_cpu_usage_seconds_total{"+series+`,metrics_path="/metrics/resource"}`, at, c.used)
		}
		if s.ownTimes {
			at = c.at
		}
		if at == stored {
			continue
		}
		if stored, series = at, series+`,image="app:1"`; !s.dropsID {
			series += fmt.Sprintf(`,id="/kubepods/%s/%d"`, p.name, c.started)
		}
		if s.rebases && base.started != c.started {
			base = c
			continue
		}
		s.write("container_cpu_usage_seconds_total{"+series+`,cpu="total"}`, at, c.used-base.used)
		s.write("container_cpu_cfs_periods_total{"+series+"}", at, math.Floor(c.periods))
		s.write("container_cpu_cfs_throttled_periods_total{"+series+"}", at, math.Floor(c.throttled))
		if c.throttled > 0 {
			s.write("container_cpu_cfs_throttled_seconds_total{"+series+"}", at, c.throttled/60)
			s.write("container_pressure_cpu_waiting_seconds_total{"+series+"}", at, 3.5*c.throttled/60)
		}
		if s.startTimes {
			s.write("container_start_time_seconds{"+series+"}", at, s.unix(c.started))
		}
	}
}

func (s *scraper) podState(p pod, labels string) {
	if s.state == noState {
		return
	}
	ofCPU := "{" + labels + `,container="app",resource="cpu"}`
	for _, at := range s.times(p.start, p.end) {
		s.write("kube_pod_container_resource_requests"+ofCPU, at, requestMillicores/1000.0)
		s.write("kube_pod_container_resource_limits"+ofCPU, at, limitMillicores/1000.0)
		s.write("kube_pod_start_time{"+labels+"}", at, s.unix(p.start))
		s.write("kube_pod_owner{"+labels+`,owner_kind="ReplicaSet",owner_name="`+p.replicaSet+`"}`, at, 1)
		if s.state == allState && at >= float64(p.start+10) {
			s.write("kube_pod_status_ready_time{"+labels+"}", at, s.unix(p.start+10))
		}
	}
}

func (s *scraper) hpaState(w *workload, labels string) {
	if s.state == noState {
		return
	}
	const prefix = "kube_horizontalpodautoscaler_"
	ofCPU := "{" + labels + `,container="kube-state-metrics",metric_name="cpu",metric_target_type="utilization"}`
	for _, at := range s.times(longAgo, horizon) {
		s.write(prefix+"status_current_replicas{"+labels+"}", at, w.replicas(int(at)-15))
		s.write(prefix+"status_desired_replicas{"+labels+"}", at, w.replicas(int(at)))
		s.write(prefix+"spec_min_replicas{"+labels+"}", at, 2)
		s.write(prefix+"spec_max_replicas{"+labels+"}", at, float64(w.most))
		if s.state == allState {
			s.write(prefix+"spec_target_metric"+ofCPU, at, w.target(int(at)))
			s.write(prefix+"status_target_metric"+ofCPU, at, w.utilization(int(at)-20))
		}
	}
}

func (w *workload) utilization(at int) float64 {
	var used, requested float64
	for _, p := range w.pods {
		if p.start+10 <= at && at < p.end {
			used, requested = used+p.use(at), requested+requestMillicores
		}
	}
	return math.Floor(100 * used / requested)
}
