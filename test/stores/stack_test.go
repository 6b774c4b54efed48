//go:build stores

package stores

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// stack describes which series a monitoring stack stores, and how it scrapes them.
type stack struct {
	// store is the program that stores the series. If it is empty, the stack is tested with Prometheus 2 and 3.
	store string
	// scrapeInterval is in seconds. replicas is the number of scrapers, each of which stores its own copy of the
	// series.
	scrapeInterval, replicas int
	// honorTimestamps is true if samples keep the kubelet's timestamps. dropsID is true if the label "id" is dropped.
	// startTimes is true if container_start_time_seconds is stored.
	honorTimestamps, dropsID, startTimes bool
	// resourceCopy is true if the stack stores a second usage series, from the kubelet's /metrics/resource.
	resourceCopy bool
	// rebasesCounters is true if the stack subtracts the first sample of a usage series from all later samples, and
	// adds the labels of Google's managed Prometheus.
	rebasesCounters bool
	state           stateMetrics
}

// stateMetrics says which kube-state-metrics series a stack stores.
type stateMetrics int

const (
	noState stateMetrics = iota
	countsAndResources
	allState
)

var stacks = map[string]stack{
	"kube-prometheus-stack": {
		scrapeInterval: 10, replicas: 1, honorTimestamps: true, startTimes: true, resourceCopy: true, state: allState,
	},
	"kube-prometheus":  {scrapeInterval: 30, replicas: 2, state: allState},
	"prometheus chart": {scrapeInterval: 60, replicas: 1, honorTimestamps: true, startTimes: true, state: allState},
	"grafana":          {scrapeInterval: 60, replicas: 1, honorTimestamps: true, state: countsAndResources},
	"google":           {scrapeInterval: 30, replicas: 1, rebasesCounters: true},
	"victoria": {
		store: victoriaMetrics, scrapeInterval: 30, replicas: 1,
		dropsID: true, startTimes: true, resourceCopy: true, state: allState,
	},
}

// These are the names of the stores' binaries.
const prometheus2, prometheus3, victoriaMetrics = "prometheus", "prometheus3", "victoria-metrics"

// inEachStore runs a test once for each store that the named stack can use.
func inEachStore(t *testing.T, name string, test func(*testing.T, stack)) {
	s := stacks[name]
	stores := []string{prometheus2, prometheus3}
	if s.store != "" {
		stores = []string{s.store}
	}
	for _, s.store = range stores {
		t.Run(name+" in "+s.store, func(t *testing.T) { test(t, s) })
	}
}

// scraper generates the samples that a stack would have stored for workloads.
type scraper struct {
	stack
	now time.Time
	// from is the time at which scraping began. No scrapes happen between the start and the end of outage.
	from   int
	outage [2]int
	random *rand.Rand
	write  func(series string, at, value float64)
}

func (s *scraper) scrape(w *workload) {
	for replica := range s.replicas {
		common := fmt.Sprintf(`namespace="shop",prometheus_replica="%d"%s`, replica, w.labels)
		if s.rebasesCounters {
			common += `,project_id="shop",location="europe-west1"`
		}
		for i, p := range w.pods {
			// The seed is the same for every replica, so the replicas see the same cAdvisor readings, each at its own
			// scrape times.
			s.container(p, fmt.Sprintf(`%s,pod=%q`, common, p.name), rand.New(rand.NewPCG(uint64(i), 1)))
			s.podState(w, p, fmt.Sprintf(`%s,pod=%q`, common, p.name))
		}
		s.hpaState(w, fmt.Sprintf(`%s,horizontalpodautoscaler=%q`, common, w.name))
	}
}

// times returns the times at which one target is scraped between from and to.
func (s *scraper) times(from, to int) (times []float64) {
	interval := float64(s.scrapeInterval)
	first := float64(max(from, s.from)) + s.random.Float64()*interval
	for at := first; at < float64(to); at += interval {
		if at < float64(s.outage[0]) || at >= float64(s.outage[1]) {
			times = append(times, at)
		}
	}
	return times
}

