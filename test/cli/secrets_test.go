package cli

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const password = "s3cret-pw"

func TestNoMessageGivesAPasswordAway(t *testing.T) {
	t.Parallel()
	_, hpa := shopManifests(t)
	failing := hpa + `  conditions: [{type: ScalingActive, status: "False", reason: FailedGetExternalMetric,
    message: 'dial amqp://app:` + password + `@broker failed'}]`
	hook := `apiVersion: v1
kind: Event
metadata: {name: hook, namespace: shop}
involvedObject: {kind: Pod, name: api-7f-a, namespace: shop}
reason: FailedPostStartHook
message: Exec lifecycle hook ([login -p` + password + `]) failed`
	_, live := newShop(t, fakeapi.Protobuf, failing, hook)
	dump := plugin.WithStdin(yamlStream(readFile(t, shopFile), failing, hook))
	for name, c := range map[string]struct {
		plugin plugintest.Program
		args   string
	}{"a cluster": {live, "hpa api"}, "a dump": {dump, "hpa -f -"}} {
		saved := tempFile(t, "saved.json", "")
		shown := c.plugin.Text(t, append(strings.Fields(c.args), "-o", "json", "--save", saved)...) + readFile(t, saved)
		if strings.Contains(shown, password) || !strings.Contains(shown, "amqp://***@broker") {
			t.Errorf("%s: got %s", name, shown)
		}
	}
	described := "Name: api\nReference: Deployment/api\nMin replicas: 1\nMax replicas: 4\n" +
		"ScalingActive False FailedGetExternalMetric dial amqp://app:" + password + "@broker failed\n"
	if shown := plugin.WithStdin(described).Text(t, "explain", "-o", "json"); strings.Contains(shown, password) {
		t.Errorf("a paste: got %s", shown)
	}
}

func TestAnErrorOfKustomizeQuotesNoSecret(t *testing.T) {
	t.Parallel()
	secret := func(metadata string) string { return "{apiVersion: v1, kind: Secret, metadata: " + metadata + "}" }
	for want, files := range map[string]fileTree{
		"not of the form key=value": {
			"kustomization.yaml": "secretGenerator: [{name: db, literals: [a=" + password + ", " + password + "]}]",
		},
		"PatchTransformer": {
			"kustomization.yaml": "resources: [s.yaml]\npatches: [{patch: 'stringData: {a: " + password + "}'}]",
			"s.yaml":             secret("{name: db}"),
		},
		"wrong node kind": {
			"kustomization.yaml": "resources: [s.yaml]", "s.yaml": secret("{name: db, annotations: " + password + "}"),
		},
	} {
		result := files.plugin(t).Run(t, "-k", ".")
		if result.Code != 1 || strings.Contains(result.Stderr, password) || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: got %+v", want, result)
		}
	}
}

func TestARemoteBaseHasADeadline(t *testing.T) {
	t.Parallel()
	silent := httptest.NewServer(http.HandlerFunc(fakeapi.Hang))
	t.Cleanup(silent.Close)
	p := fileTree{"kustomization.yaml": "resources: [" + silent.URL + "/base.yaml]"}.plugin(t)
	p.Fails(t, list("-k", ".", "--request-timeout=100ms"), "a remote base gave no answer within 100ms")
}

func TestSaveSparesTheConfiguration(t *testing.T) {
	t.Parallel()
	key, token := tempFile(t, "key.pem", "a key"), tempFile(t, "token", "a token")
	kubeconfig := tempFile(t, "config",
		"{kind: Config, apiVersion: v1, users: [{name: a, user: {client-key: "+key+"}}]}")
	second := tempFile(t, "second", "{kind: Config, apiVersion: v1}")
	p := plugin.With("KUBECONFIG=" + kubeconfig + string(filepath.ListSeparator) + second)
	for _, path := range list(kubeconfig, second, key, token) {
		before := readFile(t, path)
		p.Fails(t, list("pod", "--save", path, "--prometheus-token-file", token), "--save would overwrite")
		if readFile(t, path) != before {
			t.Errorf("%s has changed", path)
		}
	}
	plugin.Fails(t, list("pod", "--kubeconfig", second, "--save", second), "--save would overwrite")
}
