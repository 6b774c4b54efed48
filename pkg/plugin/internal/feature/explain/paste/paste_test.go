package paste_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/pastetest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var explain, output = pastetest.Explain, pastetest.Output

func samples(t testing.TB) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no samples: ", err)
	}
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[strings.TrimSuffix(filepath.Base(path), ".txt")] = string(text)
	}
	return texts
}

func eachLine(edit func(string) string) func(string) string {
	return func(text string) string {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = edit(line)
		}
		return strings.Join(lines, "\n")
	}
}

func replacing(pattern, with string) func(string) string {
	compiled := regexp.MustCompile(pattern)
	return func(text string) string { return compiled.ReplaceAllString(text, with) }
}

// noises are the ways in which a text gets damaged, in the order in which they would happen to it.
var noises = []struct {
	name string
	add  func(string) string
}{
	{"decimal commas", replacing(`([ :]\d+)\.(\d+[ %])`, "$1,$2")},
	{"no header", replacing(`(?m)^ *(NAME|POD|PID|USER|CONTAINER|LAST SEEN|NAMESPACE) .*\n`, "")},
	{"tabs", replacing(`(\S)  +`, "$1\t")},
	{"colour", eachLine(func(line string) string { return "\x1b[1;32m" + line + "\x1b[m" })},
	{"indented", eachLine(func(line string) string { return "    " + line })},
	{"fenced", func(text string) string { return "```text\n" + text + "\n```\n" }},
	{"prose", func(text string) string {
		return "Hallo! 我们的 CPU is at 95%, see below:\n\n" + text + "\nAny idea why?\n"
	}},
	{"quoted", eachLine(func(line string) string { return "> " + line })},
	{"collapsed", replacing(` +`, " ")},
	{"no-break spaces", replacing(` `, "\u00a0")},
	{"CRLF", replacing(`\n`, "\r\n")},
	{"joined", replacing(`\s*\n`, " ")},
}

// needHeaders names the samples that cannot be read without a header, because their columns depend on the release or on
// flags.
var needHeaders = []string{"k9s", "capacity", "podmetrics"}

// sameResult ignores what noise may change: only a complete object has timestamps, and joined lines do not show where a
// message ends.
var sameResult = cmp.Options{
	cmpopts.IgnoreTypes(time.Time{}), cmpopts.IgnoreFields(report.Condition{}, "Message"),
	cmpopts.IgnoreFields(report.Finding{}, "Evidence"),
}

func TestNoiseDoesNotChangeAResult(t *testing.T) {
	texts := samples(t)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		want, err := explain(texts[name])
		if err != nil {
			t.Fatal(err)
		}
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			text, headless := texts[name], false
			for _, noise := range noises {
				// Without a header and without line breaks, a namespace looks like any word of prose.
				if rapid.IntRange(0, 2).Draw(t, noise.name) == 2 && (noise.name != "joined" || !headless) {
					if noise.name == "no header" && slices.Contains(needHeaders, name) {
						continue
					}
					text = noise.add(text)
					headless = headless || noise.name == "no header"
				}
			}
			got, err := explain(text)
			if diff := cmp.Diff(want, got, sameResult); err != nil || diff != "" {
				t.Fatalf("%v\n%s", err, diff)
			}
		}))
	}
}

func TestAMissedFirstCharacterChangesNothing(t *testing.T) {
	for _, text := range []string{
		"nr_periods 100\nnr_throttled 20\n",
		"usage_usec 5000000\nnr_periods 100\nnr_throttled 20\n",
		"kubectl top pod -n shop\nweb-0 40m 9Mi\n",
		"Limits:\n  cpu: 500m\nRequests:\n  cpu: 100m\n",
		"resources:\n  limits:\n    cpu: 500m\n  requests:\n    cpu: 100m\n",
		"limits:\n  cpu: 500m\nrequests:\n  cpu: 100m\n",
		"containers:\n- name: app\n  resources:\n    requests:\n      cpu: 100m\n",
		samples(t)["deployment.yaml"],
	} {
		if got, want := output(t, text[1:]), output(t, text); got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestAnyCutEndsInAnAnswerOrAnError(t *testing.T) {
	for _, text := range samples(t) {
		for end := 0; end < len(text); end += 1 + len(text)/150 {
			if output(t, text[:end]) == "" || output(t, text[end:]) == "" {
				t.Fatalf("no output at %d of:\n%s", end, text)
			}
		}
	}
}

func TestAnyMixOfExcerptsEndsInAnAnswerOrAnError(t *testing.T) {
	texts := slices.Sorted(maps.Values(samples(t)))
	rapid.Check(t, func(r *rapid.T) {
		var mix []string
		for range rapid.IntRange(1, 4).Draw(r, "excerpts") {
			lines := strings.Split(rapid.SampledFrom(texts).Draw(r, "sample"), "\n")
			from := rapid.IntRange(0, len(lines)-1).Draw(r, "from")
			mix = append(mix, lines[from:len(lines)-rapid.IntRange(0, len(lines)-from-1).Draw(r, "cut")]...)
		}
		text := strings.Join(mix, "\n")
		got, err := explain(text)
		if err == nil && (len(got.Answer) == 0 || output(t, text) == "") {
			r.Fatalf("no answer to:\n%s", text)
		}
		if err != nil && !strings.Contains(err.Error(), "explain reads") {
			r.Fatalf("%v:\n%s", err, text)
		}
	})
}

// FuzzRead checks that any text gives an error or a usable answer. It has a seed for each reader, and also runs the
// analysis and the view.
func FuzzRead(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := explain(text); err == nil {
			if _, err := json.Marshal(r); err != nil || len(r.Answer) == 0 || output(t, text) == "" {
				t.Errorf("no usable answer: %v", err)
			}
		}
	})
}

// BenchmarkRead measures the throughput, which should not fall as the text grows.
func BenchmarkRead(b *testing.B) {
	texts := samples(b)
	all := strings.Join(slices.Sorted(maps.Values(texts)), "\n")
	for _, size := range []int{1 << 20, 16 << 20} {
		text := strings.Repeat(all, size/len(all))
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := explain(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
