package diagnose_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func idsOf(findings []report.Finding) string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, string(f.ID))
	}
	return strings.Join(ids, " ")
}

func TestNodeThresholds(t *testing.T) {
	for _, c := range []struct {
		node, eachUse, eachRequest int64
		want                       string
	}{
		{1000, 200, 400, ""},
		{3599, 850, 900, ""}, {3600, 850, 900, "node-saturated"},
		{1000, 200, 877, ""}, {1000, 200, 878, "node-full-but-idle"},
		{1299, 200, 400, ""}, {1300, 200, 400, "node-outside-pods"},
		{700, 200, 400, ""}, // the windows differ, so the pods can exceed the node
	} {
		s := newScene().use(c.eachUse)
		s.node.Usage[0].Nanocores = c.node * 1e6
		s.eachApp(func(k *snapshot.Container) { k.Request = &c.eachRequest })
		r := diagnose.Nodes(snapshot.NewIndex(s.Snapshot), s.Nodes, diagnose.Options{}, nil)
		if got := idsOf(r.Findings); got != c.want || *r.Nodes[0].OutsidePods != max(0, c.node-4*c.eachUse) {
			t.Errorf("%+v: got %q, %dm outside", c, got, *r.Nodes[0].OutsidePods)
		}
	}
}

func TestControlPlaneThresholds(t *testing.T) {
	queue := func(q snapshot.Queue) snapshot.Process {
		q.Name = cmp.Or(q.Name, "deployment")
		return snapshot.Process{Queues: []snapshot.Queue{q}}
	}
	client := func(user string, hits int) snapshot.Process {
		return snapshot.Process{Dumps: 40, Clients: []snapshot.Client{{User: user, Hits: hits}}}
	}
	for i, c := range []struct {
		process snapshot.Process
		want    string
	}{
		{queue(snapshot.Queue{Retries: 9}), ""}, {queue(snapshot.Queue{Retries: 10}), "controller-hot-loop"},
		{queue(snapshot.Queue{Adds: 900, WorkSeconds: 1}), ""}, {queue(snapshot.Queue{Adds: 30, WorkSeconds: 5}), "controller-hot-loop"},
		{queue(snapshot.Queue{Name: "horizontalpodautoscaler", Adds: 300, Retries: 600, WorkSeconds: 9}), ""},
		{queue(snapshot.Queue{Depth: 500}), ""}, {queue(snapshot.Queue{DepthBefore: 100, Depth: 100}), "controller-backlog"},
		{queue(snapshot.Queue{DepthBefore: 10, Depth: 10, Taken: 2, WaitSeconds: 10}), "controller-backlog"},
		{queue(snapshot.Queue{LongestSeconds: 59}), ""}, {queue(snapshot.Queue{LongestSeconds: 60}), "controller-stuck"},
		{client("noisy", 9), ""}, {client("noisy", 10), "apiserver-heavy-client"}, {client("system:kube-scheduler", 40), ""},
		{snapshot.Process{OpenFiles: new(79.0), MaxFiles: new(100.0)}, ""}, {snapshot.Process{OpenFiles: new(80.0), MaxFiles: new(100.0)}, "fd-pressure"},
		{snapshot.Process{Zones: []snapshot.Zone{{Nodes: 3}}}, ""}, {snapshot.Process{Zones: []snapshot.Zone{{Nodes: 3, Unhealthy: 1}}}, "nodes-unhealthy"},
	} {
		c.process.Component, c.process.Window = snapshot.ControllerManager, 10
		s := &snapshot.Snapshot{ControlPlane: &snapshot.ControlPlane{Processes: []snapshot.Process{c.process}}}
		if got := idsOf(diagnose.ControlPlane(snapshot.NewIndex(s), "", diagnose.Options{}).Findings); got != c.want {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}

func TestSharesOfALimitedControlPlane(t *testing.T) {
	s := newScene().use(500, 100, 100, 100)
	for i, pod := range s.Pods {
		pod.Namespace, pod.Labels = "kube-system", snapshot.Labels{"component": string(snapshot.Components[i])}
	}
	r := diagnose.ControlPlane(snapshot.NewIndex(s.Snapshot), snapshot.APIServer, diagnose.Options{})
	if c := r.Components; len(c) != 1 || *c[0].ShareOfUse != 62.5 || *c[0].ShareOfRequests != 25 || idsOf(r.Findings) != "control-plane-limit" {
		t.Errorf("got %+v", r)
	}
}
