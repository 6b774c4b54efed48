package diagnose_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func (s *scene) whatIf(t rapid.TB, settings string) *report.Report {
	t.Helper()
	change := &whatif.Change{}
	if err := change.Parse(settings); err != nil {
		t.Fatal(err)
	}
	r, err := diagnose.Pods(snapshot.NewIndex(s.Snapshot), s.Pods, diagnose.Options{WhatIf: change})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAWhatIfThatChangesNothingGivesTheBaseline(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newScene().use(rapid.SliceOfN(rapid.Int64Range(0, 1100), 4, 4).Draw(t, "use")...)
		s.neverReady(rapid.IntRange(0, 4).Draw(t, "unready"))
		s.throttle(float64(rapid.IntRange(0, 1000).Draw(t, "throttled")), 1000)
		s.reports(rapid.Int64Range(0, 300).Draw(t, "reported"), rapid.Int32Range(2, 10).Draw(t, "desired"))
		same := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"request=400m", "limit=1", "target=50", "replicas=4", "load=1"}), 1, 5, rapid.ID).Draw(t, "settings")
		r := s.whatIf(t, strings.Join(same, ","))
		for i := range r.Findings {
			r.Findings[i].Advice = nil // only the real findings get commands
		}
		for i := range r.WhatIf.Findings {
			r.WhatIf.Findings[i].Advice = nil
		}
		o := r.WhatIf.Outcomes[0]
		if diff := cmp.Diff(r.Pods, r.WhatIf.Pods) + cmp.Diff(r.HPAs, r.WhatIf.HPAs) + cmp.Diff(r.Findings, r.WhatIf.Findings) + cmp.Diff(o.Now, o.Then); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAWhatIfLeavesTheFactsAlone(t *testing.T) {
	s := newScene()
	s.whatIf(t, "request=100m,limit=150m,target=90,replicas=7,load=3")
	if diff := cmp.Diff(newScene().Snapshot, s.Snapshot); diff != "" {
		t.Error(diff)
	}
}

