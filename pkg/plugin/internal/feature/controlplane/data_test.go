package controlplane

import (
	"encoding/json"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

func TestDataOfControlPlaneFindings(t *testing.T) {
	queue := workQueue{Queue: report.Queue{Name: "job", Depth: 120}, depthBefore: 100}
	for _, c := range []struct {
		figures check.Figures
		want    string
	}{
		{limitedComponent{"etcd", 1000, new(int64(250))},
			`{"usageMillicores":250,"limitMillicores":1000,"percentOf":{"limit":25}}`},
		{limitedComponent{"etcd", 1000, nil}, `{"limitMillicores":1000}`},
		{heavyClient{report.Client{User: "noisy", Hits: 30}, 40},
			`{"component":{"client":{"user":"noisy","hits":30},"dumps":40}}`},
		{openFiles{"etcd", 900, 1024}, `{"component":{"openFiles":900,"maxFiles":1024}}`},
		{unhealthyZone{Name: "a", Nodes: 3, Unhealthy: 1},
			`{"component":{"zone":{"name":"a","nodes":3,"unhealthy":1}}}`},
		{backlog(queue), `{"component":{"queue":{"name":"job","depth":120,"addsPerSecond":0,"retriesPerSecond":0,` +
			`"busyWorkers":0,"unfinishedSeconds":0,"longestSeconds":0},"depthBefore":100}}`},
	} {
		if got, err := json.Marshal(c.figures.Data()); err != nil || string(got) != c.want {
			t.Errorf("%T: got %s, %v; want %s", c.figures, got, err, c.want)
		}
	}
}
