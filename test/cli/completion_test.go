package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// These are cobra's shell completion directives. Every list of completions ends with one of them.
const (
	offerFiles     = ":0"
	noFiles        = ":4"
	noFilesNoSpace = ":6"
)

const namesFile = "testdata/names.yaml"

// completionDeadline is how long the plugin waits for the cluster before it offers no completions. No flag extends it.
const completionDeadline = 2 * time.Second

// completions returns the words that pressing Tab at the end of the line offers, followed by the directive.
func completions(t *testing.T, p plugintest.Program, line string) []string {
	t.Helper()
	return strings.Fields(p.Text(t, append([]string{"__completeNoDesc"}, strings.Split(line, " ")...)...))
}

// completionsWithRetry is like completions, but retries if a run offered nothing and was slow enough to have hit
// completionDeadline.
func completionsWithRetry(t *testing.T, p plugintest.Program, line string) (offered []string) {
	t.Helper()
	for range 30 {
		began := time.Now()
		offered = completions(t, p, line)
		if len(offered) > 1 || time.Since(began) < completionDeadline {
			break
		}
	}
	return offered
}

func TestCompletionOfNames(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		live := plugin.With(fakeapi.Config{Encoding: encoding}.Start(t, readFile(t, namesFile)).Env(t)...)
		const file = namesFile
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
			"a":                            {"api", "api-scaler", noFiles},
			"we":                           {"web-1", noFiles},
			"wo":                           {"worker-1", noFiles},
			"sta":                          {"statefulset/", noFilesNoSpace},
			"deploy ":                      {"api", noFiles},
			"deploy/":                      {"deploy/api", noFiles},
			"hpa/":                         {"hpa/api-scaler", noFiles},
			"svc/":                         {"svc/front", noFiles},
			"-A l":                         {"ledger-1", noFiles},
			"api -c p":                     {"proxy", noFiles},
			"deploy api -c p":              {"proxy", noFiles},
			"--demo dil":                   {"diluted", noFiles},
			"hpa --demo dil":               {"diluted", noFiles},
		} {
			if diff := cmp.Diff(want, completionsWithRetry(t, live, line)); diff != "" {
				t.Errorf("%q (-want +got):\n%s", line, diff)
			}
		}
	})
}

func TestCompletionOfCommandsAndFlags(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]string{
		"hp":              {"hpa", noFiles},
		"api --node-b":    {"--node-budget", noFiles},
		"api --color ":    {"auto", "always", "never", noFiles},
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
			// The request timeout is so long that only completion's own deadline can end a hang before the test times
			// out.
			got := completions(t, plugin.With(server.Env(t)...), "pod --request-timeout=1h ")
			if !slices.Equal(got, []string{noFiles}) {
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
