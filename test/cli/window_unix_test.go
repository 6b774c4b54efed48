//go:build unix

package cli

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// savedPast has a history from 09:12:45 to 09:34:45 UTC on 2026-12-29, with a burst of load about every five minutes.
var savedPast = inputDirs.Replace("saved/v1-hpa-past.json.gz")

func TestTextHasLocalTimeAndJSONHasUTC(t *testing.T) {
	t.Parallel()
	inTokyo := plugin.With("TZ=Asia/Tokyo")
	args := []string{"hpa", "-f", savedPast, "--since-time=18:20", "--until=18:24"}
	text := inTokyo.Text(t, args...)
	plugintest.Contains(t, text,
		"at 2026-12-29 18:34:45 JST", "from 18:20 to 18:24 JST on Dec 29", "SCALED AT (JST)", "18:21:15")
	if strings.Contains(text, "UTC") || strings.Contains(text, "18:25") {
		t.Errorf("got:\n%s", text)
	}
	data := inTokyo.Text(t, append(args, "-o", "json")...)
	plugintest.Contains(t, data, `"window": { "from": "2026-12-29T09:20:00Z", "to": "2026-12-29T09:24:00Z" }`,
		"from 09:20 to 09:24 UTC on Dec 29")
	if strings.Contains(data, "JST") || strings.Contains(data, "+09") {
		t.Errorf("got:\n%s", data)
	}
}

func TestAWindowThatCannotBeRightIsAnError(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"pod --since-time=yesterday":                                "write it like 02:00",
		"pod --since-time=02:00 --since=1h":                         "use one of --since and --since-time",
		"pod --until=02:00":                                         "--until needs a start",
		"pod --since-time=02:00 -w":                                 "use one of -w, --sample and --since",
		"pod --since-time=2020-01-01":                               "longer than 400 days",
		"pod --since-time=2999-01-01":                               "the history ends at",
		"pod -f " + savedPast + " --since-time=09:30 --until=09:30": "at least a minute",
		"pod -f " + savedPast + " --since-time=02:00 --until=04:00": "from 2026-12-29 09:12:45 UTC " +
			"to 2026-12-29 09:34:45",
	} {
		plugin.Fails(t, strings.Fields(args), want)
	}
}

func TestAWindowThatBeginsBeforeTheSavedHistoryHasAGap(t *testing.T) {
	t.Parallel()
	plugintest.Contains(t, plugin.Text(t, "pod", "-f", savedPast, "--since-time=09:00", "--until=09:20"),
		"from 09:12 to 09:20 UTC", "the saved history begins at 09:12 UTC")
}

func TestFailOnJudgesTheWindow(t *testing.T) {
	t.Parallel()
	for window, code := range map[string]int{"--since-time=09:20 --until=09:23": 3, "--since-time=09:32": 0} {
		result := plugin.Run(t, strings.Fields("pod --fail-on=warning -f "+savedPast+" "+window)...)
		if result.Code != code {
			t.Errorf("%s: got exit code %d:\n%s", window, result.Code, result.Stdout)
		}
	}
	unread := plugin.Run(t, "pod", "-f", scenesDir+"/history.yaml", "unrecorded", "--since=10m", "--fail-on=warning")
	if unread.Code != 1 || !strings.Contains(unread.Stderr, "could not check any of the time") {
		t.Errorf("got %+v", unread)
	}
}
