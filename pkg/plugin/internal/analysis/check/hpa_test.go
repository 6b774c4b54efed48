package check_test

import (
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestHPAFindingThresholds(t *testing.T) {
	unsampledFor := func(age time.Duration) func(*scene) {
		return func(s *scene) {
			for _, pod := range s.Pods {
				pod.Usage, pod.StartedAt = nil, s.Ago(age)
			}
		}
	}
	idleProxy := func(s *scene) { s.AddContainer("proxy", 0, snapshot.Resources{Request: new(int64(600))}) }
	runCases(t, hpaFindings, []findingCase{
		{"hpa-missing-request", "critical", "logs", func(s *scene) { s.AddContainer("logs", 1, snapshot.Resources{}) }},
		{"hpa-no-metrics", "critical", "cannot scale", unsampledFor(time.Hour)},
		{"hpa-no-metrics", "info", "too new", unsampledFor(20 * time.Second)},
		{"hpa-no-ready-pods", "warning", "no pod that it may count", func(s *scene) { s.NeverReady(4) }},
		{"hpa-no-target", "critical", "does not exist", func(s *scene) { s.HPA.TargetMissing = true }},
		{"hpa-at-max", "", "", func(s *scene) { s.HPA.Max = 4 }},
		{"hpa-at-max", "warning", "wants 8 replicas", func(s *scene) { s.Usage(400).HPA.Max = 4 }},
		{"hpa-at-min", "info", "minimum of 4", func(s *scene) { s.Usage(20).HPA.Min = 4 }},
		{"hpa-below-min", "warning", "minimum of 5", func(s *scene) { s.HPA.Min = 5 }},
		{"hpa-within-tolerance", "info", "45% to 55%", func(s *scene) { s.Usage(220) }},
		{"hpa-within-tolerance", "", "", func(s *scene) { s.Usage(224) }},
		{"hpa-rounding", "info", "only at 37% or less", func(s *scene) { s.Usage(160) }},
		{"hpa-stabilizing", "info", "asks for 2 replicas", func(s *scene) { s.Usage(100).Reports(25, 4) }},
		{"hpa-rate-limited", "info", "may set only 8", func(s *scene) { s.Usage(500) }},
		{"hpa-damped", "warning", "which gives 40%", func(s *scene) { s.Usage(320).NeverReady(2) }},
		{"hpa-other-metric", "info", "proposes 8 replicas", func(s *scene) {
			s.HPA.Metrics = append(s.HPA.Metrics, snapshot.Metric{
				Type:     snapshot.PodsMetric,
				Name:     "rps",
				Target:   snapshot.MetricValue{AverageMilli: new(int64(1000))},
				Reported: snapshot.MetricValue{AverageMilli: new(int64(2000))},
			})
		}},
		{"hpa-diluted", "", "", idleProxy},
		{"hpa-diluted", "warning", "100% of its own request, but the HPA sees 40%", func(s *scene) {
			idleProxy(s.Usage(400))
		}},
		{"hpa-foreign-pods", "warning", "api-7f-3", func(s *scene) { s.Pods[3].Owner = nil }},
		{"hpa-ambiguous", "critical", "HPA twin", func(s *scene) {
			twin := *s.HPA
			twin.Name = "twin"
			s.HPAs = append(s.HPAs, &twin)
		}},
		{"hpa-target-unreachable", "", "", func(s *scene) { s.Limit(221) }},
		{"hpa-target-unreachable", "warning", "only above 220m", func(s *scene) { s.Limit(220) }},
		{"hpa-replicas-fought", "warning", "argocd-controller set the count to 4", func(s *scene) {
			s.Usage(400).Reports(100, 8).Deployment.ReplicasWriters = []string{"argocd-controller"}
		}},
		{"hpa-vpa-conflict", "warning", "VPA sizer", func(s *scene) {
			sizer := snapshot.Key{Namespace: "shop", Name: "sizer"}
			s.VPAs = []*snapshot.VPA{
				{Key: sizer, Target: s.HPA.Target, VPAPolicy: snapshot.VPAPolicy{Changes: []string{"cpu"}}},
			}
		}},
		{"hpa-disabled", "info", "0 replicas", func(s *scene) { s.Scale(0) }},
	})
}
