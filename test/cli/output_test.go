package cli

import (
	"strings"
	"testing"
	"unicode"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestOutputFormats(t *testing.T) {
	t.Parallel()
	for format, want := range map[string]string{
		"wide": "of the 3900m allocatable",
		"yaml": "usageMillicores: 300",
		"json": `"usageMillicores": 300`,

		"jsonpath={.kind}/{.pods[0].usageMillicores}": "Report/300",
		"go-template={{(index .pods 0).name}}!":       "api-7f-a!",
	} {
		plugintest.Contains(t, plugin.Text(t, "pod", "api-7f-a", "-f", shopFile, "-o", format), want)
	}
	rows := plugin.Text(t, "pod", "-f", shopFile, "--no-headers")
	if strings.Count(rows, "\n") != 2 || !strings.HasPrefix(rows, "api-7f-b") {
		t.Errorf("want only two rows, got:\n%s", rows)
	}
}

func TestColourAndASCII(t *testing.T) {
	t.Parallel()
	args := []string{"pod", "api-7f-a", "-f", shopFile}
	if strings.Contains(plugin.Text(t, args...), "\x1b") {
		t.Error("a pipe got colour")
	}
	if !strings.Contains(plugin.With("NO_COLOR=1").Text(t, append(args, "--color=always")...), "\x1b[1m") {
		t.Error("--color=always gave none")
	}
	text := plugin.With("LC_ALL=C").Text(t, args...)
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		t.Errorf("not ASCII:\n%s", text)
	}
}

func TestFailOn(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]int{
		"pod deploy/bursty": 0, "pod deploy/steady --fail-on=warning": 0, "pod deploy/bursty --fail-on=warning": 3,
		"pod deploy/bursty --fail-on=critical": 0, "hpa blind --fail-on=critical": 3,
	} {
		if got := plugin.Run(t, strings.Fields(args+" --demo")...); got.Code != want || got.Stdout == "" {
			t.Errorf("%s: want exit %d after an answer, got %+v", args, want, got)
		}
	}
}
