package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestFilesAreReadAsKubectlReadsThem(t *testing.T) {
	t.Parallel()
	web, worker := deployment("web", sound), deployment("worker", unrequested)
	with := func(old, changed string) tree { return oneFile(strings.Replace(web, old, changed, 1)) }
	const pods = `{"kind": "PodList", "apiVersion": "v1", "items": [
		{"metadata": {"name": "NAME"}, "spec": {"containers": [{"name": "app"}]}}]}`
	const logs = "\n==== START logs for container app of pod shop/a ====\n{\"cut\n---\nno end of line" +
		"==== END logs for container app of pod shop/a ====\n"
	runGates(t, []gateCase{
		{
			name: "a merge key", says: list("app 300m 500m"),
			files: with(sound, "{<<: {requests: {cpu: 100m}, limits: {cpu: 500m}}, requests: {cpu: 300m}}"),
		},
		{
			name: "a repeated key", files: with(sound, "{requests: {cpu: 100m, cpu: 2}}"),
			fails: true, says: list(`YAML line 11: the key "cpu" is there twice`),
		},
		{name: "a repeated label", files: with("{labels: {app: web}}", "{labels: {app: web, app: web}}")},
		{name: "no separator", files: oneFile(web + "\n" + worker), fails: true, says: list(`put a line of "---"`)},
		{name: "an end marker", files: oneFile(web + "\n...\n" + worker), fails: true, says: list("all.yaml")},
		{name: "Requests", files: with("requests", "Requests"), fails: true, says: list(`write "requests"`)},
		{name: "Spec", files: with("spec:", "Spec:"), fails: true, says: list(`write "spec"`)},
		{
			name:  "MinReplicas",
			files: oneFile(web, strings.Replace(autoscaler("Deployment/web"), "minR", "MinR", 1)),
			fails: true, says: list(`line 13: HorizontalPodAutoscaler "web": spec.MinReplicas is no field`),
		},
		{name: "a misspelt kind", files: with("Deployment", "Deploymnet"), fails: true, says: list("no such kind")},
		{name: "a label in capitals", files: with("{labels: {", "{labels: {Name: a, ")},
		{
			name: "a kind in lower case", files: with("Deployment", "deployment"), fails: true,
			says: list(`write "Deployment"`),
		},
		{
			name: "a quota in lower case", files: oneFile(web, object("v1 resourcequota q", "{}")),
			fails: true, says: list(`write "ResourceQuota"`),
		},
		{
			name: "a target in lower case", files: oneFile(worker, autoscaler("deployment/worker")),
			args: "hpa -f .", alarms: list("hpa-missing-request worker"),
		},
		{
			name: "other files", says: list("1 used and 5 unrelated"),
			files: tree{
				"web.yaml": web, "compose.yaml": "a: 1\na: 2", "values.yaml": "kind: Deployment\nimage: a",
				"tasks.json": "{ // a comment\n\"kind\": \"build\"}", "play.yml": "- hosts: all",
				"._web.yaml": "\x00\x05",
			},
		},
		{
			name: "another file by name", files: tree{"web.yaml": web, "values.yaml": "a: 1"},
			args: "-f web.yaml -f values.yaml", fails: true, says: list("values.yaml: it is not a snapshot"),
		},
		{
			name: "a broken manifest", files: oneFile(web, "kind: Pod\nspec:\n  a: 1\n b: 2"),
			fails: true, says: list("cannot read all.yaml: YAML line 15"),
		},
		{
			name: "a glob", args: "-f k/README.md k/compose.yaml k/more k/web.yaml",
			files:  tree{"k/README.md": "# A", "k/compose.yaml": "a: 1", "k/more/a.yaml": worker, "k/web.yaml": web},
			alarms: list("no-request worker"), says: list("1 of 2 workloads"),
		},
		{
			name: "a name that is a directory too", files: tree{"a.yaml": stream(web, worker), "web/main.go": ""},
			args: "-f a.yaml web",
		},
		{
			name: "cluster-info dump", args: "-f dump", alarms: list("no-request a", "no-request b"),
			files: tree{"dump": strings.Replace(pods, "NAME", "a", 1) + logs + strings.Replace(pods, "NAME", "b",
				1) + logs},
			says: list("dump:2: Pod default/a", "dump:8: Pod default/b"),
		},
		{name: "-R alone", args: "pod -R", fails: true, says: list("-R needs -f")},
	})
}

func TestAChartGetsTheCommandThatRendersIt(t *testing.T) {
	t.Parallel()
	template := deployment("web", "{{- toYaml .Values.resources | nindent 12 }}")
	chart := tree{
		"my chart/Chart.yaml": "apiVersion: v2\nname: a", "my chart/templates/web.yaml": template,
		"my chart/templates/quoted/web.yaml": deployment(`"{{ .Release.Name }}"`, sound),
		"loose/web.yaml":                     template, "plain/web.yaml": deployment("web", sound),
	}
	p, command := chart.plugin(t), "helm template 'my chart' | kubectl cpuwhy pod -f -"
	for _, path := range list("my chart", "my chart/templates", "my chart/templates/quoted/web.yaml") {
		p.Fails(t, list("-R", "-f", path), command)
	}
	p.Fails(t, list("-f", "loose"), "helm template CHART")
	plugintest.Contains(t, p.Text(t, "-R", "-f", "plain", "-f", "my chart"), command, "No fault shows")
}

