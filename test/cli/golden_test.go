package cli

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files, or the output shown in the docs")

const (
	goldenDir    = "testdata/golden"
	scenesDir    = "testdata/scenes"
	manifestsDir = "testdata/manifests"
)

// goldenView is one output format for a case. Each view of a case has its own golden file.
type goldenView struct{ suffix, flags, locale string }

var (
	textView       = goldenView{suffix: ".txt"}
	jsonView       = goldenView{suffix: ".json", flags: "-o json"}
	wideView       = goldenView{suffix: ".wide.txt", flags: "-o wide"}
	containersView = goldenView{suffix: ".containers.txt", flags: "--containers"}
	rowsView       = goldenView{suffix: ".rows.txt", flags: "--no-headers"}
	colorView      = goldenView{suffix: ".color.txt", flags: "--color=always"}
	markdownView   = goldenView{suffix: ".md", flags: "-o markdown"}
	htmlView       = goldenView{suffix: ".html", flags: "-o html"}
	csvView        = goldenView{suffix: ".csv", flags: "-o csv"}
	asciiView      = goldenView{suffix: ".ascii.txt", locale: "C"}

	textOnly    = []goldenView{textView}
	textAndJSON = []goldenView{textView, jsonView}
)

func textAndJSONWith(views ...goldenView) []goldenView { return slices.Concat(textAndJSON, views) }
func textWith(views ...goldenView) []goldenView        { return slices.Concat(textOnly, views) }

// inputDirs expands the short directory names that the cases use.
var inputDirs = strings.NewReplacer(
	"scenes/", scenesDir+"/",
	"demo.json", "../../pkg/plugin/internal/source/demo/demo.json",
	"saved/", "../../pkg/plugin/internal/source/files/testdata/",
	"pastes/", "../../pkg/plugin/internal/feature/explain/paste/testdata/",
)

// goldenCase is one command line. Its arguments are split at spaces, with no quoting.
type goldenCase struct {
	name, args string
	views      []goldenView
}

func (c goldenCase) path(command string, view goldenView) string {
	return filepath.Join(goldenDir, command, c.name+view.suffix)
}

// longFraction matches a JSON number with a long fraction. Its last digits differ on processors that use fused
// multiply-add.
var longFraction = regexp.MustCompile(`(?m)(": )(\d+\.\d{9,})(,?)$`)

// pluginVersion matches the version in the footer of a page, which changes with each commit.
var pluginVersion = regexp.MustCompile(`(Written by kubectl cpuwhy )\S+ `)

func roundFigures(json string) string {
	return longFraction.ReplaceAllStringFunc(json, func(field string) string {
		match := longFraction.FindStringSubmatch(field)
		figure, _ := strconv.ParseFloat(match[2], 64) // The pattern matches only valid numbers.
		return match[1] + strconv.FormatFloat(figure, 'g', 10, 64) + match[3]
	})
}

// output runs the case and returns everything that a user would see: stdout, stderr and the exit code.
func (c goldenCase) output(t *testing.T, command string, view goldenView) string {
	t.Helper()
	program := plugin
	if view == jsonView {
		// The time zone is far from UTC, so that any use of local time changes the output.
		program = program.With("TZ=Pacific/Chatham")
	}
	if view.locale != "" {
		program = program.With("LC_ALL=" + view.locale)
	}
	result := program.Run(t, strings.Fields(command+" "+inputDirs.Replace(c.args)+" "+view.flags)...)
	output := result.Stdout
	if view == jsonView {
		output = roundFigures(output)
	}
	if view == htmlView {
		output = pluginVersion.ReplaceAllString(output, "${1}VERSION. ")
	}
	if result.Stderr != "" {
		output += "--- stderr\n" + result.Stderr
	}
	if result.Code != 0 {
		output += fmt.Sprintf("--- exit %d\n", result.Code)
	}
	return output
}

// filesUnder returns the paths of the files under dir, except for dotfiles. Walking them also makes the "go test" cache
// depend on them, which it otherwise would not, because the plugin reads them in another process.
func filesUnder(t *testing.T, dir string) (paths []string) {
	t.Helper()
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() && !strings.HasPrefix(info.Name(), ".") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func checkGolden(t *testing.T, path, actual string) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(actual), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	if diff := cmp.Diff(readFile(t, path), actual); diff != "" {
		t.Errorf("%s differs; if that is meant, run with -update (-golden +actual):\n%s", path, diff)
	}
}

func TestGoldenOutput(t *testing.T) {
	dependOnSources(t)
	filesUnder(t, scenesDir)
	filesUnder(t, manifestsDir)
	for command, cases := range goldenCases {
		for _, c := range cases {
			for _, view := range c.views {
				t.Run(command+"/"+c.name+view.suffix, func(t *testing.T) {
					t.Parallel()
					checkGolden(t, c.path(command, view), c.output(t, command, view))
				})
			}
		}
	}
}

func TestGoldenFilesEachHaveOneCase(t *testing.T) {
	written := map[string]bool{}
	for command, cases := range goldenCases {
		for _, c := range cases {
			for _, view := range c.views {
				path := c.path(command, view)
				if written[path] {
					t.Errorf("two cases write %s", path)
				}
				written[path] = true
			}
		}
	}
	for _, path := range filesUnder(t, goldenDir) {
		switch {
		case written[path]:
		case *update:
			if err := os.Remove(path); err != nil {
				t.Error(err)
			}
		default:
			t.Errorf("no case writes %s; -update removes it", path)
		}
	}
}

func TestGoldenFilesShowEveryFinding(t *testing.T) {
	var goldens strings.Builder
	for _, path := range filesUnder(t, goldenDir) {
		goldens.WriteString(readFile(t, path))
	}
	sections := regexp.MustCompile("(?m)^### `(.+)`").FindAllStringSubmatch(readFile(t, "../../docs/findings.md"), -1)
	if len(sections) == 0 {
		t.Fatal("found no finding ids")
	}
	for _, section := range sections {
		for _, shown := range []string{"[" + section[1] + "]", `"id": "` + section[1] + `"`} {
			if !strings.Contains(goldens.String(), shown) {
				t.Errorf("no golden file has %s; add a case for it", shown)
			}
		}
	}
}
