package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// overlapping is copies of the shop's Deployment, with their pods and HPAs, that all have one selector.
func overlapping(t *testing.T, copies int) string {
	t.Helper()
	documents := strings.Split(readFile(t, shopFile), "---\n")
	all, workload := documents[:2:2], strings.Join(documents[2:], "---\n")
	for i := range copies {
		all = append(all, strings.ReplaceAll(workload, "name: api", fmt.Sprintf("name: api%02d", i)))
	}
	return tempFile(t, "overlapping.yaml", strings.Join(all, "---\n"))
}

func TestACrowdOfHPAsIsReplayedPodByPodOnlyWhenNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		copies     int
		args       string
		wantPods   int
		wantRivals string
	}{
		{11, "hpa", 22, "and 7 more"},
		{60, "hpa", 0, "and 56 more"},
		{60, "hpa api00", 120, "and 56 more"},
		{60, "pod deploy/api00", 120, "and 56 more"},
	} {
		r := reportOf(t, plugin, append(strings.Fields(c.args), "-f", overlapping(t, c.copies))...)
		if hpa := r.HPAs[0]; len(hpa.Pods) != c.wantPods || !plugintest.Is(hpa.DesiredReplicas, 2) {
			t.Errorf("%+v gives %+v", c, hpa)
		}
		plugintest.Contains(t, r.Finding("hpa-ambiguous").Summary, "HPAs api01, api02, api03 "+c.wantRivals)
		if c.wantPods == 0 {
			plugintest.Contains(t, fmt.Sprint(r.Gaps), "more than 10 HPAs select the same pods")
		}
	}
}

func TestTenContainersOfAWorkloadGetATrial(t *testing.T) {
	t.Parallel()
	var specs, uses []string
	for i := range 14 {
		specs = append(specs, fmt.Sprintf("{name: c%d, resources: {limits: {cpu: 20m}}}", i))
		uses = append(uses, fmt.Sprintf("{name: c%d, usage: {cpu: 19m}}", i))
	}
	dump := fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: busy}, spec: {containers: [%s]}, "+
		"status: {phase: Running}}\n---\n{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, "+
		"metadata: {name: busy}, containers: [%s]}", strings.Join(specs, ", "), strings.Join(uses, ", "))
	var found, tried int
	for _, f := range reportOf(t, plugin.Reading(dump), "pod", "-f", "-").Findings {
		if f.ID == "near-limit" && len(f.Advice) > 0 {
			found++
			if f.Advice[0].Effect != "" {
				tried++
			}
		}
	}
	if found != 14 || tried != 10 {
		t.Errorf("%d have advice, and %d an effect", found, tried)
	}
}

func TestSamplesInAnyOrderGiveTheNewest(t *testing.T) {
	t.Parallel()
	documents := []string{readFile(t, shopFile)}
	for _, second := range []int{30, 45, 15, 45} {
		sample := fmt.Sprintf(`timestamp: "2026-03-01T12:00:%dZ", window: 15s`, second)
		const header = "{apiVersion: metrics.k8s.io/v1beta1, kind: %s, metadata: {name: %s, namespace: shop}, %s, %s}\n"
		use := fmt.Sprintf("usage: {cpu: %dm}", second)
		documents = append(documents, fmt.Sprintf(header, "NodeMetrics", "worker-1", sample, use),
			fmt.Sprintf(header, "PodMetrics", "api-7f-a", sample, "containers: [{name: app, "+use+"}]"))
	}
	for range 2 {
		dump := plugin.Reading(strings.Join(documents, "---\n"))
		plugintest.Figure(t, "pod", reportOf(t, dump, "api-7f-a", "-f", "-").Pods[0].UsageMillicores, 45)
		plugintest.Figure(t, "node", reportOf(t, dump, "node", "-f", "-").Nodes[0].UsageMillicores, 45)
		slices.Reverse(documents)
	}
}