func (s *scraper) unix(at int) float64 { return float64(s.now.Unix()) + float64(at) }

// cgroup holds a container's counters as cAdvisor last read them.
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
		millicores := p.usage(second)
		elapsed := until - c.at
		c.at = until
		c.used += millicores / 1000 * elapsed
		c.periods += 10 * elapsed
		if millicores > 900 {
			c.throttled += 6 * elapsed
		}
	}
}

func (s *scraper) container(p pod, labels string, housekeeping *rand.Rand) {
	c := cgroup{started: p.start, at: float64(max(p.start, s.from-minute))}
	c.used = (c.at - float64(p.start)) * p.usage(int(c.at)) / 1000
	next := c.at + 1
	stored := math.Inf(-1)
	base := cgroup{started: math.MinInt}
	for _, at := range s.times(p.start+1, p.end) {
		for ; next <= at; next += 10 + 10*housekeeping.Float64() {
			c.advance(p, next)
		}
		series := labels + `,container="app"`
		if s.resourceCopy {
			s.write("container_cpu_usage_seconds_total{"+series+`,metrics_path="/metrics/resource"}`, at, c.used)
		}
		if s.honorTimestamps {
			at = c.at
		}
		if at == stored {
			continue
		}
		stored = at
		series += `,image="app:1"`
		if !s.dropsID {
			series += fmt.Sprintf(`,id="/kubepods/%s/%d"`, p.name, c.started)
		}
		if s.rebasesCounters && base.started != c.started {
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

func (s *scraper) podState(w *workload, p pod, labels string) {
	if s.state == noState {
		return
	}
	ofCPU := "{" + labels + `,container="app",resource="cpu"}`
	for _, at := range s.times(p.start, p.end) {
		s.write("kube_pod_container_resource_requests"+ofCPU, at, w.request/1000)
		if w.limit > 0 {
			s.write("kube_pod_container_resource_limits"+ofCPU, at, w.limit/1000)
		}
		s.write("kube_pod_start_time{"+labels+"}", at, s.unix(p.start))
		s.write("kube_pod_owner{"+labels+`,owner_kind="ReplicaSet",owner_name="`+p.replicaSet+`"}`, at, 1)
		if s.state == allState && at >= float64(p.start+10) {
			s.write("kube_pod_status_ready_time{"+labels+"}", at, s.unix(p.start+10))
		}
	}
}

func (s *scraper) hpaState(w *workload, labels string) {
	if s.state == noState || w.maxReplicas == 0 {
		return
	}
	const prefix = "kube_horizontalpodautoscaler_"
	ofCPU := "{" + labels + `,container="kube-state-metrics",metric_name="cpu",metric_target_type="utilization"}`
	for _, at := range s.times(longAgo, seriesEnd) {
		s.write(prefix+"status_current_replicas{"+labels+"}", at, w.replicas(int(at)-15))
		s.write(prefix+"status_desired_replicas{"+labels+"}", at, w.replicas(int(at)))
		s.write(prefix+"spec_min_replicas{"+labels+"}", at, 2)
		s.write(prefix+"spec_max_replicas{"+labels+"}", at, float64(w.maxReplicas))
		if s.state != allState {
			continue
		}
		s.write(prefix+"spec_target_metric"+ofCPU, at, w.target(int(at)))
		if utilization, known := w.utilization(int(at) - 20); known {
			s.write(prefix+"status_target_metric"+ofCPU, at, utilization)
		}
	}
}

// utilization returns the figure in the HPA's status, which is unknown while no pod is Ready.
func (w *workload) utilization(at int) (percent float64, known bool) {
	var used, requested float64
	for _, p := range w.pods {
		if p.start+10 <= at && at < p.end {
			used += p.usage(at)
			requested += w.request
		}
	}
	return math.Floor(100 * used / requested), requested > 0
}
