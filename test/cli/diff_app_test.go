package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// app is a Deployment that a test serves as live objects, and whose manifest it then edits.
type app struct {
	name, namespace string
	replicas        int
	// containers are those of the template, and injected is a further container of each pod. Both are flow YAML.
	containers, injected string
	// usage is the millicores of each container in one pod. Each container also uses 100Mi of memory.
	usage map[string]int
	// metadata is added to the live Deployment's metadata.
	metadata string
}

const apiContainer = "{name: app, image: api, resources: {requests: {cpu: 500m, memory: 200Mi}, limits: {cpu: 2}}}"

// apiApp uses 1120m in all. At the usual target of 60%, that is 56% of the requests of its four pods.
func apiApp() app {
	return app{name: "api", namespace: "shop", replicas: 4, containers: apiContainer, usage: map[string]int{"app": 280}}
}

func (s app) named(name string) app {
	s.name = name
	return s
}

func (s app) spec() string {
	return fmt.Sprintf(`  selector: {matchLabels: {app: %s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [%s]
`, s.name, s.containers)
}

// manifest returns the Deployment as it is kept in Git, without a replica count.
func (s app) manifest() string {
	return fmt.Sprintf("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s, namespace: %s}\nspec:\n%s",
		s.name, s.namespace, s.spec())
}

// live returns the Deployment with its pods and their samples.
func (s app) live() string {
	objects := []string{fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %s, namespace: %s, uid: uid-%[1]s, %[3]s}
status: {replicas: %d}
spec:
  replicas: %[4]d
%s`, s.name, s.namespace, s.metadata, s.replicas, s.spec())}
	var usage []string
	for _, name := range slices.Sorted(maps.Keys(s.usage)) {
		usage = append(usage, fmt.Sprintf("{name: %s, usage: {cpu: %dm, memory: 100Mi}}", name, s.usage[name]))
	}
	for i := range s.replicas {
		metadata := fmt.Sprintf("name: %s-7f-%d, namespace: %s, labels: {app: %[1]s, pod-template-hash: 7f}",
			s.name, i, s.namespace)
		objects = append(objects, fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata: {%s, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %s-7f, controller: true}]}
spec: {nodeName: node-a, containers: [%s, %s]}
status:
  phase: Running
  startTime: "2026-01-01T00:00:00Z"
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-01-01T00:00:10Z"}]
`, metadata, s.name, s.containers, s.injected))
		if len(usage) > 0 {
			objects = append(objects, fmt.Sprintf(
				"apiVersion: metrics.k8s.io/v1beta1\nkind: PodMetrics\nmetadata: {%s}\ntimestamp: %q\nwindow: 15s\n"+
					"containers: [%s]\n", metadata, time.Now().UTC().Format(time.RFC3339), strings.Join(usage, ", ")))
		}
	}
	return yamlStream(objects...)
}

const cpuAt60 = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}"

// hpa returns the manifest of the Deployment's HPA.
func (s app) hpa() string {
	return fmt.Sprintf(`apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %s, namespace: %s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  minReplicas: 2
  maxReplicas: 10
  metrics: [%[3]s]
`, s.name, s.namespace, cpuAt60)
}

// liveHPA returns the HPA with a status, and with any readings in it.
func (s app) liveHPA(readings ...string) string {
	return s.hpa() + fmt.Sprintf("status: {currentReplicas: %d, desiredReplicas: %[1]d, currentMetrics: [%s]}\n",
		s.replicas, strings.Join(readings, ", "))
}

// teamQuota returns a quota in namespace shop. It is a manifest if used is empty.
func teamQuota(hard, used string) string {
	quota := "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: team, namespace: shop}\n" +
		"spec:\n  hard: {" + hard + "}\n"
	if used != "" {
		quota += "status: {hard: {" + hard + "}, used: {" + used + "}}\n"
	}
	return quota
}

const nodeOf8CPUs = `apiVersion: v1
kind: Node
metadata: {name: node-a}
status: {capacity: {cpu: "8"}, allocatable: {cpu: "8"}}
`

// serve starts a cluster with the objects and one node.
func serve(t *testing.T, objects ...string) (*fakeapi.Server, plugintest.Program) {
	t.Helper()
	server := fakeapi.New(t, append(objects, nodeOf8CPUs)...)
	return server, pluginFor(t, server)
}

// diffReport is the JSON output of diff.
type diffReport struct {
	plugintest.Verdict
	Answer    []string
	Backtests []plugintest.Backtest
	WhatIf    struct {
		plugintest.Verdict
		Outcomes      []diffOutcome
		Unchanged     []struct{ Name string }
		Skipped       []struct{ Why string }
		PolicyChanges []diffChange
		Total         struct{ BeforeMillicores, AfterMillicores int }
	}
}

type diffOutcome struct {
	Object                 struct{ Name string }
	Now, Then              diffState
	Settled                *diffState
	Gained, Lost, Worsened []string
	Changes                []diffChange
}

type diffState struct {
	Replicas, RequestMillicores, TotalRequestedMillicores int
	AdmittedReplicas                                      *int
	Headroom                                              struct{ MaxReplicasPercent *float64 }
}

type diffChange struct{ Setting, Container, Before, After string }

// diffOf runs diff on the manifests with --fail-on=warning. It returns the report, the text and the exit code.
func diffOf(
	t *testing.T, p plugintest.Program, manifests string, flags ...string,
) (r diffReport, text string, code int) {
	t.Helper()
	p = p.WithStdin(manifests)
	args := slices.Concat([]string{"diff", "-f", "-", "--fail-on=warning"}, flags)
	data := p.Run(t, append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(cmp.Or(data.Stdout, "{}")), &r); err != nil {
		t.Fatal(err)
	}
	shown := p.Run(t, args...)
	if shown.Code != data.Code {
		t.Errorf("the text exits with %d, and the JSON with %d", shown.Code, data.Code)
	}
	return r, shown.Stdout + shown.Stderr, shown.Code
}
