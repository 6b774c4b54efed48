package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestASavedHistoryTunesTheSameByAnyCommand(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "days.json")
	want := reportOf(t, plugin, "hpa", "--demo", "steady", "--since=2d", "--tune", "--save", saved).Backtests
	if want[0].Verdict != "change" || len(want[0].Candidates[0].Advice) == 0 {
		t.Fatalf("got %+v", want)
	}
	for _, args := range []string{"hpa steady", "pod deploy/steady", "steady"} {
		got := reportOf(t, plugin, append(strings.Fields(args), "-f", saved, "--tune")...).Backtests
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", args, diff)
		}
	}
	best := want[0].Candidates[0]
	changed := reportOf(t, plugin, "hpa", "steady", "-f", saved, "--what-if", best.Settings).Backtests[0].Changed
	if diff := cmp.Diff(&best.Run, changed); diff != "" {
		t.Errorf("--what-if %s: %s", best.Settings, diff)
	}
}

func TestTuneWithoutAHistorySaysSoAndAnswersTheRest(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf)
	plugintest.Contains(t, live.Text(t, "hpa", "api", "--tune"), "Nothing can be tuned", "HOW IT DECIDES", "Past use")
	plugintest.Contains(t, plugin.Text(t, "hpa", "--demo", "bursty", "--tune"), "Nothing can be tuned", "[throttled]")
}

func TestBacktestMistakes(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"hpa --demo --tune --since=1h":               "for one HPA or one workload",
		"hpa --demo steddy --tune --since=1h":        `did you mean "steady"`,
		"hpa --demo steady --tune --what-if=min=3":   "one of --tune and --what-if",
		"hpa steady --tune -w":                       "use one of",
		"hpa --demo steady --what-if=min=7":          "above a maximum of 6",
		"hpa --demo steady --what-if=max=0":          "like max=4",
		"hpa --demo steady --what-if=up-window=2h":   "up to an hour",
		"hpa --demo steady --what-if=down-window=-1": "like down-window=300",
		"pod --demo bursty --what-if=min=2":          "needs an HPA",
	} {
		plugin.Fails(t, strings.Fields(args), want)
	}
}
