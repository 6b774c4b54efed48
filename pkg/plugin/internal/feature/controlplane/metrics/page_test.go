package metrics_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/controlplane/metrics"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func page(t *testing.T, seconds float64, text string) *metrics.Page {
	t.Helper()
	p, err := metrics.Parse(strings.NewReader(text+"\n"), time.UnixMilli(int64(1000*seconds)))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAllOfAControllerManagersMetrics(t *testing.T) {
	const template = `# TYPE go_goroutines gauge
go_goroutines 1%[1]d
go_threads 2%[1]d
process_open_fds 3%[1]d
process_max_fds 1024
node_lifecycle_controller_rate_limiter_use 0.5
node_collector_zone_size{zone="eu:` + "\x00" + `:a"} 9
node_collector_unhealthy_nodes_in_zone{zone="eu:` + "\x00" + `:a"} %[1]d
node_collector_evictions_number{zone="eu:` + "\x00" + `:a"} 7
workqueue_depth{name="job"} %[1]d
workqueue_adds_total{name="job"} %[1]d0
workqueue_retries_total{name="job"} %[1]d
workqueue_work_duration_seconds_bucket{name="job",le="1"} 999
workqueue_work_duration_seconds_sum{name="job"} 0.%[1]d
workqueue_work_duration_seconds_count{name="job"} %[1]d00
workqueue_queue_duration_seconds_sum{name="job"} %[1]d000
workqueue_queue_duration_seconds_count{name="job"} %[1]d0000
workqueue_unfinished_work_seconds{name="job"} 4%[1]d
workqueue_longest_running_processor_seconds{name="job"} 5%[1]d`
	got := page(t, 10, fmt.Sprintf(template, 2)).Since(page(t, 0, fmt.Sprintf(template, 1)), snapshot.ControllerManager)
	want := snapshot.Process{
		Component:      snapshot.ControllerManager,
		Window:         10,
		Goroutines:     new(12.0),
		Threads:        new(22.0),
		OpenFiles:      new(32.0),
		MaxFiles:       new(1024.0),
		RateLimiterUse: new(0.5),
		Zones:          []snapshot.Zone{{Name: "eu/a", Nodes: 9, Unhealthy: 2, Evictions: new(7.0)}},
		Queues: []snapshot.Queue{{
			Name:              "job",
			DepthBefore:       1,
			Depth:             2,
			Adds:              10,
			Retries:           1,
			WorkSeconds:       0.1,
			Done:              100,
			WaitSeconds:       1000,
			Taken:             10000,
			UnfinishedSeconds: 42,
			LongestSeconds:    52,
		}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheScrapesOwnCostIsLeftOut(t *testing.T) {
	// The process uses 40m for its real work, and 0.1 CPU-seconds for each scrape.
	calibration := page(t, 0, "process_cpu_seconds_total 5")
	first := page(t, 0.5, "process_cpu_seconds_total 5.12")
	last := page(t, 10.5, "process_cpu_seconds_total 5.62")
	process := last.Since(first, snapshot.APIServer)
	metrics.SubtractScrapeCost(&process, calibration, first)
	if math.Abs(*process.CPUSeconds-0.4) > 1e-9 || math.Abs(*process.ScrapeSeconds-0.1) > 1e-9 {
		t.Errorf("got %v and %v", *process.CPUSeconds, *process.ScrapeSeconds)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("process_cpu_seconds_total 5\nworkqueue_depth{name=\"a\"} NaN\napiserver_request_total{code=\"500\"} 1e3\n")
	f.Add("UserName, Verb\na, list\n")
	f.Fuzz(func(t *testing.T, text string) {
		var clients metrics.Clients
		_ = clients.Add([]byte(text))
		first, err := metrics.Parse(strings.NewReader(text), time.Unix(0, 0))
		if err != nil {
			return
		}
		process := page(t, 10, text).Since(first, snapshot.APIServer)
		clients.AddTo(&process)
		if len(process.Calls) > 0 {
			t.Errorf("equal pages gave calls: %v", process.Calls)
		}
	})
}
