package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestPodAgainstEachDenominator(t *testing.T) {
	t.Parallel()
	_, live := newShop(t)
	pod := reportOf(t, live, "pod", "api-7f-b").Pods[0]
	of := pod.PercentOf
	for name, ok := range map[string]bool{
		"use": plugintest.Is(pod.UsageMillicores, 340), "request": plugintest.Is(of.Request, 85), "limit": plugintest.Is(of.Limit, 34),
		"target": plugintest.Is(of.HPATarget, 170), "core": plugintest.Is(of.Core, 34), "node": plugintest.Is(of.NodeCapacity, 8.5),
		"throttling": pod.Throttling != nil && pod.Throttling.PercentOfPeriods == 40 && pod.Throttling.QuotaMilliseconds == 100,
	} {
		if !ok {
			t.Errorf("%s is wrong in %+v", name, pod)
		}
	}
	plugintest.Contains(t, live.Text(t, "pod", "api-7f-b"), "shop/api-7f-b uses 340m", "held back by its CPU limit", "Irix", "Solaris", "scales up from 2 to 4")
}

func TestWaysToSelectPods(t *testing.T) {
	t.Parallel()
	_, live := newShop(t)
	worstFirst := []string{"api-7f-b", "api-7f-a"}
	for args, want := range map[string][]string{
		"pod": worstFirst, "po -A": worstFirst, "pods -l app=api": worstFirst, "pod deploy/api": worstFirst,
		"pod api-7f-a api-7f-b": worstFirst, "pod pod/api-7f-a": {"api-7f-a"}, "pod --sort-by=name": {"api-7f-a", "api-7f-b"},
		"pod --field-selector=metadata.name=api-7f-a": {"api-7f-a"}, "pod -l app=none": nil, "pod -n bank": nil,
	} {
		for source, extra := range map[string][]string{"cluster": nil, "file": {"-f", shopFile}} {
			var got []string
			for _, pod := range reportOf(t, live, append(strings.Fields(args), extra...)...).Pods {
				got = append(got, pod.Name)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s from a %s: got %q, want %q", args, source, got, want)
			}
		}
	}
}

func TestACustomKindIsReadThroughScale(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: shard, namespace: shop},
		spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: example.com/v1, kind: Shard, name: one}}}`)
	server.Handle("/api$", fakeapi.Body(`{"kind": "APIVersions", "versions": []}`))
	server.Handle("/apis$", fakeapi.Body(`{"kind": "APIGroupList", "groups": [{"name": "example.com", "versions": [{"groupVersion": "example.com/v1", "version": "v1"}]}]}`))
	server.Handle("/apis/example.com/v1$", fakeapi.Body(`{"kind": "APIResourceList", "groupVersion": "example.com/v1",
		"resources": [{"name": "shards", "singularName": "shard", "kind": "Shard", "namespaced": true, "verbs": ["get"]}]}`))
	server.Handle("/shards/one/scale", fakeapi.Body(`{"kind": "Scale", "metadata": {"namespace": "shop"}, "spec": {"replicas": 2}, "status": {"replicas": 2, "selector": "app=api"}}`))
	if pods := reportOf(t, live, "pod", "shard/one").Pods; len(pods) != 2 {
		t.Errorf("got %+v", pods)
	}
	if r := reportOf(t, live, "hpa", "shard"); r.Finding("hpa-ambiguous") == nil {
		t.Errorf("two HPAs select these pods, but got %+v", r.Findings)
	}
}

func TestWhatCannotBeReadIsAGap(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path string
		code int32
		want []string
	}{
		{"metrics.k8s.io", http.StatusNotFound, []string{"no metrics API", "Install metrics-server", "request 400m"}},
		{"/nodes", http.StatusForbidden, []string{"nodes/proxy", "also allows exec", "--node-cpus", "uses 340m"}},
		{"horizontalpodautoscalers", http.StatusForbidden, []string{"Whether an HPA scales", "uses 340m"}},
	} {
		server, live := newShop(t)
		server.Handle(c.path, fakeapi.Status(c.code))
		plugintest.Contains(t, live.Text(t, "pod", "api-7f-b"), c.want...)
	}
}

func TestManifestsAloneShowTheSettings(t *testing.T) {
	t.Parallel()
	documents := strings.Split(readFile(t, shopFile), "---\n")
	r := reportOf(t, plugin.Reading(documents[2]+"---\n"+documents[3]), "pod", "-f", "-")
	if len(r.Pods) != 1 || r.Pods[0].UsageMillicores != nil || !plugintest.Is(r.Pods[0].RequestMillicores, 400) || len(r.Gaps) == 0 {
		t.Errorf("got %+v", r)
	}
}

func TestEveryPodAndHPAOfTheDemoFitsEightyColumns(t *testing.T) {
	t.Parallel()
	demo := reportOf(t, plugin, "pod", "--demo", "-n", "shop")
	var runs []string
	for _, pod := range demo.Pods {
		runs = append(runs, "pod "+pod.Name)
	}
	for _, hpa := range demo.HPAs {
		runs = append(runs, "hpa "+hpa.Name)
	}
	if len(runs) < 10 {
		t.Fatalf("the demo has only %q", runs)
	}
	for _, args := range runs {
		for line := range strings.Lines(plugin.Text(t, strings.Fields(fmt.Sprint(args, " --demo"))...)) {
			isCommand := strings.HasPrefix(strings.TrimSpace(line), "kubectl --context") // never wrapped, so that it can be pasted
			if utf8.RuneCountInString(strings.TrimSuffix(line, "\n")) > 80 && !isCommand {
				t.Errorf("%s: %q is too long", args, line)
			}
		}
	}
}
