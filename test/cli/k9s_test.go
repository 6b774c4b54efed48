//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// k9sRow is the variables that k9s sets for the selected row.
type k9sRow map[string]string

// pressShiftY runs the one entry of plugins.yaml for a k9s view as k9s does, and returns what reaches the pager.
// kubectl is the body of a script that stands in for kubectl.
func pressShiftY(t *testing.T, view string, row k9sRow, kubectl string, env ...string) string {
	t.Helper()
	var file struct {
		Plugins map[string]struct {
			ShortCut, Command string
			Scopes, Args      []string
		}
	}
	if err := yaml.Unmarshal([]byte(readFile(t, filepath.Join(plugintest.Root(), "plugins.yaml"))), &file); err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	for name, script := range map[string]string{"kubectl": kubectl, "less": "echo paged; cat"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	variable := regexp.MustCompile(`\$[\w-]+`)
	var pages []string
	for _, entry := range file.Plugins {
		if entry.ShortCut != "Shift-Y" || !slices.Contains(entry.Scopes, view) {
			continue
		}
		for i, arg := range entry.Args {
			entry.Args[i] = variable.ReplaceAllStringFunc(arg, func(name string) string { return row[name[1:]] })
		}
		shell := plugintest.Program{Path: entry.Command, Env: env}.With("PATH=" + bin + ":" + os.Getenv("PATH"))
		pages = append(pages, shell.Text(t, entry.Args...))
	}
	if len(pages) != 1 || !strings.HasPrefix(pages[0], "paged\n") {
		t.Fatalf("want one page for %s, got %q", view, pages)
	}
	return strings.TrimPrefix(pages[0], "paged\n")
}

// These tests are not parallel: a script cannot be run while a process forked during its writing holds it open.
func TestK9sOpensTheMatchingView(t *testing.T) {
	list := fakeapi.New(t, readFile(t, namesFile)).Kubeconfig(t) + ":" + os.DevNull
	env := []string{"PLUGIN=" + plugin.Path, "KUBECACHEDIR=" + t.TempDir()}
	for _, c := range []struct{ view, name, want string }{
		{"pods", "api-1", "shop/api-1"},
		{"containers", "proxy", "proxy"},
		{"deployments", "api", "api-1"},
		{"horizontalpodautoscalers", "api-scaler", "shop/api-scaler"},
		{"pods", "gone", "error:"},
	} {
		row := k9sRow{
			"KUBECONFIG": list, "CONTEXT": "fake", "NAMESPACE": "shop",
			"RESOURCE_NAME": c.view, "POD": "api-1", "NAME": c.name,
		}
		page := pressShiftY(t, c.view, row, `shift; exec "$PLUGIN" "$@"`, env...)
		if !strings.Contains(page, c.want) || c.want != "error:" && strings.Contains(page, "error:") {
			t.Errorf("%s %s: want %q in:\n%s", c.view, c.name, c.want, page)
		}
	}
}

func TestK9sPassesValuesAsArguments(t *testing.T) {
	const context = `my "prod"; echo $HOME *`
	for fromK9s, want := range map[string]string{"": "/inherited", "/a b:/c": "/a b:/c"} {
		row := k9sRow{"KUBECONFIG": fromK9s, "CONTEXT": context, "NAME": "worker-1"}
		got := pressShiftY(t, "nodes", row, `printf '%s|' "$KUBECONFIG" "$@"`, "KUBECONFIG=/inherited")
		if want += "|cpuwhy|node|worker-1|--context=" + context + "|--color=always|"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
