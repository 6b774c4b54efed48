package main

import (
	"encoding/json"
	"io"
	"time"
)

// These types have all fields of a real kubelet summary with only_cpu_and_memory, so that the response has a realistic
// size.
type (
	averages struct {
		Total  int64   `json:"total"`
		Avg10  float64 `json:"avg10"`
		Avg60  float64 `json:"avg60"`
		Avg300 float64 `json:"avg300"`
	}
	pressure struct {
		Full averages `json:"full"`
		Some averages `json:"some"`
	}
	cpuStats struct {
		Time                 time.Time `json:"time"`
		UsageNanoCores       int64     `json:"usageNanoCores"`
		UsageCoreNanoSeconds int64     `json:"usageCoreNanoSeconds"`
		PSI                  pressure  `json:"psi"`
	}
	memoryStats struct {
		Time            time.Time `json:"time"`
		AvailableBytes  int64     `json:"availableBytes"`
		UsageBytes      int64     `json:"usageBytes"`
		WorkingSetBytes int64     `json:"workingSetBytes"`
		RSSBytes        int64     `json:"rssBytes"`
		PageFaults      int64     `json:"pageFaults"`
		MajorPageFaults int64     `json:"majorPageFaults"`
		PSI             pressure  `json:"psi"`
	}
	stats struct {
		Name      string      `json:"name,omitempty"`
		StartTime time.Time   `json:"startTime"`
		CPU       cpuStats    `json:"cpu"`
		Memory    memoryStats `json:"memory"`
	}
	podRef struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		UID       string `json:"uid"`
	}
	podStats struct {
		PodRef podRef `json:"podRef"`
		stats
		Containers []stats `json:"containers"`
	}
	nodeStats struct {
		NodeName string `json:"nodeName"`
		stats
		SystemContainers []stats `json:"systemContainers"`
	}
	summaryPage struct {
		Node nodeStats  `json:"node"`
		Pods []podStats `json:"pods"`
	}
)

// pressure returns the percentage of time in which the container cannot run. That is the time for which it is
// throttled, plus a small constant.
func (c container) pressure() float64 { return 0.25 + float64(c.throttled)/2 }

func statsOf(c container) stats {
	age, stamp := clock()
	now := time.UnixMilli(stamp).UTC()
	percent := c.pressure()
	some := averages{int64(age * percent * 1e4), percent, percent, percent}
	nanocores := int64(c.usage) * 1e6
	return stats{
		Name:      c.name,
		StartTime: started,
		CPU:       cpuStats{now, nanocores, int64(age) * nanocores, pressure{some, some}},
		Memory:    memoryStats{now, 384 << 20, 140 << 20, 128 << 20, 120 << 20, 91_000, 12, pressure{}},
	}
}

func writeSummary(w io.Writer, n int) {
	var page summaryPage
	inPods := 0
	for p := pod(n); p < pod(*pods); p += pod(*nodes) {
		uid, exists := uids.Load(p)
		if !exists {
			continue
		}
		entry := podStats{PodRef: podRef{p.name(), p.namespace(), uid.(string)}}
		var whole container
		for _, c := range p.containers() {
			entry.Containers = append(entry.Containers, statsOf(c))
			whole.usage += c.usage
			whole.throttled = max(whole.throttled, c.throttled)
		}
		entry.stats = statsOf(whole)
		page.Pods = append(page.Pods, entry)
		inPods += whole.usage
	}
	page.Node = nodeStats{NodeName: nodeName(n), stats: statsOf(container{usage: inPods + systemMillicores})}
	services := []container{{name: "kubelet", usage: 120}, {name: "runtime", usage: 80}, {name: "pods", usage: inPods}}
	for _, service := range services {
		page.Node.SystemContainers = append(page.Node.SystemContainers, statsOf(service))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(page) // Encoding fails only if the client has disconnected.
}
