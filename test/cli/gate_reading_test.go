package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestFilesAreReadAsKubectlReadsThem(t *testing.T) {
	t.Parallel()
	web, worker := deployment("web", withRequest), deployment("worker", noRequest)
	with := func(old, changed string) fileTree { return oneFile(strings.Replace(web, old, changed, 1)) }
	const pods = `{"kind": "PodList", "apiVersion": "v1", "items": [
		{"metadata": {"name": "NAME"}, "spec": {"containers": [{"name": "app"}]}}]}`
	const logs = "\n==== START logs for container app of pod shop/a ====\n{\"cut\n---\nno end of line" +
		"==== END logs for container app of pod shop/a ====\n"
	runGateCases(t, []gateCase{
		{
			name: "a merge key", wantText: list("app 300m 500m"),
			files: with(withRequest, "{<<: {requests: {cpu: 100m}, limits: {cpu: 500m}}, requests: {cpu: 300m}}"),
		},
		{
			name: "a repeated key", files: with(withRequest, "{requests: {cpu: 100m, cpu: 2}}"),
			fails: true, wantText: list(`YAML line 11: the key "cpu" appears twice`),
		},
		{name: "a repeated label", files: with("{labels: {app: web}}", "{labels: {app: web, app: web}}")},
		{name: "no separator", files: oneFile(web + "\n" + worker), fails: true, wantText: list(`put a line of "---"`)},
		{name: "an end marker", files: oneFile(web + "\n...\n" + worker), fails: true, wantText: list("all.yaml")},
		{name: "Requests", files: with("requests", "Requests"), fails: true, wantText: list(`write "requests"`)},
		{name: "Spec", files: with("spec:", "Spec:"), fails: true, wantText: list(`write "spec"`)},
		{
			name:  "MinReplicas",
			files: oneFile(web, strings.Replace(autoscaler("Deployment/web"), "minR", "MinR", 1)),
			fails: true, wantText: list(`line 13: HorizontalPodAutoscaler "web": spec.MinReplicas is not a field`),
		},
		{name: "a misspelt kind", files: with("Deployment", "Deploymnet"), fails: true, wantText: list("no such kind")},
		{name: "a label in capitals", files: with("{labels: {", "{labels: {Name: a, ")},
		{
			name: "a kind in lower case", files: with("Deployment", "deployment"), fails: true,
			wantText: list(`write "Deployment"`),
		},
		{
			name: "a quota in lower case", files: oneFile(web, object("v1 resourcequota q", "{}")),
			fails: true, wantText: list(`write "ResourceQuota"`),
		},
		{
			name: "a target in lower case", files: oneFile(worker, autoscaler("deployment/worker")),
			args: "hpa -f .", alarms: list("hpa-missing-request worker"),
		},
		{
			name: "other files", wantText: list("1 used and 5 unrelated"),
			files: fileTree{
				"web.yaml": web, "compose.yaml": "a: 1\na: 2", "values.yaml": "kind: Deployment\nimage: a",
				"tasks.json": "{ // a comment\n\"kind\": \"build\"}", "play.yml": "- hosts: all",
				"._web.yaml": "\x00\x05",
			},
		},
		{
			name: "another file by name", files: fileTree{"web.yaml": web, "values.yaml": "a: 1"},
			args: "-f web.yaml -f values.yaml", fails: true, wantText: list("values.yaml: it is not a snapshot"),
		},
		{
			name: "a broken manifest", files: oneFile(web, "kind: Pod\nspec:\n  a: 1\n b: 2"),
			fails: true, wantText: list("cannot read all.yaml: YAML line 15"),
		},
		{
			name: "a glob", args: "-f k/README.md k/compose.yaml k/more k/web.yaml",
			files: fileTree{
				"k/README.md": "# A", "k/compose.yaml": "a: 1", "k/more/a.yaml": worker, "k/web.yaml": web,
			},
			alarms: list("no-request worker"), wantText: list("1 of 2 workloads"),
		},
		{
			name:  "a name that is a directory too",
			files: fileTree{"a.yaml": yamlStream(web, worker), "web/main.go": ""},
			args:  "-f a.yaml web",
		},
		{
			name: "cluster-info dump", args: "-f dump", alarms: list("no-request a", "no-request b"),
			files: fileTree{
				"dump": strings.Replace(pods, "NAME", "a", 1) + logs + strings.Replace(pods, "NAME", "b", 1) + logs,
			},
			wantText: list("dump:2: Pod default/a", "dump:8: Pod default/b"),
		},
		{name: "-R alone", args: "pod -R", fails: true, wantText: list("-R needs -f")},
	})
}

func TestAChartGetsTheCommandThatRendersIt(t *testing.T) {
	t.Parallel()
	template := deployment("web", "{{- toYaml .Values.resources | nindent 12 }}")
	chart := fileTree{
		"my chart/Chart.yaml": "apiVersion: v2\nname: a", "my chart/templates/web.yaml": template,
		"my chart/templates/quoted/web.yaml": deployment(`"{{ .Release.Name }}"`, withRequest),
		"loose/web.yaml":                     template, "plain/web.yaml": deployment("web", withRequest),
	}
	p := chart.plugin(t)
	command := "helm template 'my chart' | kubectl cpuwhy pod -f -"
	for _, path := range list("my chart", "my chart/templates", "my chart/templates/quoted/web.yaml") {
		p.Fails(t, list("-R", "-f", path), command)
	}
	p.Fails(t, list("-f", "loose"), "helm template CHART")
	plugintest.Contains(t, p.Text(t, "-R", "-f", "plain", "-f", "my chart"), command, "No problem shows")
}

