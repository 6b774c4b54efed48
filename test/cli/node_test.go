package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const podLevelAndFinished = `
{apiVersion: v1, kind: Pod, metadata: {name: whole, namespace: bank}, status: {phase: Pending},
 spec: {nodeName: worker-1, resources: {requests: {cpu: 60m}}, containers: [{name: app}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: done, namespace: bank}, status: {phase: Succeeded},
 spec: {nodeName: worker-1, containers: [{name: app, resources: {requests: {cpu: "1"}}}]}}`

func TestNodeCountsAsTheSchedulerDoes(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, podLevelAndFinished)
		for _, args := range []string{"node", "nodes worker-1", "no -l pool=general"} {
			n := reportOf(t, live, strings.Fields(args)...).Nodes[0]
			plugintest.Figure(t, args+": requested", n.RequestedMillicores, 860)
			plugintest.Figure(t, args+": limits", n.LimitMillicores, 2000)
			plugintest.Figure(t, args+": use outside pods", n.OutsidePodsMillicores, 360)
			plugintest.Figure(t, args+": free", n.FreeMillicores, 3040)
			plugintest.Figure(t, args+": percent of capacity", n.PercentOf.NodeCapacity, 25)
		}
		plugintest.Contains(t, live.Text(t, "node"),
			"kubectl 1.34's describe node shows 800m requested",
			"340m 400m shop/api-7f-b")
		plugintest.Contains(t, live.Text(t, "node", "-o", "wide"),
			"kubectl top node shows 25%: it divides the whole machine's usage by allocatable")
		live.Fails(t, []string{"node", "worker-2"}, `did you mean "worker-1"?`)
	})
}

func TestTheBudgetAsAGate(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding)
		exit := func(args string) int { return live.Run(t, strings.Fields("node --fail-on=warning "+args)...).Code }
		for args, want := range map[string]int{
			"--node-budget=800m":           0,
			"--node-budget=799m":           3,
			"--node-budget=3 -l pool=none": 1,
			"--node-budget=3Gi":            1,
		} {
			if got := exit(args); got != want {
				t.Errorf("%s: exit %d, want %d", args, got, want)
			}
		}
		server.Handle("/api/v1/pods", fakeapi.Status(http.StatusForbidden))
		if got := exit("--node-budget=3"); got != 1 {
			t.Errorf("exit %d without the pods", got)
		}
	})
}

func TestAFileSavedByPodGivesNoNodeTotal(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, podLevelAndFinished)
		path := tempFile(t, "saved.json", "")
		live.Text(t, "pod", "--save", path)
		if r := reportOf(t, plugin, "node", "-f", path); r.Nodes[0].RequestedMillicores != nil || len(r.Gaps) == 0 {
			t.Errorf("got %+v", r)
		}
	})
}

const taintedNode = `
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
spec: {taints: [{key: gpu, effect: NoSchedule}]}
status: {capacity: {cpu: "64"}}`

func TestHowFarShortTheBestNodeFalls(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, taintedNode, readFile(t, unschedulableFile))
		plugintest.Contains(t, live.Text(t, "pod", "big"), "The best, worker-1, has 3100m free: 400m short")
	})
}

func TestAListSaysWhetherTheRequestsOutlastTheLargestNode(t *testing.T) {
	t.Parallel()
	node := func(name, allocatable, request string) string {
		return yamlStream(
			object("v1 Node "+name, "{}")+"status: {allocatable: {cpu: "+allocatable+"}}",
			object("v1 Pod on-"+name, "{nodeName: "+name+", containers: [{name: app, resources: {requests: {cpu: "+
				request+"}}}]}")+"status: {phase: Running}")
	}
	for request, want := range map[string]string{
		"3000m": "add up to 4000m, and without the largest node 4000m is allocatable, which in total is enough",
		"3001m": "1m would not fit if it failed",
	} {
		p := plugin.WithStdin(yamlStream(node("small", "4", "1"), node("large", "8", request)))
		plugintest.Contains(t, p.Text(t, "node", "-f", "-"), want)
	}
}
