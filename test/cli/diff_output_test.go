package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestDiffOfManyWorkloadsOpensWithTheWorstAndHasOneTotal(t *testing.T) {
	t.Parallel()
	live, manifests := manyApps(t, 4, "api")
	same := apiApp()
	_, p := serve(t, append(live, same.live())...)
	r, text, _ := diffOf(t, p, yamlStream(same.manifest(), manifests))
	var order []string
	for _, o := range r.WhatIf.Outcomes {
		order = append(order, o.Object.Name)
	}
	// Two workloads end at 10 pods of 100m, and two at 7 pods of 300m.
	if total := r.WhatIf.Total; total.BeforeMillicores != 8000 || total.AfterMillicores != 6200 {
		t.Errorf("the total is %+v", total)
	}
	opensWithWorst := strings.HasPrefix(text, "Deployment shop/api0 would")
	if !slices.Equal(order, list("api0", "api2", "api1", "api3")) || !opensWithWorst {
		t.Errorf("the order is %q:\n%s", order, text)
	}
	plugintest.Contains(t, text, "4 workloads change, and 2 of them need attention.", "No change to CPU: deploy/api.",
		"warning deploy/api2 4 to 10 2000m to 1000m hpa-at-max")
}

func TestDiffAsMarkdownFitsAComment(t *testing.T) {
	t.Parallel()
	const githubLimit = 65_536
	for _, prefix := range list("api", strings.Repeat("long-", 11)) {
		live, manifests := manyApps(t, 200, prefix)
		base := tempFile(t, "dump.yaml", yamlStream(live...))
		comment := plugin.WithStdin(manifests).Text(t, "diff", "-f", "-", "--base", base, "-o", "markdown")
		if len(comment) > githubLimit || len(comment) < githubLimit/4 {
			t.Errorf("the comment has %d bytes", len(comment))
		}
		plugintest.Contains(t, comment, "200 workloads change, and 100 of them need attention.", "Not shown:",
			"310 cores in all instead of 400 cores")
	}
}

func TestDiffAsSARIFPointsAtTheChangedLine(t *testing.T) {
	t.Parallel()
	api := apiApp()
	const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: app
          image: api
          resources:
            requests:
              cpu: 500m
              memory: 200Mi
            limits:
              cpu: 2
`
	const patch = `apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: app
          resources:
            requests:
              cpu: 100m
`
	hpa := edited(t, api.hpa(), "["+cpuAt60+"]", `
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 60`)
	server, _ := serve(t, api.live(), api.liveHPA(), teamQuota("requests.memory: 2Gi", "requests.memory: 800Mi"))
	one := func(manifest string, pairs ...string) fileTree {
		return fileTree{"a.yaml": edited(t, manifest, pairs...)}
	}
	for want, files := range map[string]fileTree{
		"hpa-at-max a.yaml:15":    one(deployment, "500m", "100m", "200Mi", "190Mi", "cpu: 2\n", "cpu: 3\n"),
		"replicas-reset a.yaml:5": one(deployment, "replicas: 4", "replicas: 2", "500m", "550m"),
		"quota-blocked a.yaml:16": one(deployment, "500m", "550m", "200Mi", "1Gi"),
		"hpa-at-max a.yaml:7":     one(hpa, "minReplicas: 2", "minReplicas: 1", "maxReplicas: 10", "maxReplicas: 3"),
		"hpa-at-max a.yaml:14":    one(hpa, "Utilization: 60", "Utilization: 10"),
		"quota-blocked a.yaml:5":  one(teamQuota("requests.memory: 500Mi", "")),
		"hpa-at-max cut.yaml:11": {
			"base/api.yaml": deployment, "base/kustomization.yaml": "resources: [api.yaml]",
			"cut.yaml": patch, "kustomization.yaml": "{resources: [base], patches: [{path: cut.yaml}]}",
		},
		"hpa-at-max base/api.yaml:15": {
			"base/api.yaml": edited(t, deployment, "500m", "100m"), "base/kustomization.yaml": "resources: [api.yaml]",
			"kustomization.yaml": "resources: [base]",
		},
	} {
		args := list("diff", "-f", "a.yaml")
		if files["a.yaml"] == "" {
			args = list("diff", "-k", ".")
		}
		result := sarifOf(t, files.plugin(t).With(server.Env(t)...), args...).Results[0]
		at := result.Locations[0].PhysicalLocation
		if got := fmt.Sprint(*result.RuleID, " ", *at.ArtifactLocation.URI, ":", *at.Region.StartLine); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
