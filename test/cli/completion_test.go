package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// cobra's directives, which end each answer.
const (
	offerFiles     = ":0"
	noFiles        = ":4"
	noFilesNoSpace = ":6"
)

const objectsToComplete = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: bank}}
---
{apiVersion: v1, kind: Node, metadata: {name: worker-1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: api-1, namespace: shop, labels: {app: api}}, spec: {containers: [{name: app}, {name: proxy}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: api-2, namespace: shop}, spec: {containers: [{name: app}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-1, namespace: shop}, spec: {containers: [{name: nginx}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: ledger-1, namespace: bank}, spec: {containers: [{name: db}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: api, namespace: shop}, spec: {selector: {matchLabels: {app: api}}}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: api-scaler, namespace: shop},
 spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}}}
`

// completions returns what pressing Tab at the end of the line offers, without descriptions, and then the directive.
func completions(t *testing.T, p plugintest.Program, line string) []string {
	t.Helper()
	return strings.Fields(p.Text(t, append([]string{"__completeNoDesc"}, strings.Split(line, " ")...)...))
}

func TestCompletionOfNames(t *testing.T) {
	t.Parallel()
	live := plugin.With(fakeapi.New(t, objectsToComplete).Env(t)...)
	file := tempFile(t, "objects.yaml", objectsToComplete)
	for line, want := range map[string][]string{
		"pod ":                         {"api-1", "api-2", "web-1", noFiles},
		"po a":                         {"api-1", "api-2", noFiles},
		"pod api-1 a":                  {"api-2", noFiles},
		"pod -n bank ":                 {"ledger-1", noFiles},
		"pod pod/w":                    {"pod/web-1", noFiles},
		"pod de":                       {"deployment/", noFilesNoSpace},
		"pod deploy/":                  {"deploy/api", noFiles},
		"pod widget/":                  {noFiles},
		"pod api-1 -c ":                {"app", "proxy", noFiles},
		"pod deploy/api -c p":          {"proxy", noFiles},
		"hpa ":                         {"api-scaler", noFiles},
		"hpa deployments.apps/":        {"deployments.apps/api", noFiles},
		"hpa -n ":                      {"bank", "shop", noFiles},
		"pod --namespace=b":            {"bank", noFiles},
		"pod --context ":               {"fake", noFiles},
		"pod --cluster ":               {"fake", noFiles},
		"pod --context missing ":       {noFiles},
		"pod -f " + file + " ":         {"api-1", "api-2", "ledger-1", "web-1", noFiles},
		"pod -f " + file + " -n ":      {"bank", "shop", noFiles},
		"hpa -f " + file + " -n bank ": {noFiles},
		"pod -f - ":                    {noFiles},
		"hpa --demo dil":               {"diluted", noFiles},
	} {
		if diff := cmp.Diff(want, completions(t, live, line)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", line, diff)
		}
	}
}

func TestCompletionOfCommandsAndFlags(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]string{
		"hp":              {"hpa", noFiles},
		"pod --all":       {"--all-namespaces", noFiles},
		"pod --kubec":     {"--kubeconfig", noFiles},
		"pod --color ":    {"auto", "always", "never", noFiles},
		"pod -f ":         {offerFiles},
		"pod --save ":     {offerFiles},
		"pod --selector ": {noFiles},
		"version ":        {noFiles},
	} {
		if diff := cmp.Diff(want, completions(t, plugin, line)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", line, diff)
		}
	}
}

func TestCompletionOffersNothingWhenTheClusterFails(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]http.HandlerFunc{
		"hang":      fakeapi.Hang,
		"forbidden": fakeapi.Status(http.StatusForbidden),
		"garbage":   fakeapi.Body("<html>"),
		"names that are not words": fakeapi.Body(`{"kind": "PodList", "items": [
			{"metadata": {"name": "a\n:0"}}, {"metadata": {"name": "$(date)"}}, {"metadata": {"name": "\u001b[2J"}}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := fakeapi.New(t)
			server.Handle("/", fault)
			// With this timeout, only completion's own patience ends a hang before the test's limit.
			if got := completions(t, plugin.With(server.Env(t)...), "pod --request-timeout=1h "); !slices.Equal(got, []string{noFiles}) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestALinkNamedForKubectlCompletes(t *testing.T) {
	t.Parallel()
	link := plugintest.Program{Path: filepath.Join(t.TempDir(), "kubectl_complete-cpuwhy")}
	if err := os.Symlink(plugin.Path, link.Path); err != nil {
		t.Skipf("this system cannot link: %v", err)
	}
	if got, want := link.Text(t, "hpa", "--demo", "dil"), fmt.Sprintf("diluted\n%s\n", noFiles); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
