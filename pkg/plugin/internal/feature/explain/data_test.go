package explain

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

func TestDataOfPastedFindings(t *testing.T) {
	var machine listing
	machine.Idle, machine.Steal = new(5.0), new(40.0)
	var cgroup cgroupWaiting
	cgroup.Waiting = &report.Waiting{PercentOfTime: 60, WindowSeconds: 10}
	for _, c := range []struct {
		figures check.Figures
		want    string
	}{
		{highSteal{&machine}, `{"node":{"idlePercent":5,"stealPercent":40}}`},
		{saturatedMachine{&machine}, `{"node":{"percentOf":{"nodeCapacity":95},"idlePercent":5,"stealPercent":40}}`},
		{multicoreProcess{"java", 2500}, `{"usageMillicores":2500,"percentOf":{"core":250}}`},
		{cgroup, `{"waiting":{"percentOfTime":60,"windowSeconds":10}}`},
		{flapping{low: 2, high: 6, times: 3, window: time.Minute},
			`{"replicas":{"lowest":2,"highest":6},"hpa":{"stabilizationWindowSeconds":60,"repeats":3}}`},
		{&likelyStartup{sign: newPodFell, high: 900, steady: 100},
			`{"startup":{"peakMillicores":900,"steadyMillicores":100}}`},
		{&likelyStartup{sign: hpaReadingPeaked, high: 300, steady: 80},
			`{"startup":{"peakPercentOfTarget":300,"steadyPercentOfTarget":80}}`},
	} {
		if got, err := json.Marshal(c.figures.Data()); err != nil || string(got) != c.want {
			t.Errorf("%T: got %s, %v; want %s", c.figures, got, err, c.want)
		}
	}
}
