// Package metrics parses the /metrics pages of the control plane's components, and the API server's dump of its
// requests in flight.
package metrics

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/exposition"
)

// Page is one scrape of /metrics. Its counters are totals since the process started.
type Page struct {
	at      time.Time
	started float64
	process snapshot.Process
	calls   map[[2]string]*snapshot.APICall
	flows   map[string]*snapshot.Flow
	queues  map[string]*snapshot.Queue
	zones   map[string]*snapshot.Zone
}

// families maps each wanted metric to the function that stores a series of it in the page.
var families = map[string]func(*Page, exposition.Series){
	"process_cpu_seconds_total":  func(p *Page, s exposition.Series) { p.process.CPUSeconds = &s.Value },
	"process_start_time_seconds": func(p *Page, s exposition.Series) { p.started = s.Value },
	"process_open_fds":           func(p *Page, s exposition.Series) { p.process.OpenFiles = &s.Value },
	"process_max_fds":            func(p *Page, s exposition.Series) { p.process.MaxFiles = &s.Value },
	"go_goroutines":              func(p *Page, s exposition.Series) { p.process.Goroutines = &s.Value },
	"go_threads":                 func(p *Page, s exposition.Series) { p.process.Threads = &s.Value },
	"leader_election_master_status": func(p *Page, s exposition.Series) {
		p.process.Leader = new(s.Value == 1 || p.isLeader())
	},
	"node_lifecycle_controller_rate_limiter_use": func(p *Page, s exposition.Series) {
		p.process.RateLimiterUse = &s.Value
	},
	"rest_client_rate_limiter_duration_seconds_sum": func(p *Page, s exposition.Series) {
		p.process.RateLimitedSeconds = new(orZero(p.process.RateLimitedSeconds) + s.Value)
	},

	"apiserver_request_total": func(p *Page, s exposition.Series) {
		call := p.call(s)
		call.Requests += s.Value
		// A 404 does not count as an error, because it is the normal way to learn that an object does not exist.
		if code := s.Label("code"); len(code) == 3 && code >= "400" && code != "404" {
			call.Errors += s.Value
		}
	},
	"apiserver_response_sizes_sum":           func(p *Page, s exposition.Series) { p.call(s).Bytes += s.Value },
	"apiserver_request_duration_seconds_sum": func(p *Page, s exposition.Series) { p.call(s).Seconds += s.Value },

	"apiserver_flowcontrol_dispatched_requests_total": func(p *Page, s exposition.Series) {
		p.flow(s).Requests += s.Value
	},
	"apiserver_flowcontrol_rejected_requests_total": func(p *Page, s exposition.Series) {
		p.flow(s).Rejected += s.Value
	},
	"apiserver_flowcontrol_request_execution_seconds_sum": func(p *Page, s exposition.Series) {
		p.flow(s).Seconds += s.Value
	},

	"workqueue_depth":                        func(p *Page, s exposition.Series) { p.queue(s).Depth += s.Value },
	"workqueue_adds_total":                   func(p *Page, s exposition.Series) { p.queue(s).Adds += s.Value },
	"workqueue_retries_total":                func(p *Page, s exposition.Series) { p.queue(s).Retries += s.Value },
	"workqueue_work_duration_seconds_count":  func(p *Page, s exposition.Series) { p.queue(s).Done += s.Value },
	"workqueue_work_duration_seconds_sum":    func(p *Page, s exposition.Series) { p.queue(s).WorkSeconds += s.Value },
	"workqueue_queue_duration_seconds_count": func(p *Page, s exposition.Series) { p.queue(s).Taken += s.Value },
	"workqueue_queue_duration_seconds_sum":   func(p *Page, s exposition.Series) { p.queue(s).WaitSeconds += s.Value },
	"workqueue_unfinished_work_seconds": func(p *Page, s exposition.Series) {
		p.queue(s).UnfinishedSeconds = s.Value
	},
	"workqueue_longest_running_processor_seconds": func(p *Page, s exposition.Series) {
		p.queue(s).LongestSeconds = s.Value
	},

	"node_collector_zone_size":               func(p *Page, s exposition.Series) { p.zone(s).Nodes = s.Value },
	"node_collector_unhealthy_nodes_in_zone": func(p *Page, s exposition.Series) { p.zone(s).Unhealthy = s.Value },
	"node_collector_evictions_total":         func(p *Page, s exposition.Series) { p.zone(s).Evictions = &s.Value },
	// Before Kubernetes 1.24, the evictions have only this name.
	"node_collector_evictions_number": func(p *Page, s exposition.Series) { p.zone(s).Evictions = &s.Value },
}

// Parse reads a /metrics page. The page has no timestamps, so the caller passes the time of the request as at.
func Parse(r io.Reader, at time.Time) (*Page, error) {
	// On EKS, the scheduler's page has only scheduler_ series. None of them is read, but the page is still valid.
	isScheduler := false
	all, err := exposition.Select(r, func(family, _ []byte) bool {
		isScheduler = isScheduler || bytes.HasPrefix(family, []byte("scheduler_"))
		return families[string(family)] != nil
	})
	if err != nil {
		return nil, err
	}
	if len(all) == 0 && !isScheduler {
		return nil, errors.New("its response has none of the usual metrics")
	}
	p := &Page{
		at: at, calls: map[[2]string]*snapshot.APICall{}, flows: map[string]*snapshot.Flow{},
		queues: map[string]*snapshot.Queue{}, zones: map[string]*snapshot.Zone{},
	}
	for _, series := range all {
		if read := families[series.Family]; read != nil {
			read(p, series)
		}
	}
	return p, nil
}

// StartedAt returns when the process started, or the zero time if the page does not say.
func (p *Page) StartedAt() time.Time {
	if p.started == 0 {
		return time.Time{}
	}
	return time.Unix(int64(p.started), 0)
}

// SameProcess reports whether both pages come from the same process. They do not after a restart, or if a load balancer
// chose another server.
func (p *Page) SameProcess(earlier *Page) bool {
	return math.Abs(p.started-earlier.started) < 1 && orZero(p.process.CPUSeconds) >= orZero(earlier.process.CPUSeconds)
}

func (p *Page) isLeader() bool { return p.process.Leader != nil && *p.process.Leader }

// getOrAdd returns the map's entry for key. If there is none, it first adds initial.
func getOrAdd[K comparable, V any](entries map[K]*V, key K, initial V) *V {
	if entries[key] == nil {
		entries[key] = &initial
	}
	return entries[key]
}

func (p *Page) call(s exposition.Series) *snapshot.APICall {
	verb, resource := s.Label("verb"), s.Label("resource")
	if sub := s.Label("subresource"); sub != "" {
		resource += "/" + strings.TrimPrefix(sub, "/")
	}
	return getOrAdd(p.calls, [2]string{verb, resource}, snapshot.APICall{Verb: verb, Resource: resource})
}

func (p *Page) flow(s exposition.Series) *snapshot.Flow {
	name := s.Label("flow_schema")
	return getOrAdd(p.flows, name, snapshot.Flow{Name: name})
}

func (p *Page) queue(s exposition.Series) *snapshot.Queue {
	return getOrAdd(p.queues, s.Label("name"), snapshot.Queue{Name: s.Label("name")})
}

// zone returns the entry for the series' zone, named REGION/ZONE. The node controller joins the two parts of the label
// with a NUL between colons.
func (p *Page) zone(s exposition.Series) *snapshot.Zone {
	name := strings.Trim(strings.ReplaceAll(s.Label("zone"), ":\x00:", "/"), "/")
	return getOrAdd(p.zones, name, snapshot.Zone{Name: name})
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}
