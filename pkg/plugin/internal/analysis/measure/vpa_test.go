package measure_test

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// underVPA returns a cluster whose template has a request of 400m and a limit of 1000m, and whose VPA recommends 820m.
func underVPA(policy snapshot.VPAPolicy) *fixture.Cluster {
	s := fixture.New()
	s.Template()
	app := snapshot.VPAContainer{Name: "app", VPAPolicy: policy, Recommended: new(int64(820))}
	s.VPAs = []*snapshot.VPA{{Key: s.HPA.Key, Target: s.HPA.Target, Containers: []snapshot.VPAContainer{app}}}
	return s
}

var setsCPU = []string{snapshot.CPU}

func TestWhatAVPAGivesANewPod(t *testing.T) {
	t.Parallel()
	m := func(millicores int64) *int64 { return &millicores }
	plain, double := snapshot.VPAPolicy{Changes: setsCPU}, snapshot.Boost{Factor: 2}
	atMost := snapshot.LimitItem{CPU: snapshot.Bounds{Max: m(1500)}}
	for name, c := range map[string]struct {
		policy         snapshot.VPAPolicy
		bounds         snapshot.LimitItem
		request, limit int64
	}{
		"no bounds":             {plain, snapshot.LimitItem{}, 820, 2050},
		"a container's maximum": {plain, atMost, 600, 1500},
		"a container's minimum": {plain, snapshot.LimitItem{CPU: snapshot.Bounds{Min: m(900)}}, 900, 2250},
		"a pod's maximum":       {plain, snapshot.LimitItem{OfPod: true, CPU: atMost.CPU}, 600, 1500},
		"its own minimum wins":  {snapshot.VPAPolicy{Changes: setsCPU, MinAllowed: m(700)}, atMost, 700, 1750},
		"a boost is not fitted": {snapshot.VPAPolicy{Changes: setsCPU, Boost: double}, atMost, 1200, 3000},
		"a boost in mode Off":   {snapshot.VPAPolicy{Boost: double}, snapshot.LimitItem{}, 800, 2000},
		"a boost below a limit": {
			snapshot.VPAPolicy{Changes: setsCPU, RequestsOnly: true, Boost: double}, atMost, 999, 1000,
		},
	} {
		s := underVPA(c.policy)
		s.LimitRange(snapshot.Bounds{}).LimitRanges[0].Items[0] = c.bounds
		policy := measure.New(s.Index(), 0).NamespacePolicy(s.Deployment.Object, s.Pods)
		got := policy.VPAs.AtStart(policy.Next(policy.Draft(s.Template()))).Containers[0]
		if *got.Request != c.request || *got.Limit != c.limit {
			t.Errorf("%s: got %d and %d", name, *got.Request, *got.Limit)
		}
	}
}

func TestWhatABoostedPodEndsWith(t *testing.T) {
	t.Parallel()
	for want, changes := range map[int64][]string{820: setsCPU, 400: nil} {
		s := underVPA(snapshot.VPAPolicy{Changes: changes})
		app := &s.Pods[0].Containers[0]
		app.Adjusted = &snapshot.Adjustment{VPA: "api", Was: new(app.Resources)}
		app.Request, app.Limit = new(int64(2460)), new(int64(6150))
		got := measure.VPAs{All: s.VPAs}.AfterBoost(s.Pods[0], "app")
		if *got.Request != want || *got.Limit != want*5/2 {
			t.Errorf("want a request of %d, got %d and %d", want, *got.Request, *got.Limit)
		}
	}
}
