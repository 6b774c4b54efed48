//go:build install

// Package install tests each way to install the plugin, with real goreleaser, krew and kubectl.
// "make test-install" runs it; hack/install-tools installs what it needs.
package install

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const (
	module     = "github.com/cpuwhy/kubectl-cpuwhy"
	repository = "https://" + module
)

// tag is different in every run, so that no cache can hold an earlier build of it.
var tag = fmt.Sprintf("v0.0.1-test.%d", time.Now().Unix())

func TestMain(m *testing.M) {
	for _, tool := range []string{"git", "make", "goreleaser", "kubectl", "kubectl-krew", "validate-krew-manifest"} {
		if _, err := exec.LookPath(tool); err != nil {
			fmt.Fprintf(os.Stderr, "%s is missing: run \"hack/install-tools DIR\" and put DIR/bin on the PATH\n", tool)
			os.Exit(1)
		}
	}
	m.Run()
}

// shell runs programs in a directory, isolated from the user's git settings, krew installation and clusters.
type shell struct {
	dir string
	env []string
}

func newShell(t *testing.T) shell {
	return shell{dir: t.TempDir(), env: []string{
		"KREW_NO_UPGRADE_CHECK=1",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=test",
		"GIT_AUTHOR_EMAIL=test@example.invalid",
		"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z",
		"GIT_COMMITTER_NAME=test",
		"GIT_COMMITTER_EMAIL=test@example.invalid",
		"GIT_COMMITTER_DATE=2026-01-01T00:00:00Z",
	}}
}

func (s shell) with(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

func (s shell) withOnPath(dir string) shell {
	return s.with("PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH"))
}

// withFreshKrew returns a shell that uses an empty KREW_ROOT, and the path of that directory.
func (s shell) withFreshKrew(t *testing.T) (shell, string) {
	root := t.TempDir()
	return s.with("KREW_ROOT=" + root).withOnPath(filepath.Join(root, "bin")), root
}

// run runs a command that must succeed, and returns its combined stdout and stderr. Only the suite's timeout applies,
// because a release compiles for many minutes with a cold cache.
func (s shell) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := plugintest.Program{Path: program, Dir: s.dir, Env: s.env}.Command(context.Background(), args...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func (s shell) commitAll(t *testing.T) {
	t.Helper()
	s.run(t, "git", "init", "--quiet")
	s.run(t, "git", "add", "--all")
	s.run(t, "git", "commit", "--quiet", "--message=Test")
}

// newCheckout copies the project, including uncommitted changes, into a new tagged git repository, and returns a shell
// in that repository.
func newCheckout(t *testing.T) shell {
	t.Helper()
	s := newShell(t)
	project := os.DirFS(plugintest.Root())
	for _, dir := range []string{"cmd", "hack", "pkg"} {
		sub, err := fs.Sub(project, dir)
		must(t, err)
		must(t, os.CopyFS(filepath.Join(s.dir, dir), sub))
	}
	files := []string{".gitignore", ".goreleaser.yaml", ".krew.yaml", "LICENSE", "Makefile", "go.mod", "go.sum"}
	for _, file := range files {
		must(t, os.WriteFile(filepath.Join(s.dir, file), read(t, plugintest.Root(), file), 0o644))
	}
	s.commitAll(t)
	s.run(t, "git", "remote", "add", "origin", repository)
	s.run(t, "git", "tag", tag)
	return s
}

// checkInstalled runs the installed plugin through kubectl, as a user would, and checks its version.
func checkInstalled(t *testing.T, s shell, version string) {
	t.Helper()
	s.dir = t.TempDir()
	plugintest.Contains(t, s.run(t, "kubectl", "cpuwhy", "version"), "kubectl-cpuwhy "+version+" (")
	plugintest.Contains(t, s.run(t, "kubectl", "cpuwhy", "pod", "--demo"), "Demo:", "bursty")

	server := fakeapi.New(t)
	server.Handle("/", func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.UserAgent(), "kubectl-cpuwhy/"+version+" (") {
			t.Errorf("%s came with the User-Agent %q, want %s in it", r.URL, r.UserAgent(), version)
		}
		server.ServeObjects(w, r)
	})
	plugintest.Contains(t, s.with(server.Env(t)...).run(t, "kubectl", "cpuwhy", "pod"), "No pods found")
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
