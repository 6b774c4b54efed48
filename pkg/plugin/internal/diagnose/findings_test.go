package diagnose_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// findingCase expects a finding with words in its summary, or with no severity its absence.
type findingCase struct {
	id       report.FindingID
	severity report.Severity
	says     string
	bend     func(*scene)
}

func (c findingCase) check(t *testing.T, findings []report.Finding) {
	t.Helper()
	findings = slices.DeleteFunc(findings, func(f report.Finding) bool { return f.ID != c.id })
	switch {
	case c.severity == "" && len(findings) == 0:
	case c.severity == "" || len(findings) != 1:
		t.Errorf("want %q, got %+v", c.severity, findings)
	case findings[0].Severity != c.severity || !strings.Contains(findings[0].Summary, c.says) || len(findings[0].Evidence) == 0:
		t.Errorf("want %s with %q and evidence, got %+v", c.severity, c.says, findings[0])
	case c.severity != report.Info && len(findings[0].Advice) == 0:
		t.Errorf("no advice in %+v", findings[0])
	}
}

func TestHealthySceneHasNoFinding(t *testing.T) {
	s := newScene()
	s.throttle(0, 1000)
	if r := s.report(t); len(r.Findings)+len(r.Gaps) > 0 {
		t.Errorf("got %+v and %+v", r.Findings, r.Gaps)
	}
}

func TestPodFindingThresholds(t *testing.T) {
	resources := func(request, limit int64) func(*scene) {
		return func(s *scene) { s.eachApp(func(c *snapshot.Container) { c.Request, c.Limit = &request, &limit }) }
	}
	nodeUses := func(s *scene, millicores int64) { s.node.Usage[0].Nanocores = millicores * 1e6 }
	for _, c := range []findingCase{
		{"throttled", "", "", func(s *scene) { s.throttle(49, 1000) }},
		{"throttled", "info", "5% of the periods", func(s *scene) { s.throttle(50, 1000) }},
		{"throttled", "info", "24%", func(s *scene) { s.throttle(249, 1000) }},
		{"throttled", "warning", "100ms of CPU in each 100ms", func(s *scene) { s.throttle(250, 1000) }},
		{"throttled", "info", "50%", func(s *scene) { s.throttle(10, 20) }},
		{"near-limit", "", "", func(s *scene) { s.use(799) }},
		{"near-limit", "warning", "80% of its 1000m limit", func(s *scene) { s.use(800) }},
		{"above-request", "", "", func(s *scene) { s.use(400) }},
		{"above-request", "info", "150% of its 400m request", func(s *scene) { s.use(600) }},
		{"no-request", "warning", "Container logs", func(s *scene) { s.addContainer("logs", 1, snapshot.Resources{}) }},
		{"over-requested", "", "", func(s *scene) { s.use(80) }},
		{"over-requested", "info", "other 321m", func(s *scene) { s.use(79) }},
		{"starved", "", "", func(s *scene) { nodeUses(s.use(500), 3599) }},
		{"starved", "", "", func(s *scene) { nodeUses(s, 4000) }},
		{"starved", "info", "may be", func(s *scene) { nodeUses(s.use(500), 3600) }},
		{"hot-replica", "", "", func(s *scene) { s.use(399, 200) }},
		{"hot-replica", "warning", "one hot pod does not make it scale", func(s *scene) { s.use(400, 200) }},
		{"resize-pending", "warning", "asks for a request of 400m and has 100m", func(s *scene) {
			s.Pods[0].Resize = &snapshot.Condition{Status: "True", Reason: "Deferred"}
			s.Pods[0].Containers[0].InForce = &snapshot.Resources{Request: new(int64(100)), Limit: new(int64(1000))}
		}},
		{"limitrange-default", "info", "limit of 1000m", func(s *scene) { s.eachApp(func(c *snapshot.Container) { c.LimitDefaulted = true }) }},
		{"unit-slip", "", "", resources(400, 49_000)},
		{"unit-slip", "warning", "500m was probably meant", resources(400, 500_000)},
		{"unit-slip", "warning", "2/1000 of a core", resources(1, 2)},
		{"unschedulable", "critical", "400m", func(s *scene) {
			pod := s.Pods[0]
			pod.Node, pod.Phase, pod.Usage = "", snapshot.Pending, nil
			pod.Unschedulable = &snapshot.Condition{Status: "False", Message: "0/1 nodes are available: 1 Insufficient cpu."}
		}},
		{"above-one-core", "", "", func(s *scene) { s.use(1000) }},
		{"above-one-core", "info", "top shows 115%", func(s *scene) { s.use(1150) }},
	} {
		t.Run(string(c.id), func(t *testing.T) {
			s := newScene()
			c.bend(s)
			c.check(t, s.report(t).Findings)
		})
	}
}

