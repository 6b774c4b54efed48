package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// rowsOf returns the lines of a table, with the padding between columns reduced to one space.
func rowsOf(table string) (rows []string) {
	for line := range strings.Lines(table) {
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	return rows
}

func TestContainersGivesEachRunningContainerARow(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, readFile(t, "testdata/containers.yaml"))
		for flags, want := range map[string][]string{
			"": {
				"api-7f-a 300m 75% 30% 150% 0% -",
				"api-7f-b 340m 85% 34% 170% 40% throttled",
				"web 100m 40% 20% - ? -",
			},
			"--containers": {
				"api-7f-a app 300m 75% 30% - 0% -",
				"api-7f-b app 340m 85% 34% - 40% throttled",
				"web nginx 60m 30% 15% - ? -",
				"web proxy 40m 80% 40% - ? -",
			},
		} {
			got := rowsOf(live.Text(t, strings.Fields("pod --sort-by=name --no-headers "+flags)...))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%q (-want +got):\n%s", flags, diff)
			}
		}
		plugintest.Contains(t, live.Text(t, "pod", "--containers"), "POD CONTAINER USAGE %REQ %LIM xTARGET THROTTLED")
	})
}

// Only the pods of web have a container named proxy. The pod of api is starting up, which would bring its HPA into the
// answer if -c did not filter it out.
func TestAContainerLeavesOutTheHPAsOfOtherPods(t *testing.T) {
	t.Parallel()
	const saved = `
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
workloads:
  - {namespace: shop, name: api, kind: StatefulSet, replicas: 1, selector: app=api}
  - {namespace: shop, name: web, kind: StatefulSet, replicas: 2, selector: app=web}
hpas:
  - {namespace: shop, name: api, target: {kind: StatefulSet, name: api}, minReplicas: 1, maxReplicas: 3,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}}]}
  - {namespace: shop, name: web, target: {kind: StatefulSet, name: web}, minReplicas: 1, maxReplicas: 3,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}}]}
pods:
  - {namespace: shop, name: api-0, labels: {app: api}, phase: Running, startedAt: 2026-03-01T11:59:00Z,
     containers: [{name: app, role: app, requestMillicores: 100, startedAt: 2026-03-01T11:59:00Z}],
     usage: [{time: 2026-03-01T12:00:00Z, containers: [{name: app, nanocores: 900000000}]}]}
  - {namespace: shop, name: web-0, labels: {app: web}, containers: [{name: proxy, role: app}]}
  - {namespace: shop, name: web-1, labels: {app: web}, containers: [{name: proxy, role: app}]}`
	answer := plugin.WithStdin(saved).Text(t, "pod", "-f", "-", "-c", "proxy", "-o", "jsonpath={.answer}")
	if !strings.Contains(answer, "HPA web") || strings.Contains(answer, "HPA api") {
		t.Error(answer)
	}
}

func TestAnHPAsContainerMustExist(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"diluted", "diluted --what-if=load=2"} {
		plugin.Fails(t, strings.Fields("hpa --demo -c nope "+args), `"nope"; deployment/diluted has migrate, proxy`)
	}
	plugin.Fails(t, strings.Fields("hpa --demo -c nope"), `no container is named "nope"`)
	plugin.Text(t, "hpa", "--demo", "-c", "proxy")
	plugin.Text(t, "hpa", "idle", "-f", scenesDir+"/hpas-status-only.yaml", "-c", "unknowable")
}