func TestKustomize(t *testing.T) {
	t.Parallel()
	const patch = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: app, resources: {limits: {cpu: 900m}}}, {name: logs}]}}}`
	files := tree{
		"base/kustomization.yaml": "resources: [all.yaml]",
		"base/all.yaml":           stream(deployment("web", sound), deployment("web-admin", "{requests: {cpu: 250}}")),
		"prod/kustomization.yml": "resources: [../base]\nnamePrefix: p-\nnamespace: shop\n" +
			"patches: [{path: ./fix/web.yaml}]",
		"prod/fix/web.yaml":     patch,
		"old/Kustomization":     "resources: [../base]\npatchesStrategicMerge: [web.yaml]",
		"old/web.yaml":          patch,
		"cr/kustomization.yaml": "\ufeffresources: [all.yaml]\r\n",
		"cr/all.yaml": strings.ReplaceAll(stream(deployment("a", sound), deployment("b", sound)), "\n",
			"\r"),
		"lost/kustomization.yaml": "resources: [absent.yaml]",
		"helm/kustomization.yaml": "helmCharts: [{name: a}]",
	}
	runGates(t, []gateCase{
		{
			name: "-k", files: files, args: "-k prod", alarms: list("no-request p-web", "unit-slip p-web-admin"),
			says: list(slashed("prod/kustomization.yml:1: Deployment shop/p-web Container logs"),
				slashed("base/all.yaml:23:")+" Deployment shop/p-web-admin"),
		},
		{name: "-k on files saved otherwise", files: files, args: "-k cr", says: list("These 2 workloads")},
		{name: "-k with a name", files: files, args: "-k base web", says: list("app 200m none")},
		{name: "-f on an overlay", files: files, args: "-R -f prod", fails: true, says: list("Use -k DIR")},
		{
			name: "-f on a patch", files: files, args: "-f prod/fix/web.yaml", fails: true,
			says: list("Kustomization prod:"),
		},
		{
			name: "-f on all", files: files, args: "-R -f .", alarms: list("unit-slip web-admin"),
			says: list("Use -k DIR", "4 used and 8 not checked"), neverSays: "same name",
		},
		{
			name: "a file that is absent", files: files, args: "-k lost", fails: true,
			says: list("cannot build lost", "absent.yaml"),
		},
		{
			name: "a chart", files: files, args: "-k helm", fails: true,
			says: list("kubectl kustomize --enable-helm helm |"),
		},
		{
			name: "an alias within itself", args: "-k .", fails: true, says: list("aliases add more"),
			files: tree{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": deployment("a", "&a [*a]")},
		},
		{
			name: "and in a patch", args: "-k .", fails: true, says: list("aliases add more"),
			files: tree{"kustomization.yaml": "patches: [{patch: 'a: &a [*a]'}]"},
		},
		{
			name: "a slip", files: tree{"Kustomization": "resource: []"}, args: "-k .", fails: true,
			says: list(`"resource"`),
		},
		{name: "no kustomization", files: files, args: "-k prod/fix", fails: true, says: list("-f reads manifests")},
		{name: "with -f", files: files, args: "-k prod -f base", fails: true, says: list("-k cannot go with -f")},
	})
}

// slashed turns the first slash into this system's separator.
func slashed(text string) string { return strings.Replace(text, "/", string(filepath.Separator), 1) }

func TestFindingsGiveTheirLine(t *testing.T) {
	t.Parallel()
	const asJSON = `
{"kind": "List", "apiVersion": "v1", "items": [
	{"kind": "Service", "apiVersion": "v1", "metadata": {"name": "web"}},
	{"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "a"}, "spec": {"containers": [
		{"name": "first", "resources": {"requests": {"cpu": "1"}}},
		{"name": "app"}]}}]}`
	worker := deployment("worker", unrequested)
	for _, c := range []struct {
		name, text string
		line       int
	}{
		{"alone", worker, 11},
		{"after comments and empty documents", "---\n# a\n---\n---\n\n# b\n" + worker, 17},
		{"second", stream(deployment("web", sound), worker), 23},
		{"CRLF", strings.ReplaceAll(stream(deployment("web", sound), worker), "\n", "\r\n"), 23},
		{"fenced", "\n```yaml\n" + worker + "\n```\n", 13},
		{"in a list", "kind: List\nitems:\n- " + strings.ReplaceAll(worker, "\n", "\n  "), 13},
		{"JSON", asJSON, 6},
	} {
		source := reportOf(t, tree{"a.yaml": c.text}.plugin(t), "-f", "a.yaml").Finding("no-request").Source
		if source.File != "a.yaml" || source.Line != c.line {
			t.Errorf("%s: got %+v, want line %d", c.name, source, c.line)
		}
	}
}
