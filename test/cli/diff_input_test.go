package cli

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// manyApps returns the live objects of count workloads with HPAs, and manifests that cut their requests.
func manyApps(t *testing.T, count int, namePrefix string) (live []string, manifests string) {
	t.Helper()
	var files []string
	for i := range count {
		s := apiApp().named(fmt.Sprint(namePrefix, i))
		live = append(live, s.live(), s.liveHPA())
		files = append(files, edited(t, s.manifest(), "cpu: 500m", fmt.Sprintf("cpu: %dm", 100+i%2*200)), s.hpa())
	}
	return live, yamlStream(files...)
}

func TestDiffReadsOnlyTheNamespacesOfItsFiles(t *testing.T) {
	t.Parallel()
	other := apiApp()
	other.namespace = "bank"
	requests := func(count int) []string {
		live, manifests := manyApps(t, count, "api")
		server, p := serve(t, append(live, other.live())...)
		p.WithStdin(manifests).Text(t, "diff", "-f", "-")
		var paths []string
		for _, r := range server.Requests() {
			if !r.URL.Query().Has("continue") {
				paths = append(paths, r.URL.Path)
			}
			isAllowed := r.URL.Path == "/version" || strings.Contains(r.URL.Path, "/namespaces/shop/")
			if r.Method != http.MethodGet || !isAllowed {
				t.Errorf("it sent %s", r)
			}
		}
		return slices.Sorted(slices.Values(paths))
	}
	if diff := cmp.Diff(requests(1), requests(30)); diff != "" {
		t.Errorf("the requests depend on the number of workloads (-one +thirty):\n%s", diff)
	}
}

func TestDiffGivesTheSameAnswerFromABase(t *testing.T) {
	t.Parallel()
	// Most of these workloads have no HPA and one has no pods, so only --save needs their templates.
	live := list(teamQuota("requests.cpu: 40", "requests.cpu: 14"), apiApp().liveHPA())
	files := list(apiApp().named("new").manifest())
	for i, name := range list("api", "a", "b", "c", "d", "e", "f", "idle") {
		s := apiApp().named(name)
		if name == "idle" {
			s.replicas = 0
		}
		live = append(live, s.live())
		files = append(files, edited(t, s.manifest(), "cpu: 500m", fmt.Sprintf("cpu: %dm", 100+100*i)))
	}
	manifests := yamlStream(files...)
	_, p := serve(t, live...)
	want, _, _ := diffOf(t, p, manifests)
	if w := want.WhatIf; len(w.Outcomes) != 8 || len(w.Unchanged) != 1 || len(w.Skipped) > 0 {
		t.Fatalf("got %+v", w)
	}
	dir := t.TempDir()
	ofPods, ofDiff := filepath.Join(dir, "pods.json"), filepath.Join(dir, "diff.json.gz")
	p.Text(t, "pod", "--kubelet=never", "--save", ofPods)
	p.WithStdin(apiApp().hpa()).Text(t, "diff", "-f", "-", "--save", ofDiff)
	for _, base := range list(ofPods, ofDiff, tempFile(t, "dump.yaml", yamlStream(live...))) {
		// Without -n, the manifests are for the base's only namespace.
		got, _, code := diffOf(t, plugin, strings.ReplaceAll(manifests, ", namespace: shop", ""), "--base", base)
		if diff := cmp.Diff(want.WhatIf, got.WhatIf); diff != "" || code != 3 {
			t.Errorf("%s: exit %d (-cluster +base):\n%s", filepath.Base(base), code, diff)
		}
	}
	plugintest.Contains(t, plugin.Text(t, "api", "-f", ofDiff), "diff does not read the kubelets")
}

