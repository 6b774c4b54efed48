package cadvisor_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cadvisor"
)

const summaryPage = `{
 "node": {"nodeName": "worker", "systemContainers": [
  {"name": "kubelet", "cpu": {"usageNanoCores": 250000000}}, {"name": "runtime", "cpu": {"usageNanoCores": 1e30}}]},
 "pods": [{
  "podRef": {"name": "api", "namespace": "shop", "uid": "12-34"},
  "containers": [{"name": "app", "cpu": {"time": "2026-03-01T12:00:00Z", "psi": {
   "full": {"total": 5, "avg10": 1, "avg60": 2, "avg300": 3},
   "some": {"total": 9, "avg10": 41.5, "avg60": 20, "avg300": 4}}}}]
 }]
}`

var summaryTime = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func attachSummary(page string) (*snapshot.Pressure, error) {
	pod := &snapshot.Pod{Key: snapshot.Key{Namespace: "shop", Name: "api"}, UID: "12-34"}
	pod.Containers = []snapshot.Container{{Name: "app", StartedAt: summaryTime.Add(-time.Hour)}}
	summary, err := cadvisor.ParseSummary(strings.NewReader(page))
	if err == nil {
		summary.Attach([]*snapshot.Pod{pod})
	}
	return pod.Containers[0].Pressure, err
}

func TestSummaryGivesPressureAndTheUsageOfTheKubelet(t *testing.T) {
	got, _ := attachSummary(summaryPage)
	if diff := cmp.Diff(&snapshot.Pressure{Time: summaryTime, Avg10: 41.5, Avg60: 20}, got); diff != "" {
		t.Error(diff)
	}
	summary, _ := cadvisor.ParseSummary(strings.NewReader(summaryPage))
	if diff := cmp.Diff(snapshot.SystemUsage{Kubelet: new(int64(250))}, summary.System()); diff != "" {
		t.Error(diff)
	}
}

func TestInvalidOrStalePressureIsIgnored(t *testing.T) {
	for name, edit := range map[string][2]string{
		"a kernel that does not measure it": {`"total": 9`, `"total": 0`},
		"a kubelet that does not give it":   {`"psi"`, `"other"`},
		"an earlier pod of that name":       {"12-34", "56-78"},
		"an earlier run of the container":   {"T12:00", "T10:00"},
		"more than all of the time":         {"41.5", "141.5"},
		"less than none of it":              {"41.5", "-1"},
	} {
		if got, err := attachSummary(strings.Replace(summaryPage, edit[0], edit[1], 1)); got != nil || err != nil {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}

func TestInvalidSummaryIsRejected(t *testing.T) {
	for _, page := range []string{"", "{}", "<html>", summaryPage[:200], strings.Repeat(" ", 17<<20) + summaryPage} {
		if _, err := attachSummary(page); err == nil {
			t.Errorf("no error for %.40q", page)
		}
	}
}

func FuzzSummary(f *testing.F) {
	f.Add(summaryPage)
	f.Fuzz(func(t *testing.T, page string) {
		if pressure, _ := attachSummary(page); pressure != nil && !pressure.Valid() {
			t.Errorf("got %+v", pressure)
		}
	})
}
