package controlplane_test

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/controlplane"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestAClientIsNamedOnlyIfItIsSeenOften(t *testing.T) {
	for _, c := range []struct {
		hits, dumps int
		named       bool
	}{{1, 71, false}, {3, 71, false}, {4, 71, true}, {2, 4, false}, {3, 4, true}} {
		s := fixture.New()
		s.ControlPlane = &snapshot.ControlPlane{Processes: []snapshot.Process{{
			Component: snapshot.APIServer, Window: 10, Dumps: c.dumps,
			Clients: []snapshot.Client{{User: "robot", Hits: c.hits}},
		}}}
		v := controlplane.Report(analysis.Analyzer{}, s.Snapshot, "").Components[0]
		if len(v.Clients) == 1 != c.named || len(v.Clients)+v.UnnamedClients != 1 {
			t.Errorf("%+v: got %+v and %d unnamed", c, v.Clients, v.UnnamedClients)
		}
	}
}
