package cli

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestMistakesGetOneLine(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding)
		for args, want := range map[string]string{
			"pod api-7f-c":         `did you mean "api-7f-a"?`,
			"pod apj":              `did you mean "api"?`,
			"pod deploy/apj":       `did you mean "api"?`,
			"hpa apj":              `did you mean "api"?`,
			"pod api-7f-a -c nope": "api-7f-a has app",
			"pod a -l b=c":         "names or a selector",
			"pod -l ===":           "invalid label selector",
			"pod -o table":         "unknown output format",
			"pod --color=maybe":    "use one of auto, always, never",
			"pod --node-cpus=-1":   "not a number of CPUs",
			"pod --demo -f x":      "cannot be used together",
			"pod -f absent.yaml":   "cannot read absent.yaml",
			"pod --context=absent": "absent",
			"pod --nope":           "kubectl cpuwhy pod --help",
		} {
			live.Fails(t, strings.Fields(args), want)
		}
	})
}

func TestNoCluster(t *testing.T) {
	t.Parallel()
	plugin.Fails(t, []string{"pod"}, "no cluster is configured", "--demo")
	server, live := newShop(t, fakeapi.Protobuf)
	server.Close()
	live.Fails(t, []string{"hpa"}, "cannot reach the API server at "+server.URL)
}

func TestMalformedFilesNameTheCause(t *testing.T) {
	t.Parallel()
	podRequesting := func(cpu string) string {
		return "kind: Pod\nmetadata: {name: a}\nspec: {containers: [{resources: {requests: {cpu: " + cpu + "}}}]}"
	}
	for _, c := range []struct{ content, want string }{
		{"", "holds no snapshot"},
		{"just words", "not a snapshot or Kubernetes objects"},
		{`{"kind": "Pod", `, "cut off"},
		{"a: [", "YAML line 1"},
		{`{"apiVersion": "cpuwhy/v2", "kind": "Snapshot"}`, "format cpuwhy/v2"},
		{`{"apiVersion": "cpuwhy/v1", "kind": "Report"}`, "the file that --save writes"},
		{`{"apiVersion": "cpuwhy/v1", "kind": "Snapshot", "pods": [null]}`, "null"},
		{podRequesting("lots"), "a quantity is not valid"},
		{podRequesting("-1"), "negative"},
	} {
		plugin.WithStdin(c.content).Fails(t, []string{"pod", "-f", "-"}, c.want)
	}
}

func TestATemplateWithoutAnOwnerIsAManifest(t *testing.T) {
	t.Parallel()
	const saved = `
apiVersion: cpuwhy/v1
kind: Snapshot
pods: [{namespace: shop, name: api, origin: template, containers: [{name: app, role: app}]}]`
	for _, args := range []string{"pod", "pod -c app", "pod --what-if=replicas=2"} {
		plugintest.Contains(t, plugin.WithStdin(saved).Text(t, strings.Fields(args+" -f -")...), "shop/api")
	}
}
