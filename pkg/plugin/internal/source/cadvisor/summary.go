package cadvisor

import (
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Summary is the CPU part of a kubelet's /stats/summary.
type Summary struct {
	Node struct {
		NodeName         string
		SystemContainers []containerStats
	}
	Pods []podStats
}

type podStats struct {
	PodRef     struct{ Name, Namespace, UID string }
	CPU        cpuStats
	Containers []containerStats
}

type containerStats struct {
	Name string
	CPU  cpuStats
}

type cpuStats struct {
	Time           time.Time
	UsageNanoCores *float64
	PSI            struct {
		Some struct{ Total, Avg10, Avg60 float64 }
	}
}

// maxSummaryBytes is some twenty times the summary of a node with 250 pods.
const maxSummaryBytes = 16 << 20

// ParseSummary reads a summary.
func ParseSummary(r io.Reader) (*Summary, error) {
	var s Summary
	if err := json.NewDecoder(io.LimitReader(r, maxSummaryBytes)).Decode(&s); err != nil {
		return nil, err
	}
	if s.Node.NodeName == "" {
		return nil, errors.New("the answer is no summary")
	}
	return &s, nil
}

// Attach gives each pod and running container its pressure.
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
		for _, k := range stats.Containers {
			if c := pod.Container(k.Name); c != nil && k.isPresentRun(c) {
				c.Pressure = k.CPU.pressure()
			}
		}
	}
}

// isPresentRun passes over an earlier run, which the summary keeps for a while after a restart.
func (k containerStats) isPresentRun(c *snapshot.Container) bool {
	return c.Waiting == "" && !k.CPU.Time.Before(c.StartedAt)
}

// pressure is nil where the kernel does not measure it, which shows as a total of zero.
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
		for _, k := range s.Node.SystemContainers {
			usage := k.CPU.UsageNanoCores
			if k.Name == name && usage != nil && *usage >= 0 && *usage <= snapshot.MaxFigure {
				return new(cpu.Millicores(int64(*usage)))
			}
		}
		return nil
	}
	return snapshot.SystemUsage{Kubelet: usageOf("kubelet"), Runtime: usageOf("runtime")}
}