func TestKustomize(t *testing.T) {
	t.Parallel()
	const patch = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: app, resources: {limits: {cpu: 900m}}}, {name: logs}]}}}`
	files := fileTree{
		"base/kustomization.yaml": "resources: [all.yaml]",
		"base/all.yaml": yamlStream(
			deployment("web", withRequest), deployment("web-admin", "{requests: {cpu: 250}}")),
		"prod/kustomization.yml": "resources: [../base]\nnamePrefix: p-\nnamespace: shop\n" +
			"patches: [{path: ./fix/web.yaml}]",
		"prod/fix/web.yaml":     patch,
		"old/Kustomization":     "resources: [../base]\npatchesStrategicMerge: [web.yaml]",
		"old/web.yaml":          patch,
		"cr/kustomization.yaml": "\ufeffresources: [all.yaml]\r\n",
		"cr/all.yaml": strings.ReplaceAll(
			yamlStream(deployment("a", withRequest), deployment("b", withRequest)), "\n", "\r"),
		"lost/kustomization.yaml": "resources: [absent.yaml]",
		"helm/kustomization.yaml": "helmCharts: [{name: a}]",
	}
	runGateCases(t, []gateCase{
		{
			name: "-k", files: files, args: "-k prod", alarms: list("no-request p-web", "unit-slip p-web-admin"),
			wantText: list(withOSSeparator("prod/kustomization.yml:1: Deployment shop/p-web Container logs"),
				withOSSeparator("base/all.yaml:23:")+" Deployment shop/p-web-admin"),
		},
		{name: "-k on files saved otherwise", files: files, args: "-k cr", wantText: list("These 2 workloads")},
		{name: "-k with a name", files: files, args: "-k base web", wantText: list("app 200m none")},
		{name: "-f on an overlay", files: files, args: "-R -f prod", fails: true, wantText: list("Use -k DIR")},
		{
			name: "-f on a patch", files: files, args: "-f prod/fix/web.yaml", fails: true,
			wantText: list("Kustomization prod:"),
		},
		{
			name: "-f on all", files: files, args: "-R -f .", alarms: list("unit-slip web-admin"),
			wantText: list("Use -k DIR", "4 used and 8 not checked"), unwantedText: "same name",
		},
		{
			name: "a file that is absent", files: files, args: "-k lost", fails: true,
			wantText: list("cannot build lost", "absent.yaml"),
		},
		{
			name: "a chart", files: files, args: "-k helm", fails: true,
			wantText: list("kubectl kustomize --enable-helm helm |"),
		},
		{
			name: "an alias within itself", args: "-k .", fails: true, wantText: list("aliases add more"),
			files: fileTree{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": deployment("a", "&a [*a]")},
		},
		{
			name: "and in a patch", args: "-k .", fails: true, wantText: list("aliases add more"),
			files: fileTree{"kustomization.yaml": "patches: [{patch: 'a: &a [*a]'}]"},
		},
		{
			name: "a typo", files: fileTree{"Kustomization": "resource: []"}, args: "-k .", fails: true,
			wantText: list(`"resource"`),
		},
		{
			name: "no kustomization", files: files, args: "-k prod/fix",
			fails: true, wantText: list("-f reads manifests"),
		},
		{name: "with -f", files: files, args: "-k prod -f base", fails: true, wantText: list("-k cannot go with -f")},
	})
}

// withOSSeparator replaces the first slash with the path separator of this operating system.
func withOSSeparator(text string) string {
	return strings.Replace(text, "/", string(filepath.Separator), 1)
}

func TestFindingsGiveTheirLine(t *testing.T) {
	t.Parallel()
	const asJSON = `
{"kind": "List", "apiVersion": "v1", "items": [
	{"kind": "Service", "apiVersion": "v1", "metadata": {"name": "web"}},
	{"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "a"}, "spec": {"containers": [
		{"name": "first", "resources": {"requests": {"cpu": "1"}}},
		{"name": "app"}]}}]}`
	worker := deployment("worker", noRequest)
	for _, c := range []struct {
		name, text string
		line       int
	}{
		{"alone", worker, 11},
		{"after comments and empty documents", "---\n# a\n---\n---\n\n# b\n" + worker, 17},
		{"second", yamlStream(deployment("web", withRequest), worker), 23},
		{"CRLF", strings.ReplaceAll(yamlStream(deployment("web", withRequest), worker), "\n", "\r\n"), 23},
		{"fenced", "\n```yaml\n" + worker + "\n```\n", 13},
		{"in a list", "kind: List\nitems:\n- " + strings.ReplaceAll(worker, "\n", "\n  "), 13},
		{"JSON", asJSON, 6},
	} {
		source := reportOf(t, fileTree{"a.yaml": c.text}.plugin(t), "-f", "a.yaml").Finding("no-request").Source
		if source.File != "a.yaml" || source.Line != c.line {
			t.Errorf("%s: got %+v, want line %d", c.name, source, c.line)
		}
	}
}