func TestDiffDoesNotCallAWorkloadNewThatTheBaseLeavesOut(t *testing.T) {
	t.Parallel()
	api := apiApp()
	cart := api.named("cart")
	_, p := serve(t, api.live(), cart.live())
	onlyAPI, onePod := filepath.Join(t.TempDir(), "api.json"), filepath.Join(t.TempDir(), "pod.json")
	p.Text(t, "pod", "deploy/api", "--kubelet=never", "--save", onlyAPI)
	p.Text(t, "pod", "cart-7f-0", "--kubelet=never", "--save", onePod)
	_, podsOfCart, _ := strings.Cut(cart.live(), "---")
	elsewhere := api
	elsewhere.namespace = "bank"
	for base, why := range map[string]string{
		onlyAPI: "not among the live objects", onePod: "its pods were not all read",
		tempFile(t, "pods.yaml", api.live()+"---"+podsOfCart): "not among the live objects",
		tempFile(t, "bank.yaml", elsewhere.live()):            "not among the live objects",
	} {
		result := plugin.WithStdin(cart.manifest()).Run(t, "diff", "-f", "-", "--base", base)
		if result.Code != 1 {
			t.Errorf("%s: got %+v", base, result)
		}
		plugintest.Contains(t, result.Stderr, "nothing could be compared", why)
		plugintest.Contains(t, result.Stdout,
			"Nothing could be compared.", "kubectl cpuwhy pod -n NAMESPACE --save FILE")
	}
}

func TestDiffGivesNoAllClearForWhatItCannotRead(t *testing.T) {
	t.Parallel()
	api := apiApp()
	cut := edited(t, api.manifest(), "cpu: 500m", "cpu: 100m")
	for path, want := range map[string]struct {
		code int
		says string
	}{
		"/api/v1/namespaces/shop/pods$": {1, "cannot read pods"},
		"/horizontalpodautoscalers$":    {1, "it is not known whether an HPA scales it"},
		"/deployments$":                 {1, "you may not list deployments.apps"},
		"/metrics.k8s.io/":              {1, "its replica count cannot be predicted: its HPA has no reading"},
		"/resourcequotas$":              {3, "Not checked: quotas."},
		"/limitranges$":                 {3, "you may not list limitranges"},
		"/events$":                      {3, "you may not list events"},
	} {
		server, p := serve(t, api.live(), api.liveHPA())
		server.Handle(path, fakeapi.Status(http.StatusForbidden))
		_, text, code := diffOf(t, p, cut)
		if code != want.code {
			t.Errorf("without %s it exits with %d:\n%s", path, code, text)
		}
		plugintest.Contains(t, text, want.says)
	}
}

func TestDiffGoesOnWithoutOneOfItsNamespaces(t *testing.T) {
	t.Parallel()
	api, bank := apiApp(), apiApp()
	bank.namespace = "bank"
	server, p := serve(t, api.live(), bank.live())
	server.Handle("/namespaces/bank/", fakeapi.Status(http.StatusForbidden))
	r, text, code := diffOf(t, p, edited(t, yamlStream(api.manifest(), bank.manifest()), "500m", "600m"))
	if code != 0 || len(r.WhatIf.Outcomes) != 1 || len(r.WhatIf.Skipped) != 1 {
		t.Errorf("exit %d:\n%s", code, text)
	}
	plugintest.Contains(t, strings.Join(r.Answer, " "), "1 more workload could not be compared.")
	plugintest.Contains(t, text, "What runs in namespace bank")
}

func TestDiffTakesTheHPAsReadingFromADumpWithoutPods(t *testing.T) {
	t.Parallel()
	api := apiApp()
	deployment, _, _ := strings.Cut(api.live(), "---")
	hpa := api.liveHPA("{type: Resource, resource: {name: cpu, current: {averageUtilization: 56, averageValue: 280m}}}")
	base := tempFile(t, "dump.yaml", yamlStream(deployment, hpa, teamQuota("requests.cpu: 5", "requests.cpu: 2")))
	r, text, code := diffOf(t, plugin, edited(t, api.manifest(), "500m", "300m"), "--base", base)
	if settled := r.WhatIf.Outcomes[0].Settled; code != 0 || settled == nil || settled.Replicas != 7 {
		t.Errorf("exit %d:\n%s", code, text)
	}
}

func TestDiffOfOnlyNewWorkloads(t *testing.T) {
	t.Parallel()
	cart := apiApp().named("cart")
	_, p := serve(t, apiApp().live())
	_, text, code := diffOf(t, p, yamlStream(cart.manifest(), cart.hpa()))
	if code != 0 {
		t.Errorf("exit %d:\n%s", code, text)
	}
	plugintest.Contains(t, text,
		"Deployment shop/cart is new, and would start with 2 replicas that request 1000m in all.")

	mistyped := p.WithStdin(edited(t, cart.manifest(), "shop", "shpo")).Run(t, "diff", "-f", "-")
	if mistyped.Code != 1 {
		t.Errorf("got %+v", mistyped)
	}
	plugintest.Contains(t, mistyped.Stderr, "no pod runs in namespace shpo")
}

