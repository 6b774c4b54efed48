package cli

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// documentedFindings returns the ids that have a section in docs/findings.md.
func documentedFindings(t *testing.T) (ids []string) {
	t.Helper()
	doc := readFile(t, filepath.Join(plugintest.Root(), "docs", "findings.md"))
	for _, heading := range regexp.MustCompile("(?m)^### `(.+)`").FindAllStringSubmatch(doc, -1) {
		ids = append(ids, heading[1])
	}
	if !slices.Contains(ids, "throttled") {
		t.Fatalf("got the ids %q", ids)
	}
	return ids
}

func expectHelpWidth(t *testing.T, page string) {
	t.Helper()
	for line := range strings.SplitSeq(page, "\n") {
		if utf8.RuneCountInString(line) > 80 {
			t.Errorf("a line is over 80 columns: %s", line)
		}
	}
}

func TestEveryFindingHasAShortHelpPage(t *testing.T) {
	t.Parallel()
	for _, id := range documentedFindings(t) {
		page := plugin.Text(t, "help", id)
		if !strings.HasPrefix(page, id+": ") {
			t.Errorf("the page of %s begins otherwise:\n%s", id, page)
		}
		plugintest.Contains(t, page, "When it is reported:", "What to do:")
		expectHelpWidth(t, page)
		for paragraph := range strings.SplitSeq(strings.TrimSpace(page), "\n\n") {
			if strings.Count(paragraph, "\n") >= 5 {
				t.Errorf("%s has a paragraph of over 5 lines:\n%s", id, paragraph)
			}
		}
		if strings.Contains(page, "](") || strings.Contains(page, "%!") {
			t.Errorf("%s has a Markdown link or a bad format verb:\n%s", id, page)
		}
	}
}

func TestAHelpPageGivesTheThresholds(t *testing.T) {
	t.Parallel()
	for _, topic := range list("near-limit", "[near-limit]") {
		plugintest.Contains(t, plugin.Text(t, "help", topic), "Warning if the usage is 80% or more of a limit")
	}
}

func TestHelpListsAndCompletesEveryFinding(t *testing.T) {
	t.Parallel()
	page, offered := plugin.Text(t, "help", "findings"), completions(t, plugin, "help ")
	expectHelpWidth(t, page)
	for _, id := range documentedFindings(t) {
		if !regexp.MustCompile(`(?m)^  ` + id + `  +\S`).MatchString(page) {
			t.Errorf("%s is not listed in:\n%s", id, page)
		}
		if !slices.Contains(offered, id) {
			t.Errorf("%s is not among %q", id, offered)
		}
	}
	for line, want := range map[string][]string{
		"help p":          {"pod", "platform-adjusted", "probe-kills", noFiles},
		"help fi":         {"findings", noFiles},
		"help throttled ": {noFiles},
	} {
		if got := completions(t, plugin, line); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestHelpForACommandIsThatOfItsFlag(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"", "pod", "po", "hpa", "node", "explain", "control-plane", "version", "help"} {
		args := strings.Fields(command)
		got := plugin.Text(t, slices.Concat(list("help"), args)...)
		if want := plugin.Text(t, slices.Concat(args, list("--help"))...); got != want {
			t.Errorf("help %s: got:\n%s\nwant:\n%s", command, got, want)
		}
	}
	plugintest.Contains(t, plugin.Text(t, "help"), `help FINDING-ID" explains a finding`)
}

func TestAnUnknownHelpTopicSuggestsTheNearest(t *testing.T) {
	t.Parallel()
	for topic, want := range map[string]string{
		"throtled":          `did you mean "throttled"?`,
		"THROTTLED":         `did you mean "throttled"?`,
		"explian":           `did you mean "explain"?`,
		"finding":           `did you mean "findings"?`,
		"zzzzzz":            `"kubectl cpuwhy help findings" lists the findings`,
		"throttled starved": `"throttled starved" not found`,
	} {
		plugin.Fails(t, strings.Fields("help "+topic), want)
	}
}

func TestASARIFRuleHasTheWordsOfTheHelpPage(t *testing.T) {
	t.Parallel()
	p := fileTree{"web.yaml": deployment("web", noRequest)}.plugin(t)
	rule := sarifOf(t, p, "-f", "web.yaml").Tool.Driver.Rules[0]
	if got, want := *rule.ShortDescription.Text, "A container has no CPU request."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	help := strings.Join(strings.Fields(*rule.Help.Text), " ")
	plugintest.Contains(t, plugin.Text(t, "help", *rule.ID), *rule.FullDescription.Text, help)
}
