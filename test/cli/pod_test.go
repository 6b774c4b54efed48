package cli

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestPodAgainstEachDenominator(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding)
		pod := reportOf(t, live, "pod", "api-7f-b").Pods[0]
		of := pod.PercentOf
		plugintest.Figure(t, "use", pod.UsageMillicores, 340)
		plugintest.Figure(t, "percent of the request", of.Request, 85)
		plugintest.Figure(t, "percent of the limit", of.Limit, 34)
		plugintest.Figure(t, "percent of the HPA's target", of.HPATarget, 170)
		plugintest.Figure(t, "percent of a core", of.Core, 34)
		plugintest.Figure(t, "percent of the node", of.NodeCapacity, 8.5)
		if got := pod.Throttling; got == nil || got.PercentOfPeriods != 40 || got.QuotaMilliseconds != 100 {
			t.Errorf("throttling is %+v", got)
		}
		plugintest.Contains(t, live.Text(t, "pod", "api-7f-b"),
			"shop/api-7f-b uses 340m", "held back by its CPU limit", "Irix", "Solaris", "scales up from 2 to 4")
	})
}

func TestWaysToSelectPods(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding)
		worstFirst := []string{"api-7f-b", "api-7f-a"}
		for args, want := range map[string][]string{
			"pod":                   worstFirst,
			"po -A":                 worstFirst,
			"pods -l app=api":       worstFirst,
			"pod deploy/api":        worstFirst,
			"pod api-7f-a api-7f-b": worstFirst,
			"pod pod/api-7f-a":      {"api-7f-a"},
			"pod -l app=none":       nil,
			"pod -n bank":           nil,

			"pod --field-selector=metadata.name=api-7f-a": {"api-7f-a"},
		} {
			for source, extra := range map[string][]string{"cluster": nil, "file": {"-f", shopFile}} {
				got := podNames(reportOf(t, live, append(strings.Fields(args), extra...)...))
				if !slices.Equal(got, want) {
					t.Errorf("%s from a %s: got %q, want %q", args, source, got, want)
				}
			}
		}
	})
}

const hpaOfShard = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shard, namespace: shop}
spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: example.com/v1, kind: Shard, name: one}}`

// serveShards adds the custom kind Shard. Its only object has a scale subresource that selects the shop's pods.
func serveShards(server *fakeapi.Server) {
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		// Handle("/api$") would also match the objects named api.
		if r.URL.Path == "/api" {
			next = fakeapi.Body(`{"kind": "APIVersions", "versions": []}`)
		}
		next(w, r)
	})
	server.Handle("/apis$", fakeapi.Body(`{
		"kind": "APIGroupList",
		"groups": [{"name": "example.com", "versions": [{"groupVersion": "example.com/v1", "version": "v1"}]}]
	}`))
	server.Handle("/apis/example.com/v1$", fakeapi.Body(`{
		"kind": "APIResourceList",
		"groupVersion": "example.com/v1",
		"resources": [
			{"name": "shards", "singularName": "shard", "kind": "Shard", "namespaced": true, "verbs": ["get"]}
		]
	}`))
	server.Handle("/shards/one/scale", fakeapi.Body(`{
		"kind": "Scale",
		"metadata": {"namespace": "shop"},
		"spec": {"replicas": 2},
		"status": {"replicas": 2, "selector": "app=api"}
	}`))
}

func TestACustomKindIsReadThroughScale(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding, hpaOfShard)
		serveShards(server)
		if pods := reportOf(t, live, "pod", "shard/one").Pods; len(pods) != 2 {
			t.Errorf("got %+v", pods)
		}
		if r := reportOf(t, live, "hpa", "shard"); r.Finding("hpa-ambiguous") == nil {
			t.Errorf("two HPAs select these pods, but got %+v", r.Findings)
		}
	})
}

func TestWhatCannotBeReadIsAGap(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		for _, c := range []struct {
			path string
			code int32
			want []string
		}{
			{"metrics.k8s", http.StatusNotFound, []string{"no metrics API", "Install metrics-server", "400m request"}},
			// The gap goes straight on to Prometheus. Nobody is told to ask for nodes/proxy, which also allows exec.
			{"/nodes", http.StatusForbidden, []string{
				"you may not get nodes/proxy. Pass --prometheus to read it from Prometheus. unknown",
				"--node-cpus", "uses 340m",
			}},
			{"horizontalpodautoscalers", http.StatusForbidden, []string{"Whether an HPA scales", "uses 340m"}},
		} {
			server, live := newShop(t, encoding)
			server.Handle(c.path, fakeapi.Status(c.code))
			plugintest.Contains(t, live.Text(t, "pod", "api-7f-b"), c.want...)
		}
	})
}

func TestANewPodsSpikeIsTracedToItsReplicaSet(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShopInRollout(t, encoding)
		for _, args := range []string{"pod api-9c-n", "pod deploy/api", "hpa api"} {
			plugintest.Contains(t, live.Text(t, strings.Fields(args)...), "The cause was the rollout of revision 2.")
		}
	})
}

func TestManifestsAloneShowTheSettings(t *testing.T) {
	t.Parallel()
	deployment, hpa := shopManifests(t)
	r := reportOf(t, plugin.WithStdin(deployment+"---\n"+hpa), "pod", "-f", "-")
	if len(r.Pods) != 1 || r.Pods[0].UsageMillicores != nil || len(r.Gaps) == 0 {
		t.Fatalf("got %+v", r)
	}
	plugintest.Figure(t, "request", r.Pods[0].RequestMillicores, 400)
}
