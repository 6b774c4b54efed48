package check_test

import (
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestHPAFindingThresholds(t *testing.T) {
	unsampledFor := func(age time.Duration) func(*cluster) {
		return func(s *cluster) {
			for _, pod := range s.Pods {
				pod.Usage, pod.StartedAt = nil, s.Ago(age)
			}
		}
	}
	// The pods are a minute old, and their samples cover the last 15 seconds.
	readyFor := func(age time.Duration) func(*cluster) {
		return func(s *cluster) {
			for _, pod := range s.Pods {
				pod.StartedAt, pod.Ready.Changed = s.Ago(time.Minute), s.Ago(age)
			}
		}
	}
	withIdleProxy := func(appUsage, proxyRequest int64) func(*cluster) {
		return func(s *cluster) {
			s.Usage(appUsage).AddContainer("proxy", 0, snapshot.Resources{Request: &proxyRequest})
		}
	}
	rescaledToFour := func(times int32) func(*cluster) {
		return func(s *cluster) {
			s.Events = []snapshot.Event{{
				Namespace: "shop",
				Object:    snapshot.Ref{Kind: "HorizontalPodAutoscaler", Name: "api"},
				Reason:    "SuccessfulRescale",
				Message:   "New size: 4; reason: All metrics below target",
				Count:     times,
				Last:      s.Ago(time.Minute),
			}}
		}
	}
	addRequestRateMetric := func(s *cluster, milliPerPod int64) {
		s.HPA.Metrics = append(s.HPA.Metrics, snapshot.Metric{
			Type:     snapshot.PodsMetric,
			Name:     "rps",
			Target:   snapshot.MetricValue{AverageMilli: new(int64(1000))},
			Reported: snapshot.MetricValue{AverageMilli: &milliPerPod},
		})
	}
	runCases(t, hpaFindings, []findingCase{
		{"hpa-missing-request", "critical", "logs", func(s *cluster) {
			s.AddContainer("logs", 1, snapshot.Resources{})
		}},
		{"hpa-no-metrics", "critical", "cannot scale", unsampledFor(120 * time.Second)},
		{"hpa-no-metrics", "info", "too new", unsampledFor(119 * time.Second)},
		{"hpa-no-metrics", "warning", "can scale up but not down", func(s *cluster) {
			unsampledFor(120 * time.Second)(s)
			addRequestRateMetric(s, 2000)
		}},
		{"hpa-no-ready-pods", "", "", readyFor(15 * time.Second)},
		{"hpa-no-ready-pods", "info", "waits for a sample", readyFor(14 * time.Second)},
		{"hpa-no-ready-pods", "", "", func(s *cluster) { s.NeverReady(3) }},
		{"hpa-no-ready-pods", "warning", "no pod that it may count", func(s *cluster) { s.NeverReady(4) }},
		{"hpa-no-target", "critical", "does not exist", func(s *cluster) { s.HPA.TargetMissing = true }},
		{"hpa-at-max", "", "", func(s *cluster) { s.HPA.Max = 4 }},
		{"hpa-at-max", "warning", "above the maximum of 3", func(s *cluster) { s.HPA.Max = 3 }},
		{"hpa-at-max", "", "", func(s *cluster) { s.Usage(400).HPA.Max = 8 }},
		{"hpa-at-max", "warning", "wants 8 replicas", func(s *cluster) { s.Usage(400).HPA.Max = 7 }},
		{"hpa-at-max", "warning", "wants 8 replicas", func(s *cluster) { s.Usage(400).HPA.Max = 4 }},
		{"hpa-at-min", "", "", func(s *cluster) { s.Usage(180).HPA.Min = 4 }},
		{"hpa-at-min", "info", "minimum of 4", func(s *cluster) { s.Usage(179).HPA.Min = 4 }},
		{"hpa-at-min", "info", "minimum of 4", func(s *cluster) { s.Usage(20).HPA.Min = 4 }},
		{"hpa-below-min", "", "", func(s *cluster) { s.HPA.Min = 4 }},
		{"hpa-below-min", "warning", "minimum of 5", func(s *cluster) { s.HPA.Min = 5 }},
		{"hpa-within-tolerance", "info", "45% to 55%", func(s *cluster) { s.Usage(220) }},
		{"hpa-within-tolerance", "", "", func(s *cluster) { s.Usage(224) }},
		{"hpa-within-tolerance", "info", "45% to 55%", func(s *cluster) { s.Usage(180) }},
		{"hpa-within-tolerance", "", "", func(s *cluster) { s.Usage(179) }},
		{"hpa-within-tolerance", "", "", func(s *cluster) { s.Usage(200) }},
		{"hpa-rounding", "", "", func(s *cluster) { s.Usage(180) }},
		{"hpa-rounding", "info", "only at 37% or less", func(s *cluster) { s.Usage(179) }},
		{"hpa-rounding", "info", "only at 37% or less", func(s *cluster) { s.Usage(152) }},
		{"hpa-rounding", "", "", func(s *cluster) { s.Usage(151) }},
		{"hpa-stabilizing", "info", "asks for 2 replicas", func(s *cluster) { s.Usage(100).WithHPAStatus(25, 4) }},
		{"hpa-rate-limited", "", "", func(s *cluster) { s.Usage(400) }},
		{"hpa-rate-limited", "info", "may set only 8", func(s *cluster) { s.Usage(404) }},
		{"hpa-damped", "", "", func(s *cluster) { s.Usage(220).NeverReady(2) }},
		{"hpa-damped", "warning", "which gives 28%", func(s *cluster) { s.Usage(224).NeverReady(2) }},
		{"hpa-damped", "warning", "which gives 40%", func(s *cluster) { s.Usage(320).NeverReady(2) }},
		{"hpa-other-metric", "", "", func(s *cluster) { addRequestRateMetric(s, 1099) }},
		{"hpa-other-metric", "info", "proposes 5 replicas", func(s *cluster) { addRequestRateMetric(s, 1101) }},
		// The container has to be above the tolerance band, which ends at 55%.
		{"hpa-diluted", "", "", withIdleProxy(220, 600)},
		{"hpa-diluted", "warning", "56% of its own request, but the HPA sees 22%", withIdleProxy(224, 600)},
		// The whole pod must not be above the band.
		{"hpa-diluted", "warning", "139% of its own request, but the HPA sees 55%", withIdleProxy(559, 600)},
		{"hpa-diluted", "", "", withIdleProxy(560, 600)},
		// The pod reads 50% in both cases, and the container has to reach 1.5 times that.
		{"hpa-diluted", "", "", withIdleProxy(296, 190)},
		{"hpa-diluted", "warning", "75% of its own request, but the HPA sees 50%", withIdleProxy(300, 190)},
		{"hpa-foreign-pods", "warning", "api-7f-3", func(s *cluster) { s.Pods[3].Owner = nil }},
		{"hpa-ambiguous", "critical", "HPA twin", func(s *cluster) {
			twin := *s.HPA
			twin.Name = "twin"
			s.HPAs = append(s.HPAs, &twin)
		}},
		{"hpa-target-unreachable", "", "", func(s *cluster) { s.Limit(221) }},
		{"hpa-target-unreachable", "warning", "only above 220m", func(s *cluster) { s.Limit(220) }},
		{"hpa-replicas-fought", "warning", "argocd-controller set the count to 4", func(s *cluster) {
			s.Usage(400).WithHPAStatus(100, 8).Deployment.ReplicasWriters = []string{"argocd-controller"}
		}},
		{"hpa-replicas-fought", "", "", rescaledToFour(2)},
		{"hpa-replicas-fought", "warning", "has set 4 replicas 3 times", rescaledToFour(3)},
		{"hpa-replicas-fought", "", "", func(s *cluster) { s.Deployment.ManifestReplicas = new(int32(4)) }},
		{"hpa-replicas-fought", "info", "to 5", func(s *cluster) { s.Deployment.ManifestReplicas = new(int32(5)) }},
		{"hpa-vpa-conflict", "warning", "VPA sizer", func(s *cluster) {
			sizer := snapshot.Key{Namespace: "shop", Name: "sizer"}
			s.VPAs = []*snapshot.VPA{
				{Key: sizer, Target: s.HPA.Target, VPAPolicy: snapshot.VPAPolicy{Changes: []string{"cpu"}}},
			}
		}},
		{"hpa-disabled", "", "", func(s *cluster) { s.Scale(1) }},
		{"hpa-disabled", "info", "0 replicas", func(s *cluster) { s.Scale(0) }},
	})
}

func TestAnHPAWithoutReadyPodsIsOnlyInfoWhileTheyStart(t *testing.T) {
	const id, normal, stuck = "hpa-no-ready-pods", "normal while pods start", "no pod that it may count"
	// starting makes each pod 15 seconds old and not Ready, and then changes the first one.
	starting := func(edit func(*cluster, *snapshot.Pod)) func(*cluster) {
		return func(s *cluster) {
			s.NeverReady(4).EachPod(func(pod *snapshot.Pod) {
				pod.StartedAt = s.Ago(15 * time.Second)
				pod.Ready.Changed, pod.Containers[0].StartedAt = pod.StartedAt, pod.StartedAt
			})
			edit(s, s.Pods[0])
		}
	}
	aged := func(age time.Duration) func(*cluster) {
		return starting(func(s *cluster, pod *snapshot.Pod) {
			pod.StartedAt, pod.Ready.Changed = s.Ago(age), s.Ago(age)
		})
	}
	waiting := func(reason string) func(*cluster) {
		return starting(func(_ *cluster, pod *snapshot.Pod) { pod.Containers[0].Waiting = reason })
	}
	allTerminating := func(unreadyFor time.Duration) func(*cluster) {
		return func(s *cluster) {
			s.NeverReady(4).EachPod(func(pod *snapshot.Pod) {
				pod.Deleting, pod.Ready.Changed = true, s.Ago(unreadyFor)
			})
		}
	}
	withValueTarget := func(edit func(*cluster)) func(*cluster) {
		return func(s *cluster) {
			edit(s)
			s.HPA.Metrics = []snapshot.Metric{{
				Type:     snapshot.ExternalMetric,
				Name:     "queue",
				Target:   snapshot.MetricValue{TotalMilli: new(int64(1000))},
				Reported: snapshot.MetricValue{TotalMilli: new(int64(5000))},
			}}
		}
	}
	runCases(t, hpaFindings, []findingCase{
		{id, "info", normal, aged(119 * time.Second)},
		{id, "warning", stuck, aged(120 * time.Second)},
		{id, "info", normal, waiting("ContainerCreating")},
		{id, "info", normal, waiting("PodInitializing")},
		{id, "warning", stuck, waiting("CrashLoopBackOff")},
		{id, "warning", stuck, waiting("ImagePullBackOff")},
		{id, "warning", stuck, waiting("CreateContainerConfigError")},
		{id, "warning", stuck, starting(func(_ *cluster, pod *snapshot.Pod) { pod.Containers[0].Restarts = 1 })},
		{id, "warning", stuck, starting(func(_ *cluster, pod *snapshot.Pod) {
			pod.Phase, pod.Unschedulable = snapshot.Pending, &snapshot.Condition{Status: "False"}
		})},
		{id, "warning", stuck, starting(func(_ *cluster, pod *snapshot.Pod) { pod.StartedAt = time.Time{} })},
		{id, "info", normal, starting(func(s *cluster, pod *snapshot.Pod) {
			pod.Deleting, pod.StartedAt = true, s.Ago(time.Hour)
		})},
		{id, "warning", "", starting(func(s *cluster, _ *snapshot.Pod) { s.Source = snapshot.PasteSource })},
		{id, "info", normal, allTerminating(119 * time.Second)},
		{id, "warning", stuck, allTerminating(120 * time.Second)},
		{id, "warning", "has no pods", func(s *cluster) { s.Pods = nil }},
		{id, "info", normal, withValueTarget(aged(119 * time.Second))},
		{id, "warning", "proposes 0 replicas", withValueTarget(aged(120 * time.Second))},
	})
}

func TestAdmissionFindingThresholds(t *testing.T) {
	// The Deployment wants a fifth pod, with a request of 400m and a limit of 1000m.
	lacksAPod := func(s *cluster) *cluster {
		s.Template()
		s.Deployment.Replicas = new(int32(5))
		return s
	}
	withQuota := func(hard int64) func(*cluster) {
		return func(s *cluster) { lacksAPod(s).Quota("requests.cpu", 1600, hard) }
	}
	withMax := func(limit int64) func(*cluster) {
		return func(s *cluster) { lacksAPod(s).LimitRange(snapshot.Bounds{Max: &limit}) }
	}
	withRequest := func(request int64) func(*cluster) {
		return func(s *cluster) { lacksAPod(s.Request(request)) }
	}
	runCases(t, hpaFindings, []findingCase{
		{"quota-blocked", "", "", withQuota(2000)},
		{"quota-blocked", "critical", "1 of the 5 pods", withQuota(1999)},
		{"limitrange-refused", "", "", withMax(1000)},
		{"limitrange-refused", "critical", "1 of the 5 pods", withMax(999)},
		{"invalid-resources", "", "", withRequest(1000)},
		{"invalid-resources", "critical", "1 of the 5 pods", withRequest(1001)},
	})
}
