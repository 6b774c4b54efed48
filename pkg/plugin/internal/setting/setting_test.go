package setting_test

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func parse(t *testing.T, settings string) (change setting.Change) {
	t.Helper()
	if err := change.Parse(settings); err != nil {
		t.Fatal(err)
	}
	return change
}

func TestSettingsAreWhatParseReads(t *testing.T) {
	for typed, want := range map[string]string{
		"down-window=10m,up-window=0,max=9,min=3":            "min=3,max=9,up-window=0,down-window=600",
		"load=1.5,replicas=4,target=60%,limit=1,request=0.2": "request=200m,limit=1000m,target=60,replicas=4,load=1.5",
		"limit=none,up-window=1m30s":                         "limit=0m,up-window=90",
	} {
		got := parse(t, typed).Settings()
		if again := parse(t, got).Settings(); got != want || again != want {
			t.Errorf("%s: got %s, and then %s", typed, got, again)
		}
	}
}

func TestEachSettingHasItsWordsAndItsPlaceInAPatch(t *testing.T) {
	change := parse(t, "down-window=10m,up-window=0,max=9,min=3,load=2,replicas=4,target=60,limit=none,request=0.2")
	change.Container = "app"

	const words = "a request of 200m, no limit for app, a target of 60%, a minimum of 3, a maximum of 9, " +
		"a scale-up window of 0s, a scale-down window of 10 min, 4 replicas and 2 times the load"
	if got := change.Describe(); got != words {
		t.Errorf("got the words %q", got)
	}
	const patch = `{"spec":{"minReplicas":3,"maxReplicas":9,"behavior":{"scaleUp":{"stabilizationWindowSeconds":0},` +
		`"scaleDown":{"stabilizationWindowSeconds":600}}}}`
	if got := string(change.HPAPatch()); got != patch {
		t.Errorf("got the patch %s", got)
	}
}

func TestApplyingAWindowLeavesTheOriginalHPAAlone(t *testing.T) {
	original := snapshot.HPA{Min: 1, Max: 2, Behavior: &snapshot.Behavior{}}
	changed := original
	parse(t, "max=5,down-window=60").ApplyToSpec(&changed)
	if changed.Max != 5 || *changed.Behavior.Down.Window != 60 || original.Behavior.Down.Window != nil {
		t.Errorf("got %+v from %+v", changed.Behavior, original.Behavior)
	}
}