// Four pods use 200m each of a 400m request and a 1000m limit, under an HPA for 2 to 10 at 50%.
func TestWhereTheHPASettles(t *testing.T) {
	for settings, want := range map[string]string{
		"load=1.1":             "55% [] 1600m",
		"load=2":               "100% [{0 8}] 3200m",
		"load=10":              "250% [{0 8} {15 10}] 4000m", // the limit caps the first reading
		"load=0":               "0% [{300 2}] 800m",
		"request=200m":         "100% [{0 8}] 1600m",
		"target=100":           "50% [{300 2}] 800m",
		"replicas=8":           "25% [{300 4}] 1600m",
		"replicas=20":          "10% [{0 10} {315 4}] 1600m",
		"limit=400m,load=2.25": "100% [{0 8} {15 9}] 3600m",
	} {
		s := newScene()
		s.reports(50, 4)
		w := s.whatIf(t, settings).WhatIf
		o := w.Outcomes[0]
		got := fmt.Sprintf("%d%% %v %dm", *w.HPAs[0].Metrics[0].Utilization, o.Moves, *o.Settled.TotalRequested)
		if got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestStepsUnderARateLimit(t *testing.T) {
	s := newScene()
	s.hpa.Behavior = &snapshot.Behavior{Up: snapshot.ScalingRules{Policies: []snapshot.Policy{{Value: 2, Period: 60}}}}
	o := s.whatIf(t, "load=2.5").WhatIf.Outcomes[0]
	if got := fmt.Sprint(o.Moves); got != "[{0 6} {60 8} {120 10}]" || *o.Fits {
		t.Errorf("got %s, and %s", got, o.Fit)
	}
}

func TestHeadroom(t *testing.T) {
	// 56% of four requests, 56% of nine, and ten limits, each over 800m.
	h := newScene().report(t).HPAs[0].Headroom
	if got := fmt.Sprintf("%.0f %.0f %.0f", *h.NextReplica, *h.MaxReplicas, *h.Limit); got != "12 152 1150" {
		t.Errorf("got %s", got)
	}
}

func TestAdvice(t *testing.T) {
	const kubectl = "kubectl '--context=my prod' -n shop "
	throttled := func(s *scene) { s.throttle(500, 1000) }
	for name, c := range map[string]struct {
		bend          func(*scene)
		id            report.FindingID
		command, text string
	}{
		"raise the limit": {throttled, "throttled", kubectl + "set resources deployment/api -c app --limits=cpu=5000m", "stay at 4 replicas"},
		"more replicas": {func(s *scene) { s.hpa.Max = 4; s.use(300) }, "hpa-at-max",
			kubectl + `patch hpa.v2.autoscaling/api --type=merge -p '{"spec":{"maxReplicas":6}}'`, "go from 4 to 6 replicas"},
		"a request for all pods, counted or not": {func(s *scene) {
			s.hpa.Max = 4
			s.use(300).neverReady(1)
			s.eachApp(func(k *snapshot.Container) { k.Request = new(int64(100)) })
		}, "hpa-at-max", kubectl + "set resources deployment/api -c app --requests=cpu=700m", "from 100m to 700m"},
		"an old server": {func(s *scene) { s.hpa.Max, s.ServerVersion = 4, "v1.21.2"; s.use(300) }, "hpa-at-max",
			kubectl + `patch hpa.v2beta2.autoscaling/api --type=merge -p '{"spec":{"maxReplicas":6}}'`, "No pod restarts"},
		"a reachable target": {func(s *scene) { *s.hpa.Metrics[0].Target.Utilization = 300 }, "hpa-target-unreachable",
			kubectl + `patch hpa.v2.autoscaling/api --type=json -p '[{"op":"test","path":"/spec/metrics/0/resource/name","value":"cpu"},` +
				`{"op":"replace","path":"/spec/metrics/0","value":{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":180}}}}]'`, "against 180%"},
		"the missing m": {func(s *scene) { s.eachApp(func(k *snapshot.Container) { k.Limit = new(int64(500_000)) }) }, "unit-slip",
			kubectl + "set resources deployment/api -c app --limits=cpu=500m", "The pods restart"},
		"a spike": {func(s *scene) { s.use(950, 200).restart(time.Minute) }, "startup-spike",
			kubectl + `patch hpa.v2.autoscaling/api --type=merge -p '{"spec":{"behavior":{"scaleUp":{"stabilizationWindowSeconds":120}}}}'`, "startupProbe"},
		"an injected container": {func(s *scene) { s.addContainer("proxy", 30, snapshot.Resources{}) }, "hpa-missing-request", "", "proxy is injected"},
		"Argo CD": {func(s *scene) {
			throttled(s)
			s.workload.Manager = &snapshot.Manager{Tool: "Argo CD", Source: "Application shop"}
		}, "throttled", "", "Change it in Application shop"},
		"a name that is none": {func(s *scene) {
			s.hpa.Max, s.hpa.Name = 4, "api; rm -rf ."
			s.use(300)
		}, "hpa-at-max", "", "Raise maxReplicas to 6"},
	} {
		s := newScene()
		s.Context, s.workload.Template = "my prod", &snapshot.Template{PodSpec: snapshot.PodSpec{Containers: slices.Clone(s.Pods[0].Containers)}}
		c.bend(s)
		findings := s.report(t).Findings
		i := slices.IndexFunc(findings, func(f report.Finding) bool { return f.ID == c.id })
		if i < 0 {
			t.Fatalf("%s: got %s", name, idsOf(findings))
		}
		if advice := findings[i].Advice[0]; advice.Command != c.command || !strings.Contains(advice.Text+advice.Effect, c.text) {
			t.Errorf("%s: got %+v", name, advice)
		}
	}
}