func TestDiffSaysFirstThatPartOfTheFilesWasNotChecked(t *testing.T) {
	t.Parallel()
	api := apiApp()
	cart := api.named("cart")
	_, p := serve(t, api.live(), cart.live())
	fragment, _, _ := strings.Cut(cart.manifest(), "  template:")
	for _, unchecked := range list(helmRelease, fragment) {
		r, _, _ := diffOf(t, p, yamlStream(api.manifest(), unchecked))
		plugintest.Contains(t, r.Answer[0], "the CPU of what could be compared.", "Part of the files was not checked.")
		if len(r.WhatIf.Unchanged) != 1 {
			t.Errorf("got %+v", r.WhatIf)
		}
	}
}

func TestDiffMistakes(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "saved.json")
	plugin.Text(t, "pod", "--demo", "--save", saved)
	manifest := tempFile(t, "api.yaml", apiApp().manifest())
	config := tempFile(t, "config.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
	for args, want := range map[string]string{
		"":                                       "diff needs the manifests",
		"api -f " + manifest:                     `diff takes no names, but got "api"`,
		"-f - --base -":                          "only one of -f and --base",
		"-k . -f " + manifest:                    "-k cannot go with -f",
		"-f " + saved + " --base " + saved:       "give that to --base",
		"-f " + config + " --base " + saved:      "holds no workload, autoscaler, quota or LimitRange",
		"-f " + manifest + " --no-headers":       "use -o json",
		"-f " + manifest + " --prometheus a/b:9": "--prometheus needs --since",
		"-f " + manifest + " --base " + saved + " --since 1h --prometheus a/b:9": "needs a cluster",
		"-f " + manifest + " --base " + saved + " --save " + manifest:            "--save would overwrite it",
	} {
		plugin.Fails(t, strings.Fields("diff "+args), want)
	}
}

func TestADumpBesideManifestsPointsToDiff(t *testing.T) {
	t.Parallel()
	api := apiApp()
	const pointer = "kubectl cpuwhy diff -f MANIFESTS --base DUMP"
	plugintest.Contains(t, plugin.WithStdin(yamlStream(api.live(), api.manifest())).Text(t, "pod", "-f", "-"), pointer)
	if text := plugin.WithStdin(api.live()).Text(t, "pod", "-f", "-"); strings.Contains(text, "diff") {
		t.Errorf("a dump alone points to diff:\n%s", text)
	}
}

func TestDiffDoesNotCallAnObjectNewThatItCannotList(t *testing.T) {
	t.Parallel()
	const limitRange = "apiVersion: v1\nkind: LimitRange\nmetadata: {name: caps, namespace: shop}\n" +
		"spec: {limits: [{type: Container, max: {cpu: 4}}]}\n"
	const vpa = "apiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\n" +
		"metadata: {name: api, namespace: shop}\n" +
		"spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: api}}\n"
	for path, manifest := range map[string]string{
		"/resourcequotas$": teamQuota("requests.cpu: 8", ""), "/limitranges$": limitRange,
		"/verticalpodautoscalers$": vpa,
	} {
		server, p := serve(t, apiApp().live(), manifest)
		server.Handle(path, fakeapi.Status(http.StatusInternalServerError))
		r, text, _ := diffOf(t, p, manifest)
		changes := r.WhatIf.PolicyChanges
		for _, o := range r.WhatIf.Outcomes {
			changes = append(changes, o.Changes...)
		}
		if len(changes) == 0 || slices.ContainsFunc(changes, func(c diffChange) bool { return c.Before != "unknown" }) {
			t.Errorf("without %s the changes are %+v:\n%s", path, changes, text)
		}
		if strings.Contains(text, "is to the template") {
			t.Errorf("without %s it speaks of a new template:\n%s", path, text)
		}
	}
}
