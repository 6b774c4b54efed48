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

// k9sRow holds the variables that k9s sets for the selected row.
type k9sRow map[string]string

// shortcut returns the command that k9s would run for a key in a view, according to plugins.yaml. The parameter kubectl
// is the body of a shell script that stands in for kubectl.
func shortcut(t *testing.T, key, view string, row k9sRow, kubectl string) (shell plugintest.Program, args []string) {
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
	for _, entry := range file.Plugins {
		if entry.ShortCut != key || !slices.Contains(entry.Scopes, view) {
			continue
		}
		if args != nil {
			t.Fatalf("%s has several entries", view)
		}
		for _, arg := range entry.Args {
			args = append(args, variable.ReplaceAllStringFunc(arg, func(name string) string { return row[name[1:]] }))
		}
		shell = plugintest.Program{Path: entry.Command}.With("PATH=" + bin + ":" + os.Getenv("PATH"))
	}
	return shell, args
}

// pressShiftY runs the Shift-Y command of a view, and returns the text that reaches the pager.
func pressShiftY(t *testing.T, view string, row k9sRow, kubectl string, env ...string) string {
	t.Helper()
	shell, args := shortcut(t, "Shift-Y", view, row, kubectl)
	page, paged := strings.CutPrefix(shell.With(env...).Text(t, args...), "paged\n")
	if !paged {
		t.Fatalf("want a page for %s, got %q", view, page)
	}
	return strings.TrimSuffix(page, "\n")
}

const runsThePlugin = `shift; exec "$PLUGIN" "$@" --request-timeout=3m`

// The k9s tests do not run in parallel. A process that another test forks while a script is being written inherits the
// open file, and the script cannot be executed until that process closes it.
func TestK9sOpensTheMatchingView(t *testing.T) {
	list := fakeapi.New(t, readFile(t, namesFile)).Kubeconfig(t) + ":" + os.DevNull
	env := []string{"PLUGIN=" + plugin.Path, "KUBECACHEDIR=" + t.TempDir()}
	for _, c := range []struct{ view, name, want string }{
		{"pods", "api-1", "shop/api-1"},
		{"containers", "proxy", "proxy"},
		{"deployments", "api", "api-1"},
		{"horizontalpodautoscalers", "api-scaler", "shop/api-scaler"},
	} {
		row := k9sRow{
			"KUBECONFIG": list, "CONTEXT": "fake", "NAMESPACE": "shop",
			"RESOURCE_NAME": c.view, "POD": "api-1", "NAME": c.name,
		}
		page := pressShiftY(t, c.view, row, runsThePlugin, env...)
		if !strings.Contains(page, c.want) {
			t.Errorf("%s %s: want %q in:\n%s", c.view, c.name, c.want, page)
		}
	}
}

func TestK9sShowsTheProcesses(t *testing.T) {
	server, _ := newShopWithExec(t, fakeapi.Prints(runaway.Output()))
	for view, name := range map[string]string{"pods": "api-7f-b", "containers": "app", "deployments": "api"} {
		row := k9sRow{"CONTEXT": "fake", "NAMESPACE": "shop", "RESOURCE_NAME": view, "POD": "api-7f-b", "NAME": name}
		shell, args := shortcut(t, "Shift-B", view, row, runsThePlugin)
		page := shell.With(server.Env(t)...).With("PLUGIN="+plugin.Path).Text(t, args...)
		plugintest.Contains(t, page, "Process convert")
	}
}

func TestK9sPassesValuesAsArguments(t *testing.T) {
	const context = `my "prod"; echo $HOME *`
	for fromK9s, want := range map[string]string{"": "/inherited", "/a b:/c": "/a b:/c"} {
		row := k9sRow{"KUBECONFIG": fromK9s, "CONTEXT": context, "NAME": "worker-1"}
		got := pressShiftY(t, "nodes", row, `printf '%s|' "$KUBECONFIG" "$@"`, "KUBECONFIG=/inherited")
		want += "|cpuwhy|node|worker-1|--context=" + context + "|--color=always|"
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestK9sShowsProgressBeforeThePager(t *testing.T) {
	server, _ := newShop(t, fakeapi.Protobuf)
	release := holdSecondReading(server)
	row := k9sRow{"CONTEXT": "fake", "NAMESPACE": "shop", "NAME": "api-7f-b"}
	shell, args := shortcut(t, "Shift-Y", "pods", row, runsThePlugin)
	s, _ := start(t, shell.With(server.Env(t)...).With("PLUGIN="+plugin.Path), true, args...)
	if shown := s.readUntil(t, "for the kubelet's next reading"); strings.Contains(shown, "paged") {
		t.Errorf("the pager covers the progress: %q", shown)
	}
	release()
	s.readUntil(t, "paged")
	s.readUntil(t, "throttled")
}

func TestK9sKeepsAnErrorOnTheScreen(t *testing.T) {
	server, _ := newShop(t, fakeapi.Protobuf)
	row := k9sRow{"CONTEXT": "fake", "NAMESPACE": "shop", "NAME": "gone"}
	shell, args := shortcut(t, "Shift-Y", "pods", row, runsThePlugin)
	s, _ := start(t, shell.With(server.Env(t)...).With("PLUGIN="+plugin.Path), true, args...)
	plugintest.Contains(t, s.readUntil(t, "Press Enter to go back."), "error:", "gone")
}
