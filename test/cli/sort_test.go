package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// scaledAppFormat is a format string for a Deployment with one pod, the pod's metrics and an HPA.
const scaledAppFormat = `
apiVersion: v1
kind: Pod
metadata: {name: %[1]s, namespace: shop, uid: u%[1]s, labels: {app: %[1]s}}
spec:
  nodeName: worker-1
  containers: [{name: app, resources: {requests: {cpu: %[3]dm}, limits: {cpu: %[4]dm}}}]
status:
  phase: Running
  startTime: "2026-02-01T00:00:00Z"
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-01T00:00:05Z"}]
  containerStatuses: [{name: app, containerID: "containerd://c%[1]s"}]
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: %[1]s, namespace: shop, labels: {app: %[1]s}}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
containers: [{name: app, usage: {cpu: %[2]dm}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: shop}
spec: {replicas: %[6]d, selector: {matchLabels: {app: %[1]s}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  minReplicas: 2
  maxReplicas: 20
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %[5]d}}}]`

// barePod has no figure to sort by, and its name comes first in the alphabet.
const barePod = `
apiVersion: v1
kind: Pod
metadata: {name: a, namespace: shop}
spec: {containers: [{name: app}]}
status: {phase: Pending}`

func TestSortingPodsAndHPAs(t *testing.T) {
	t.Parallel()
	documents := []string{barePod}
	var throttledPercent []counters
	for _, app := range []struct {
		name                                    string
		usage, request, limit, target, replicas int
		throttled                               float64
	}{
		{name: "b", usage: 200, request: 250, limit: 2000, target: 40, replicas: 2, throttled: 10},
		{name: "c", usage: 400, request: 1000, limit: 2000, target: 80, replicas: 2, throttled: 0},
		{name: "d", usage: 100, request: 100, limit: 250, target: 100, replicas: 1, throttled: 0},
		{name: "e", usage: 300, request: 500, limit: 600, target: 20, replicas: 10, throttled: 20},
	} {
		documents = append(documents,
			fmt.Sprintf(scaledAppFormat, app.name, app.usage, app.request, app.limit, app.target, app.replicas))
		throttledPercent = append(throttledPercent, counters{pod: app.name, throttled: app.throttled})
	}
	server := fakeapi.New(t, documents...)
	server.Handle(cadvisorPath, kubeletPage(func(reading int64) (page string) {
		for _, c := range throttledPercent {
			c.unixTime = shopSampledAt + 10*reading
			c.periods = float64(1000 + 100*reading)
			c.throttled *= c.periods / 100
			page += c.rows()
		}
		return page
	}))
	live := pluginFor(t, server)

	checkOrders(t, live, "pod", map[string]string{
		"name":       "a b c d e",
		"cpu":        "c e b d a", // The pods use 400m, 300m, 200m and 100m.
		"request":    "d b e c a", // The percentages are 100, 80, 60 and 40.
		"limit":      "e d c b a", // The percentages are 50, 40, 20 and 10.
		"target":     "e b d c a", // The percentages are 300, 200, 100 and 50.
		"throttling": "e b c d a", // The percentages are 20, 10, 0 and 0.
	})
	checkOrders(t, live, "hpa", map[string]string{
		"name":     "b c d e",
		"cpu":      "d b e c", // The percentages are 100, 80, 60 and 40.
		"replicas": "e b c d", // The replica counts are 10, 2, 2 and 1.
	})
}

const loadedNodeFormat = `
apiVersion: v1
kind: Node
metadata: {name: %[1]s}
status: {capacity: {cpu: "%[2]d"}}
---
apiVersion: metrics.k8s.io/v1beta1
kind: NodeMetrics
metadata: {name: %[1]s}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
usage: {cpu: %[3]dm}
---
apiVersion: v1
kind: Pod
metadata: {name: on-%[1]s, namespace: shop}
spec: {nodeName: %[1]s, containers: [{name: app, resources: {requests: {cpu: %[4]dm}}}]}
status: {phase: Running}`

// Node b is the largest. It has the highest usage and nearly the highest requests in millicores, but the lowest
// percentages, so sorting by millicores would give a different order.
func TestSortingNodes(t *testing.T) {
	t.Parallel()
	var documents []string
	for _, node := range []struct {
		name                   string
		cpus, usage, requested int
	}{
		{name: "a", cpus: 2, usage: 600, requested: 600},
		{name: "b", cpus: 16, usage: 1600, requested: 3200},
		{name: "c", cpus: 1, usage: 500, requested: 250},
		{name: "d", cpus: 4, usage: 800, requested: 3960},
	} {
		documents = append(documents, fmt.Sprintf(loadedNodeFormat, node.name, node.cpus, node.usage, node.requested))
	}
	checkOrders(t, pluginFor(t, fakeapi.New(t, documents...)), "node", map[string]string{
		"name":    "a b c d",
		"cpu":     "c a d b", // The percentages are 50, 30, 20 and 10.
		"request": "d a c b", // The percentages are 99, 30, 25 and 20.
	})
}

// checkOrders checks the order of the rows for each value of --sort-by. want must cover every value that the command
// offers, and each expected order must differ from the others and from the default order.
func checkOrders(t *testing.T, p plugintest.Program, command string, want map[string]string) {
	t.Helper()
	offered := completions(t, plugin, command+" --sort-by ")
	offered = slices.Sorted(slices.Values(offered[:len(offered)-1])) // The last word is cobra's directive.
	if !slices.Equal(offered, slices.Sorted(maps.Keys(want))) {
		t.Errorf("%s sorts by %q, but not all of those are tested", command, offered)
	}
	order := func(flags ...string) string {
		var names []string
		for _, row := range rowsOf(p.Text(t, append([]string{command, "--no-headers"}, flags...)...)) {
			names = append(names, strings.Fields(row)[0])
		}
		return strings.Join(names, " ")
	}
	givenBy := map[string]string{order(): "no flag"}
	for by, wantOrder := range want {
		if got := order("--sort-by", by); got != wantOrder {
			t.Errorf("%s --sort-by=%s: got %q, want %q", command, by, got, wantOrder)
		}
		if other, taken := givenBy[wantOrder]; taken {
			t.Errorf("%s: the data cannot tell %s from %s", command, by, other)
		}
		givenBy[wantOrder] = by
	}
}
