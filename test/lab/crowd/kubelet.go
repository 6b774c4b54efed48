package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// serveKubelet starts the simulated kubelet of node n. The counters are computed for whole seconds, so every rate is
// exact.
func serveKubelet(n int) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics/resource", func(w http.ResponseWriter, _ *http.Request) { writeResourceMetrics(w, n) })
	mux.HandleFunc("GET /stats/summary", func(w http.ResponseWriter, _ *http.Request) { writeSummary(w, n) })
	mux.HandleFunc("GET /metrics/cadvisor", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			writeCadvisorMetrics(w, n)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		writeCadvisorMetrics(zipped, n)
	})
	listener, err := net.Listen("tcp", fmt.Sprint(nodeIP, ":", firstPort+n))
	check(err)
	(&httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}}).StartTLS()
}

// clock returns the age of the containers in seconds, and the timestamp for samples in Unix milliseconds.
func clock() (age float64, stamp int64) {
	now := time.Now().Unix()
	return float64(now - started.Unix()), now * 1000
}

func writeResourceMetrics(w io.Writer, n int) {
	age, stamp := clock()
	total := systemMillicores
	memory := 1 << 30
	for p := pod(n); p < pod(*pods); p += pod(*nodes) {
		for _, c := range p.containers() {
			labels := fmt.Sprintf("{container=%q,namespace=%q,pod=%q}", c.name, p.namespace(), p.name())
			fmt.Fprintf(w, "container_cpu_usage_seconds_total%s %.3f %d\n", labels, age*float64(c.usage)/1000, stamp)
			fmt.Fprintf(w, "container_memory_working_set_bytes%s %d %d\n", labels, 128<<20, stamp)
			fmt.Fprintf(w, "container_start_time_seconds%s %d\n", labels, started.Unix())
			total += c.usage
			memory += 128 << 20
		}
	}
	fmt.Fprintf(w, "node_cpu_usage_seconds_total %.3f %d\n", age*float64(total)/1000, stamp)
	fmt.Fprintf(w, "node_memory_working_set_bytes %d %d\n", memory, stamp)
}

// writeCadvisorMetrics writes the cAdvisor metrics of node n, with a cgroup for each pod and each container. Filler
// series bring the response to a realistic size.
func writeCadvisorMetrics(w io.Writer, n int) {
	type cgroup struct {
		container
		labels string
	}
	var cgroups []cgroup
	for p := pod(n); p < pod(*pods); p += pod(*nodes) {
		uid, exists := uids.Load(p)
		if !exists {
			continue
		}
		add := func(c container, image, id string) {
			path := strings.TrimSuffix(fmt.Sprintf("/kubepods/burstable/pod%s/%s", uid, id), "/")
			cgroups = append(cgroups, cgroup{c, fmt.Sprintf("container=%q,id=%q,image=%q,name=%q,namespace=%q,pod=%q",
				c.name, path, image, id, p.namespace(), p.name())})
		}
		var whole container
		limited := true
		for _, c := range p.containers() {
			add(c, c.image(), p.id(c.name))
			whole.usage += c.usage
			whole.request += c.request
			whole.limit += c.limit
			limited = limited && c.limit > 0
		}
		if !limited {
			whole.limit = 0
		}
		add(whole, "", "")
		add(container{}, "registry.example.com/pause:3.10", p.id("sandbox"))
	}

	age, stamp := clock()
	family := func(name, kind string, value func(container) float64) {
		fmt.Fprintf(w, "# TYPE container_%s %s\n", name, kind)
		needsLimit := strings.HasPrefix(name, "cpu_cfs") || name == "spec_cpu_quota"
		for _, c := range cgroups {
			if c.limit > 0 || !needsLimit {
				fmt.Fprintf(w, "container_%s{%s} %g %d\n", name, c.labels, value(c.container), stamp)
			}
		}
	}
	throttledPeriods := func(c container) float64 { return age * float64(c.throttled) / 10 }
	throttledSeconds := func(c container) float64 { return age * float64(c.throttled) / 200 }
	family("cpu_cfs_periods_total", "counter", func(container) float64 { return age * 10 })
	family("cpu_cfs_throttled_periods_total", "counter", throttledPeriods)
	family("cpu_cfs_throttled_seconds_total", "counter", throttledSeconds)
	family("cpu_usage_seconds_total", "counter", func(c container) float64 { return age * float64(c.usage) / 1000 })
	for i := range 40 {
		name := fmt.Sprintf("filler_%02d_bytes", i)
		family(name, "gauge", func(c container) float64 { return float64(c.usage * i << 12) })
	}
	waitingSeconds := func(c container) float64 { return age * c.pressure() / 100 }
	family("pressure_cpu_waiting_seconds_total", "counter", waitingSeconds)
	family("spec_cpu_period", "gauge", func(container) float64 { return 100000 })
	family("spec_cpu_quota", "gauge", func(c container) float64 { return float64(c.limit * 100) })
	family("spec_cpu_shares", "gauge", func(c container) float64 { return float64(max(2, c.request*1024/1000)) })
	family("start_time_seconds", "gauge", func(container) float64 { return float64(started.Unix()) })
}