func TestHPAFindingThresholds(t *testing.T) {
	limit := func(millicores int64) func(*scene) {
		return func(s *scene) { s.eachApp(func(c *snapshot.Container) { c.Limit = &millicores }) }
	}
	dropSamples := func(s *scene, age time.Duration) {
		for _, pod := range s.Pods {
			pod.Usage, pod.StartedAt = nil, s.CapturedAt.Add(-age)
		}
	}
	for _, c := range []findingCase{
		{"hpa-missing-request", "critical", "logs", func(s *scene) { s.addContainer("logs", 1, snapshot.Resources{}) }},
		{"hpa-no-metrics", "critical", "cannot scale", func(s *scene) { dropSamples(s, time.Hour) }},
		{"hpa-no-metrics", "info", "too new", func(s *scene) { dropSamples(s, 20*time.Second) }},
		{"hpa-no-ready-pods", "warning", "no pod that it may count", func(s *scene) { s.neverReady(4) }},
		{"hpa-no-target", "critical", "does not exist", func(s *scene) { s.hpa.TargetMissing = true }},
		{"hpa-at-max", "", "", func(s *scene) { s.hpa.Max = 4 }},
		{"hpa-at-max", "warning", "wants 8 replicas", func(s *scene) { s.use(400).hpa.Max = 4 }},
		{"hpa-at-min", "info", "minimum of 4", func(s *scene) { s.use(20).hpa.Min = 4 }},
		{"hpa-below-min", "warning", "minimum of 5", func(s *scene) { s.hpa.Min = 5 }},
		{"hpa-within-tolerance", "info", "45% to 55%", func(s *scene) { s.use(220) }},
		{"hpa-within-tolerance", "", "", func(s *scene) { s.use(224) }},
		{"hpa-rounding", "info", "only at 37% or less", func(s *scene) { s.use(160) }},
		{"hpa-stabilizing", "info", "asks for 2 replicas", func(s *scene) { s.use(100).reports(25, 4) }},
		{"hpa-rate-limited", "info", "may set only 8", func(s *scene) { s.use(500) }},
		{"hpa-damped", "warning", "which gives 40%", func(s *scene) { s.use(320).neverReady(2) }},
		{"hpa-other-metric", "info", "proposes 8 replicas", func(s *scene) {
			s.hpa.Metrics = append(s.hpa.Metrics, snapshot.Metric{
				Type: snapshot.PodsMetric, Name: "rps", Target: snapshot.MetricValue{AverageMilli: new(int64(1000))}, Reported: snapshot.MetricValue{AverageMilli: new(int64(2000))},
			})
		}},
		{"hpa-diluted", "", "", func(s *scene) { s.addContainer("proxy", 0, snapshot.Resources{Request: new(int64(600))}) }},
		{"hpa-diluted", "warning", "100% of its own request, but the HPA sees 40%", func(s *scene) {
			s.use(400).addContainer("proxy", 0, snapshot.Resources{Request: new(int64(600))})
		}},
		{"hpa-foreign-pods", "warning", "api-7f-3", func(s *scene) { s.Pods[3].Owner = nil }},
		{"hpa-ambiguous", "critical", "HPA twin", func(s *scene) {
			twin := *s.hpa
			twin.Name = "twin"
			s.HPAs = append(s.HPAs, &twin)
		}},
		{"hpa-target-unreachable", "", "", limit(221)},
		{"hpa-target-unreachable", "warning", "only above 220m", limit(220)},
		{"hpa-replicas-fought", "warning", "argocd-controller set the count to 4", func(s *scene) {
			s.use(400).reports(100, 8)
			s.workload.ReplicasWriters = []string{"argocd-controller"}
		}},
		{"hpa-vpa-conflict", "warning", "VPA sizer", func(s *scene) {
			s.VPAs = []*snapshot.VPA{{Key: snapshot.Key{Namespace: "shop", Name: "sizer"}, Target: s.hpa.Target, Changes: []string{"cpu"}}}
		}},
		{"hpa-disabled", "info", "0 replicas", func(s *scene) { s.setReplicas(0) }},
	} {
		t.Run(string(c.id), func(t *testing.T) {
			s := newScene()
			c.bend(s)
			r, err := diagnose.HPAs(snapshot.NewIndex(s.Snapshot), s.HPAs[:1], diagnose.Options{})
			if err != nil {
				t.Fatal(err)
			}
			c.check(t, r.Findings)
		})
	}
}

func TestAgreementWithTheStatus(t *testing.T) {
	for reported, want := range map[int64]report.Agreement{50: report.Exact, 45: report.Lagging, 44: report.Differs} {
		s := newScene()
		s.reports(reported, 4)
		if got := s.report(t).HPAs[0].Agreement; got != want {
			t.Errorf("50%% against a status of %d%%: got %s, want %s", reported, got, want)
		}
	}
}

func TestWorkloadsFindingIsSaidOnceWithItsWorstPodFirst(t *testing.T) {
	r := newScene().use(100, 850, 950, 100).report(t)
	findingCase{id: "near-limit", severity: "warning", says: "95%"}.check(t, slices.Clone(r.Findings))
	f := r.Findings[slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.ID == "near-limit" })]
	if f.Object.Kind != "Deployment" || !slices.Equal(f.Pods, []string{"api-7f-2", "api-7f-1"}) || r.Pods[0].Name != "api-7f-2" {
		t.Errorf("got %+v, and %s first", f, r.Pods[0].Name)
	}
}

func TestPodHasALimitOnlyIfEveryContainerHas(t *testing.T) {
	s := newScene()
	s.addContainer("logs", 50, snapshot.Resources{Request: new(int64(100))})
	pod := s.report(t).Pods[0]
	if pod.Limit != nil || pod.PercentOf.Limit != nil || *pod.PercentOf.Request != 50 || *pod.PercentOf.HPATarget != 100 ||
		*pod.PercentOf.Core != 25 || *pod.PercentOf.NodeCapacity != 6.25 {
		t.Errorf("got %+v", pod.Figures)
	}
}
