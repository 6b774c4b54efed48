package cli

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestAGateOnFilesThatSelectsNothingFails(t *testing.T) {
	t.Parallel()
	web := oneFile(deployment("web", withRequest))
	runGateCases(t, []gateCase{
		{
			name: "a label", files: web, args: "pod -f . -l app=wbe",
			fails: true, wantText: list("selector matches no pods"),
		},
		{name: "a field", files: web, args: "-f . --field-selector metadata.name=wbe", fails: true},
		{name: "no node", files: web, args: "node -f .", fails: true, wantText: list("no node was selected")},
		{name: "no component", files: web, args: "control-plane -f .", fails: true},
		{name: "a label that matches", files: web, args: "pod -f . -l app=web"},
		{name: "only an HPA", files: oneFile(autoscaler("Deployment/web"))},
	})
}

func TestAGateOnAClusterWithNoDataFails(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	gate := func(args string) plugintest.Result {
		return live.Run(t, append(strings.Fields(args), "--fail-on=critical")...)
	}
	for args, want := range map[string]string{
		"pod -n shpo": "namespace shpo has no pods", "hpa -n shpo": "has no HPAs", "-l app=none": "matches no pods",
	} {
		if result := gate(args); result.Code != 1 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: got %+v", args, result)
		}
	}
	// The gate can still judge the workload from any one of the HPAs, the kubelet and the metrics API. The denials add
	// up, so only the last one makes the gate fail.
	wantCodes := []int{0, 0, 1}
	for i, path := range list("/horizontalpodautoscalers", "/proxy/", "metrics.k8s.io") {
		server.Handle(path, fakeapi.Status(http.StatusForbidden))
		result := gate("deploy/api")
		if result.Code != wantCodes[i] || !strings.Contains(result.Stdout, "Deployment shop/api") {
			t.Errorf("without %s: got %+v", path, result)
		}
	}
	if result := gate(""); result.Code != 1 {
		t.Errorf("a gate with no name only prints help: %+v", result)
	}
}

func TestADumpDoesNotHideTheFaultsOfAManifest(t *testing.T) {
	t.Parallel()
	shop := readFile(t, shopFile)
	_, pods, _ := strings.Cut(shop, "averageValue: 320m}}}]\n---\n")
	manifest := func(resources string) string {
		return edited(t, deployment("api", resources), "{name: api}", "{name: api, namespace: shop}")
	}
	invalid := manifest("{requests: {cpu: 2}, limits: {cpu: 1}}")
	alarm := list("invalid-resources api")
	running, _ := shopManifests(t)
	runGateCases(t, []gateCase{
		{name: "after the dump", files: oneFile(shop, invalid), alarms: alarm, wantText: list("The manifest of")},
		{name: "before the dump", files: oneFile(invalid, shop), alarms: alarm, wantText: list("2 pods use 320m each")},
		{name: "beside its pods alone", files: oneFile(invalid, pods), alarms: alarm},
		{name: "by name", files: oneFile(invalid, shop), args: "api -f .", alarms: alarm},
		{name: "as a paste", files: oneFile(invalid, pods), args: "explain all.yaml", alarms: alarm},
		{name: "with no request", files: oneFile(manifest(noRequest), shop), alarms: list("no-request api")},
		{name: "a sound one", files: oneFile(manifest(withRequest), shop), unwantedText: "manifest of"},
		{name: "an edited export", files: oneFile(edited(t, running, "cpu: 400m", "cpu: 4"), pods), alarms: alarm},
		{
			name: "another workload is asked about", files: oneFile(invalid, shop, deployment("web", withRequest)),
			args: "web -f .",
		},
	})
	saved := tempFile(t, "saved.json", "")
	plugin.WithStdin(yamlStream(invalid, shop)).Text(t, "-f", "-", "--save", saved)
	if reportOf(t, plugin, "-f", saved).Finding("invalid-resources") == nil {
		t.Error("the saved file has lost the manifest")
	}
}

func TestOneTextGivesTheSameFindingsAsAFileAndAsAPaste(t *testing.T) {
	t.Parallel()
	web := deployment("web", "{requests: {cpu: 500m}}", "replicas: 4")
	for id, text := range map[string]string{
		"quota-blocked": yamlStream(object("v1 ResourceQuota team", "{hard: {requests.cpu: 1}}"), web),
		"limitrange-refused": yamlStream(
			web, object("v1 LimitRange bounds", "{limits: [{type: Pod, min: {cpu: 1}}]}")),
		"invalid-resources":   deployment("web", "{requests: {cpu: 2}, limits: {cpu: 1}}"),
		"hpa-missing-request": yamlStream(deployment("web", noRequest), autoscaler("Deployment/web")),
		"unit-slip":           object("v1 Pod one", "{containers: [{name: app, resources: {requests: {cpu: 250}}}]}"),
	} {
		p := plugin.WithStdin(text)
		asFile, asPaste := alarmsOf(t, p, list("pod", "-f", "-")), alarmsOf(t, p, list("explain"))
		slices.Sort(asFile)
		slices.Sort(asPaste)
		if diff := cmp.Diff(asFile, asPaste); diff != "" || !strings.Contains(strings.Join(asFile, " "), id) {
			t.Errorf("%s: the file has %q (-file +paste):\n%s", id, asFile, diff)
		}
	}
}

