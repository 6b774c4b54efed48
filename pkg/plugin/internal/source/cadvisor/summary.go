package cadvisor

import (
	"errors"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Summary is the CPU part of a kubelet's /stats/summary.
type Summary struct {
	Node struct {
		NodeName         string           `json:"nodeName"`
		SystemContainers []containerStats `json:"systemContainers"`
	} `json:"node"`
	Pods []podStats `json:"pods"`
}

type podStats struct {
	PodRef struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		UID       string `json:"uid"`
	} `json:"podRef"`
	CPU        cpuStats         `json:"cpu"`
	Containers []containerStats `json:"containers"`
}

type containerStats struct {
	Name string   `json:"name"`
	CPU  cpuStats `json:"cpu"`
}

type cpuStats struct {
	Time           time.Time `json:"time"`
	UsageNanoCores *float64  `json:"usageNanoCores"`
	PSI            struct {
		Some struct {
			Total float64 `json:"total"`
			Avg10 float64 `json:"avg10"`
			Avg60 float64 `json:"avg60"`
		} `json:"some"`
	} `json:"psi"`
}

// maxSummaryBytes is about twenty times the summary of a node with 250 pods.
const maxSummaryBytes = 16 << 20

// ParseSummary parses the response of a kubelet's /stats/summary. It uses version 2 of Go's JSON package, because
// the summaries are most of what the view of one workload decodes.
func ParseSummary(r io.Reader) (*Summary, error) {
	var s Summary
	// A kubelet writes no name twice, so the decoder need not look for that.
	err := json.UnmarshalRead(io.LimitReader(r, maxSummaryBytes), &s, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil, err
	}
	if s.Node.NodeName == "" {
		return nil, errors.New("the response is not a kubelet summary")
	}
	return &s, nil
}

// Attach sets the CPU pressure of each pod and running container from the summary.
func (s *Summary) Attach(pods []*snapshot.Pod) {
	byName := make(map[snapshot.Key]*snapshot.Pod, len(pods))
	for _, pod := range pods {
		byName[pod.Key] = pod
	}
	for _, stats := range s.Pods {
		pod := byName[snapshot.Key{Namespace: stats.PodRef.Namespace, Name: stats.PodRef.Name}]
		if pod == nil || pod.UID != stats.PodRef.UID {
			continue
		}
		pod.Pressure = stats.CPU.pressure()
		for _, container := range stats.Containers {
			if c := pod.Container(container.Name); c != nil && container.isCurrentRun(c) {
				c.Pressure = container.CPU.pressure()
			}
		}
	}
}

// isCurrentRun reports whether the stats belong to the container's current run. After a restart, the summary keeps the
// previous run for a while.
func (s containerStats) isCurrentRun(c *snapshot.Container) bool {
	return c.Waiting == "" && !s.CPU.Time.Before(c.StartedAt)
}

// pressure returns the CPU pressure. It returns nil if the values are out of range, or if the kernel does not measure
// pressure, which shows as a total of zero.
func (c cpuStats) pressure() *snapshot.Pressure {
	p := &snapshot.Pressure{Time: c.Time.UTC(), Avg10: c.PSI.Some.Avg10, Avg60: c.PSI.Some.Avg60}
	if c.PSI.Some.Total <= 0 || !p.Valid() {
		return nil
	}
	return p
}

// System returns the usage of the kubelet and of the container runtime.
func (s *Summary) System() snapshot.SystemUsage {
	usageOf := func(name string) *int64 {
		for _, container := range s.Node.SystemContainers {
			usage := container.CPU.UsageNanoCores
			if container.Name == name && usage != nil && *usage >= 0 && *usage <= snapshot.MaxFigure {
				return new(cpu.Millicores(int64(*usage)))
			}
		}
		return nil
	}
	return snapshot.SystemUsage{Kubelet: usageOf("kubelet"), Runtime: usageOf("runtime")}
}
