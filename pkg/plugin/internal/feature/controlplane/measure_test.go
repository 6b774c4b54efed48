package controlplane

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// A node with 4 CPUs can be measured to use 5 cores, which makes 55 CPU-seconds in a window of 10 seconds plus the
// slack of one second.
func TestImplausibleCPUTimeIsIgnored(t *testing.T) {
	analyzer := analysis.Analyzer{Request: request.Request{NodeCPUs: 4}}
	for cpuSeconds, wantUsage := range map[float64]bool{55: true, 55.1: false} {
		s := fixture.New()
		s.ControlPlane = &snapshot.ControlPlane{Processes: []snapshot.Process{{
			Component: snapshot.APIServer, Window: 10, CPUSeconds: &cpuSeconds,
		}}}
		hasUsage := analyze(analyzer, s.Snapshot, "").Components[0].Usage != nil
		if hasUsage != wantUsage {
			t.Errorf("%v CPU-seconds: has usage is %v, want %v", cpuSeconds, hasUsage, wantUsage)
		}
	}
}

func TestAClientIsNamedOnlyIfItIsSeenOften(t *testing.T) {
	for _, c := range []struct {
		hits, dumps int
		named       bool
	}{{1, 71, false}, {49, 1000, false}, {50, 1000, true}, {2, 4, false}, {3, 4, true}} {
		s := fixture.New()
		s.ControlPlane = &snapshot.ControlPlane{Processes: []snapshot.Process{{
			Component: snapshot.APIServer, Window: 10, Dumps: c.dumps,
			Clients: []snapshot.Client{{User: "robot", Hits: c.hits}},
		}}}
		v := analyze(analysis.Analyzer{}, s.Snapshot, "").Components[0]
		if len(v.Clients) == 1 != c.named || len(v.Clients)+v.UnnamedClients != 1 {
			t.Errorf("%+v: got %+v and %d unnamed", c, v.Clients, v.UnnamedClients)
		}
	}
}