func TestManifestsThatWereSavedWithoutOriginsAreStillJudged(t *testing.T) {
	t.Parallel()
	r := reportOf(t, plugin, "-f", inputDirs.Replace("saved/v1-manifests.json.gz"))
	if r.Finding("quota-blocked") == nil || r.Finding("invalid-resources") == nil {
		t.Errorf("got %v", r.Alarms())
	}
}

func TestOrdinaryFilesDoNotFailAGate(t *testing.T) {
	t.Parallel()
	web := deployment("web", withRequest)
	hook := func(hooks string) string {
		return edited(t, object("v1 Pod probe", "{containers: [{name: wget}]}"),
			"{name: probe}", "{name: probe, labels: {app: web}, annotations: {helm.sh/hook: '"+hooks+"'}}")
	}
	withPort := func(resources string) string {
		return deployment("feed", resources+"\n          ports: [{containerPort: '${PORT}'}]")
	}
	const template = "{template: {spec: {containers: [{name: main, image: app}]}}}"
	runGateCases(t, []gateCase{
		{name: "a chart's test", files: oneFile(web, autoscaler("Deployment/web"), hook("test"))},
		{name: "a test of Helm 2", files: oneFile(web, hook("test-success"))},
		{name: "another hook", files: oneFile(web, hook("test,pre-install")), alarms: list("no-request probe")},
		{name: "a placeholder in a port", files: oneFile(withPort(withRequest)), unwantedText: "placeholder"},
		{name: "and no request", files: oneFile(withPort(noRequest)), alarms: list("no-request feed")},
		{
			name: "and one in an annotation",
			files: oneFile(edited(t, withPort(noRequest),
				"{name: feed}", "{name: feed, annotations: {example.com/replicate-to: '${NS}'}}")),
			alarms: list("no-request feed"), unwantedText: "placeholder",
		},
		{
			name:     "a placeholder in a quota's count",
			files:    oneFile(web, object("v1 ResourceQuota team", "{hard: {count/pods: '${PODS}'}}")),
			wantText: list("ResourceQuota team", "its count/pods is a placeholder"),
		},
		{name: "and a typo", files: oneFile(web, withPort("{requests: {cpu: 5mm}}")), fails: true},
		{
			name: "a placeholder in a request", files: oneFile(web, deployment("feed", "{requests: {cpu: $(CPU)}}")),
			wantText: list("Deployment feed", "its cpu is a placeholder"),
		},
		{
			name:     "a placeholder in a label",
			files:    oneFile(web, strings.ReplaceAll(deployment("feed", withRequest), "app: feed", "app: '${APP}'")),
			wantText: list("its selector is a placeholder"),
		},
		{
			name:     "an operator's partial template",
			files:    oneFile(web, object("example.com/v1 Board main", "{override: {spec: "+template+"}}")),
			wantText: list("Board main", "its operator may add requests"),
		},
		{
			name:   "a template that is copied as it is",
			files:  oneFile(object("serving.knative.dev/v1 Service api", template)),
			alarms: list("no-request api"),
		},
	})
}

func TestAFlagThatCannotApplyIsRefused(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"steady --tune --no-headers":             "--tune has no rows",
		"steady --tune -o sarif":                 "--tune cannot go with -o sarif",
		"pod --interval=5s":                      "--interval needs -w",
		"pod --what-if=load=2 --sort-by=cpu":     "--sort-by has no list",
		"hpa --prometheus=http://localhost:9090": "--prometheus needs a cluster",
		"pod --prometheus-match=cluster=prod":    "--prometheus-match needs a cluster",
		"control-plane --sample=5s":              "--sample needs a cluster",
		"steady --what-if=limit=1none":           "like limit=1 or limit=none",
	} {
		plugin.Fails(t, strings.Fields(args+" --demo"), want)
	}
}

func TestAWhatIfSkipsTheWorkloadsThatItDoesNotSuit(t *testing.T) {
	t.Parallel()
	p := plugin.WithStdin(yamlStream(
		deployment("web", withRequest), autoscaler("Deployment/web"), deployment("plain", withRequest)))
	if w := reportOf(t, p, "-f", "-", "--what-if=target=50").WhatIf; len(w.Outcomes) != 1 || len(w.Skipped) != 1 {
		t.Errorf("got %+v", w)
	}
	plugintest.Contains(t, p.Text(t, "-f", "-", "--what-if=target=50"), "Deployment default/plain a target")
	rows := p.Run(t, "-f", "-", "--what-if=target=50", "--no-headers")
	plugintest.Contains(t, rows.Stderr, "skipped: Deployment default/plain")
	p.Fails(t, list("plain", "-f", "-", "--what-if=target=50"), "needs an HPA")
}
