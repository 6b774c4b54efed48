//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// consoleBlock matches a code block in the docs that shows one command and its output on a terminal. The command's
// arguments are split at spaces, with no quoting.
var consoleBlock = regexp.MustCompile(
	"(?s)```console\n(\\$ (?:kubectl cpuwhy|go run \\./cmd/kubectl-cpuwhy)([^\n]*)\n).*?```")

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(plugintest.Root(), pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func docPages(t *testing.T) []string {
	return append(glob(t, "docs/*.md"), glob(t, "*.md")...)
}

func TestDocsShowRealOutput(t *testing.T) {
	dependOnSources(t)
	inRoot := plugin
	inRoot.Dir = plugintest.Root()
	for _, path := range docPages(t) {
		shown := readFile(t, path)
		actual := consoleBlock.ReplaceAllStringFunc(shown, func(block string) string {
			match := consoleBlock.FindStringSubmatch(block)
			return "```console\n" + match[1] + onTerminal(t, inRoot, strings.Fields(match[2])...) + "```"
		})
		diff := cmp.Diff(shown, actual)
		switch {
		case diff == "":
		case *update:
			if err := os.WriteFile(path, []byte(actual), 0o600); err != nil {
				t.Fatal(err)
			}
		default:
			t.Errorf("%s is out of date; run \"make docs\" (-shown +actual):\n%s", filepath.Base(path), diff)
		}
	}
}

func TestDocsLinkToFilesThatExist(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for _, path := range docPages(t) {
		for _, match := range link.FindAllStringSubmatch(readFile(t, path), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s: %v", filepath.Base(path), err)
			}
		}
	}
}
