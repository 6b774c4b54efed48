//go:build install

package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestMakeKrewInstall(t *testing.T) {
	s, root := newCheckout(t).withFreshKrew(t)
	s.run(t, "make", "krew-install")
	checkInstalled(t, s, tag)
	must(t, os.Symlink("kubectl-cpuwhy", filepath.Join(root, "bin", "kubectl_complete-cpuwhy")))

	// The plugin is reinstalled twice: first with a krew that has no index and so cannot uninstall, and then with a
	// krew that has an index.
	s.run(t, "git", "tag", "--delete", tag)
	s.run(t, "make", "krew-install")
	checkInstalled(t, s, "v0.0.0-g"+strings.TrimSpace(s.run(t, "git", "rev-parse", "--short", "HEAD")))

	s.run(t, "kubectl", "krew", "index", "add", "default", s.dir)
	must(t, os.RemoveAll(filepath.Join(s.dir, ".git"))) // A source archive has no .git directory.
	s.run(t, "make", "krew-install")
	checkInstalled(t, s, "v0.0.0-devel")
	plugintest.Contains(t, s.run(t, "kubectl", "__complete", "cpuwhy", "hpa", "--demo", "dil"), "diluted :4")

	if copies, err := os.ReadDir(filepath.Join(root, "store", "cpuwhy")); len(copies) != 1 {
		t.Errorf("want one installed copy, got %v: %v", copies, err)
	}
}

func TestGoInstall(t *testing.T) {
	checkout := newCheckout(t)
	bin := t.TempDir()
	outside := newShell(t).withOnPath(bin).with(
		"GOBIN="+bin,
		"GOPRIVATE="+module,
		"GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1",
		fmt.Sprintf("GIT_CONFIG_KEY_0=url.file://%s.insteadOf", checkout.dir),
		"GIT_CONFIG_VALUE_0="+repository,
	)
	forgetModule(t, outside)
	t.Cleanup(func() { forgetModule(t, outside) })
	outside.run(t, "go", "install", module+"/cmd/kubectl-cpuwhy@"+tag)
	checkInstalled(t, outside, tag)
}

// forgetModule removes the test's versions of the project, and Go's clone of the repository, from the module cache. The
// test shares that cache, because a separate cache would mean compiling every dependency again.
func forgetModule(t *testing.T, s shell) {
	t.Helper()
	cache := strings.TrimSpace(s.run(t, "go", "env", "GOMODCACHE"))
	glob := func(pattern string) []string {
		paths, err := filepath.Glob(filepath.Join(cache, pattern))
		must(t, err)
		return paths
	}
	paths := append(glob(module+"@v0.0.1-test.*"), glob("cache/download/"+module+"/@v/v0.0.1-test.*")...)
	for _, info := range glob("cache/vcs/*.info") {
		if strings.HasSuffix(string(read(t, info)), ":"+repository) {
			paths = append(paths, info, strings.TrimSuffix(info, ".info"))
		}
	}
	for _, path := range paths {
		s.run(t, "chmod", "-R", "u+w", path)
		must(t, os.RemoveAll(path))
	}
}
