package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// overlappingHPAsFile writes copies of the shop's Deployment, each with its pods and its HPA, and returns the path of
// the file. All copies have the same selector.
func overlappingHPAsFile(t *testing.T, copies int) string {
	t.Helper()
	documents := strings.Split(readFile(t, shopFile), "---\n")
	all := documents[:2:2]
	workload := strings.Join(documents[2:], "---\n")
	for i := range copies {
		all = append(all, strings.ReplaceAll(workload, "name: api", fmt.Sprintf("name: api%02d", i)))
	}
	return tempFile(t, "overlapping.yaml", strings.Join(all, "---\n"))
}

func TestManyOverlappingHPAsAreReplayedPerPodOnlyWhenNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		copies          int
		args            string
		wantPods        int
		wantOverlapping string
	}{
		{11, "hpa", 22, "and 7 more"},
		{60, "hpa", 0, "and 56 more"},
		{60, "hpa api00", 120, "and 56 more"},
		{60, "pod deploy/api00", 120, "and 56 more"},
	} {
		r := reportOf(t, plugin, append(strings.Fields(c.args), "-f", overlappingHPAsFile(t, c.copies))...)
		if hpa := r.HPAs[0]; len(hpa.Pods) != c.wantPods || !plugintest.Is(hpa.DesiredReplicas, 2) {
			t.Errorf("%+v gives %+v", c, hpa)
		}
		plugintest.Contains(t, r.Finding("hpa-ambiguous").Summary, "HPAs api01, api02, api03 "+c.wantOverlapping)
		if c.wantPods == 0 {
			plugintest.Contains(t, fmt.Sprint(r.Gaps), "more than 10 HPAs select the same pods")
		}
	}
}

func TestAtMostTenContainersOfAWorkloadAreSimulated(t *testing.T) {
	t.Parallel()
	var specs, usages []string
	for i := range 14 {
		specs = append(specs, fmt.Sprintf("{name: c%d, resources: {limits: {cpu: 20m}}}", i))
		usages = append(usages, fmt.Sprintf("{name: c%d, usage: {cpu: 19m}}", i))
	}
	dump := fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: busy}, spec: {containers: [%s]}, "+
		"status: {phase: Running}}\n---\n{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, "+
		"metadata: {name: busy}, containers: [%s]}", strings.Join(specs, ", "), strings.Join(usages, ", "))
	var found, simulated int
	for _, f := range reportOf(t, plugin.WithStdin(dump), "pod", "-f", "-").Findings {
		if f.ID == "near-limit" && len(f.Advice) > 0 {
			found++
			if f.Advice[0].Effect != "" {
				simulated++
			}
		}
	}
	if found != 14 || simulated != 10 {
		t.Errorf("%d have advice, and %d an effect", found, simulated)
	}
}

func TestSamplesInAnyOrderGiveTheNewest(t *testing.T) {
	t.Parallel()
	documents := []string{readFile(t, shopFile)}
	for _, second := range []int{30, 45, 15, 45} {
		sample := fmt.Sprintf(`timestamp: "2026-03-01T12:00:%dZ", window: 15s`, second)
		const header = "{apiVersion: metrics.k8s.io/v1beta1, kind: %s, metadata: {name: %s, namespace: shop}, %s, %s}\n"
		usage := fmt.Sprintf("usage: {cpu: %dm}", second)
		documents = append(documents, fmt.Sprintf(header, "NodeMetrics", "worker-1", sample, usage),
			fmt.Sprintf(header, "PodMetrics", "api-7f-a", sample, "containers: [{name: app, "+usage+"}]"))
	}
	for range 2 {
		dump := plugin.WithStdin(strings.Join(documents, "---\n"))
		plugintest.Figure(t, "pod", reportOf(t, dump, "api-7f-a", "-f", "-").Pods[0].UsageMillicores, 45)
		plugintest.Figure(t, "node", reportOf(t, dump, "node", "-f", "-").Nodes[0].UsageMillicores, 45)
		slices.Reverse(documents)
	}
}
