package cli

import (
	"math"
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

// The two recorded workloads ran side by side in the lab, through two rollouts whose pods spike for a minute. Only one
// of their HPAs has a scale-up stabilization window.
func TestEachOfTwoRealWorkloadsPredictsTheOther(t *testing.T) {
	t.Parallel()
	backtest := func(file, change string) plugintest.Backtest {
		return reportOf(t, plugin, "hpa", "-f", "testdata/twins/"+file+".json.gz", "--what-if", change).Backtests[0]
	}
	eager, waiting := backtest("eager", "up-window=3m"), backtest("waiting", "up-window=0")
	if eager.Actual.PeakReplicas != 6 || waiting.Actual.PeakReplicas != 2 {
		t.Fatalf("got %+v and %+v", eager.Actual, waiting.Actual)
	}
	for name, pair := range map[string][2]*plugintest.Run{
		"the eager one's replay": {eager.Replayed, &eager.Actual},
		"its prediction":         {waiting.Changed, &eager.Actual},
		"the other's replay":     {waiting.Replayed, &waiting.Actual},
		"that one's prediction":  {eager.Changed, &waiting.Actual},
	} {
		got, want := pair[0], pair[1]
		if math.Abs(got.MeanReplicas-want.MeanReplicas) > 0.15 || got.PeakReplicas != want.PeakReplicas {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestTuneWithoutAHistorySaysSoAndAnswersTheRest(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf)
	plugintest.Contains(t, live.Text(t, "hpa", "api", "--tune"),
		"Nothing can be tuned", "How it decides:", "Past usage")
	plugintest.Contains(t, plugin.Text(t, "hpa", "--demo", "bursty", "--tune"), "Nothing can be tuned", "[throttled]")
}

func TestBacktestMistakes(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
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
