package controlplane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Each threshold has a case just below it and a case on it. The window is 10 seconds, so a total of 10 is a rate of one
// a second.
func TestControlPlaneThresholds(t *testing.T) {
	queue := func(q snapshot.Queue) snapshot.Process {
		q.Name = cmp.Or(q.Name, "deployment")
		return snapshot.Process{Queues: []snapshot.Queue{q}}
	}
	client := func(user string, hits, dumps int) snapshot.Process {
		return snapshot.Process{Dumps: dumps, Clients: []snapshot.Client{{User: user, Hits: hits}}}
	}
	for i, c := range []struct {
		process snapshot.Process
		want    string
	}{
		{queue(snapshot.Queue{Retries: 9.9}), ""},
		{queue(snapshot.Queue{Retries: 10}), "controller-hot-loop"},
		{queue(snapshot.Queue{Adds: 900, WorkSeconds: 1}), ""},
		{queue(snapshot.Queue{Adds: 29.9, WorkSeconds: 5}), ""},
		{queue(snapshot.Queue{Adds: 30, WorkSeconds: 4.9}), ""},
		{queue(snapshot.Queue{Adds: 30, WorkSeconds: 5}), "controller-hot-loop"},
		{queue(snapshot.Queue{Name: "cronjob", Adds: 300, Retries: 600, WorkSeconds: 9}), ""},
		{queue(snapshot.Queue{Name: "horizontalpodautoscaler", Adds: 300, Retries: 600, WorkSeconds: 9}), ""},
		{queue(snapshot.Queue{Name: "endpoint", Adds: 40, Retries: 60, WorkSeconds: 0.2}), ""},
		{queue(snapshot.Queue{Name: "endpoint_slice", Adds: 40, Retries: 70, WorkSeconds: 0.3}), ""},
		{queue(snapshot.Queue{Name: "job", Adds: 20, Retries: 50, WorkSeconds: 0.2}), ""},
		{queue(snapshot.Queue{Name: "job", Adds: 300, Retries: 300, WorkSeconds: 20}), "controller-hot-loop"},
		{queue(snapshot.Queue{Depth: 500}), ""},
		{queue(snapshot.Queue{DepthBefore: 99, Depth: 100}), ""},
		{queue(snapshot.Queue{DepthBefore: 100, Depth: 99}), ""},
		{queue(snapshot.Queue{DepthBefore: 100, Depth: 100}), "controller-backlog"},
		{queue(snapshot.Queue{DepthBefore: 9, Depth: 9, Taken: 2, WaitSeconds: 10}), ""},
		{queue(snapshot.Queue{DepthBefore: 10, Depth: 10, Taken: 2, WaitSeconds: 9.9}), ""},
		{queue(snapshot.Queue{DepthBefore: 10, Depth: 10, Taken: 2, WaitSeconds: 10}), "controller-backlog"},
		{queue(snapshot.Queue{LongestSeconds: 59}), ""},
		{queue(snapshot.Queue{LongestSeconds: 60}), "controller-stuck"},
		{client("noisy", 24, 100), ""},
		{client("noisy", 25, 100), "apiserver-heavy-client"},
		{client("noisy", 4, 5), ""},
		{client("noisy", 5, 5), "apiserver-heavy-client"},
		{client("system:kube-scheduler", 40, 40), ""},
		{snapshot.Process{OpenFiles: new(79.0), MaxFiles: new(100.0)}, ""},
		{snapshot.Process{OpenFiles: new(80.0), MaxFiles: new(100.0)}, "fd-pressure"},
		{snapshot.Process{Zones: []snapshot.Zone{{Nodes: 3}}}, ""},
		{snapshot.Process{Zones: []snapshot.Zone{{Nodes: 3, Unhealthy: 1}}}, "nodes-unhealthy"},
	} {
		c.process.Component, c.process.Window = snapshot.ControllerManager, 10
		s := &snapshot.Snapshot{ControlPlane: &snapshot.ControlPlane{Processes: []snapshot.Process{c.process}}}
		if got := idsOf(analyze(analysis.Analyzer{}, s, "")); got != c.want {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}

func TestPercentagesOfAControlPlaneWithLimits(t *testing.T) {
	s := fixture.New().Usage(500, 100, 100, 100)
	for i, pod := range s.Pods {
		pod.Namespace, pod.Labels = "kube-system", snapshot.Labels{"component": string(snapshot.Components[i])}
	}
	r := analyze(analysis.Analyzer{}, s.Snapshot, snapshot.APIServer)
	v := r.Components[0]
	got := fmt.Sprintln(len(r.Components), *v.PercentOfUsage, *v.PercentOfRequests, idsOf(r))
	if want := "1 62.5 25 control-plane-limit\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func idsOf(r *report.Report) string {
	ids := slicex.Map(r.Findings, func(f report.Finding) string { return string(f.ID) })
	return strings.Join(slices.Compact(ids), " ")
}
