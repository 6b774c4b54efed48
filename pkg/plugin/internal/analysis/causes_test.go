package analysis_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// addForeignPod adds a bare pod that has the workload's label, so that the HPA selects it too.
func addForeignPod(s *cluster, millicores int64) {
	pod := fixture.New().Usage(millicores).Pods[0]
	pod.Name = "report"
	pod.Owner = nil
	pod.Labels = snapshot.Labels{"app": "api"}
	pod.Containers[0].Request, pod.Containers[0].Limit = s.Pods[0].Containers[0].Request, nil
	s.Pods = append(s.Pods, pod)
}

// atMaxReplicas lowers the HPA's maxReplicas to the four pods that run.
func atMaxReplicas(s *cluster) *cluster {
	s.HPA.Max = 4
	return s
}

// alarms lists the warnings and critical findings, sorted. It writes each as "id", or as "id<cause" for a symptom.
func alarms(r *report.Report) string {
	var all []string
	for _, f := range r.Findings {
		if f.Severity.Alarming() {
			all = append(all, strings.TrimSuffix(string(f.ID+"<"+f.CausedBy), "<"))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestAFindingIsASymptomIfTheFixOfAnotherResolvesIt(t *testing.T) {
	allNew := func(s *cluster) {
		for _, pod := range s.Pods {
			at := s.Ago(time.Minute)
			pod.StartedAt, pod.Containers[0].StartedAt, pod.Ready.Changed = at, at, at
		}
	}
	for name, c := range map[string]struct {
		setup        func(*cluster)
		want, answer string
	}{
		"a busy foreign pod": {
			func(s *cluster) { addForeignPod(atMaxReplicas(s).Usage(100), 1500) },
			"hpa-at-max<hpa-foreign-pods hpa-foreign-pods", "only because it also counts report",
		},
		"an idle foreign pod beside real load": {
			func(s *cluster) { addForeignPod(atMaxReplicas(s).Usage(600), 1) },
			"hpa-at-max hpa-foreign-pods", "its maximum, but wants",
		},
		"one pod starts": {
			func(s *cluster) { atMaxReplicas(s).Usage(950, 150).Restart(time.Minute) },
			"hpa-at-max<startup-spike near-limit<startup-spike startup-spike",
			"only because pod api-7f-0 is likely starting up",
		},
		"one pod starts beside real load": {
			func(s *cluster) { atMaxReplicas(s).Usage(790, 350).Restart(time.Minute) },
			"hpa-at-max startup-spike", "Pod api-7f-0 is likely starting up",
		},
		"all pods start": {
			func(s *cluster) { allNew(atMaxReplicas(s).Usage(950).Throttle(500, 600)) },
			"hpa-at-max<startup-spike near-limit<startup-spike startup-spike throttled<startup-spike",
			"only because each of 4 pods is likely starting up",
		},
		"its older replicas are throttled too": {
			func(s *cluster) { s.Usage(700, 200).Throttle(500, 1000).Restart(time.Minute) },
			"startup-spike throttled", "held back by its CPU limit",
		},
		"two findings with one fix": {
			func(s *cluster) { s.AddContainer("logs", 5, snapshot.Resources{}) },
			"hpa-missing-request no-request<hpa-missing-request", "because container logs has no CPU request",
		},
		"a limit that is too small": {
			func(s *cluster) { s.Request(1000).Usage(900).Throttle(500, 1000).HPAs = nil },
			"near-limit<throttled throttled", "Each pod is held back by its CPU limit.",
		},
		"too few replicas": {
			func(s *cluster) {
				atMaxReplicas(s).Usage(900).Limit(1100).EachApp(func(c *snapshot.Container) { c.Cgroup = nil })
			},
			"hpa-at-max near-limit<hpa-at-max", "its maximum, but wants 18",
		},
		"more replicas do not spread a hot key": {
			func(s *cluster) { atMaxReplicas(s).Usage(750, 250) },
			"hot-replica hpa-at-max", "works much harder",
		},
		"a unit typo is not caused by what it causes": {
			func(s *cluster) { s.Request(5).Limit(5).Usage(2).Throttle(500, 1000).HPAs = nil },
			"throttled unit-slip", "wrong unit",
		},
	} {
		s := fixture.New()
		c.setup(s)
		r := analyzePods(t, s, request.Request{})
		if got := alarms(r); got != c.want || !strings.Contains(strings.Join(r.Answer, " "), c.answer) {
			t.Errorf("%s: got %q and %q", name, got, r.Answer)
		}
	}
}

func TestASymptomPointsToAListedRootCauseAndHasNoAdvice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := fixture.New().Usage(rapid.SliceOfN(rapid.Int64Range(0, 1000), 4, 4).Draw(t, "usage")...)
		s.Request(rapid.SampledFrom([]int64{0, 20, 400}).Draw(t, "request"))
		s.Throttle(float64(rapid.IntRange(0, 1000).Draw(t, "throttled")), 1000)
		s.Restart(time.Duration(rapid.IntRange(30, 600).Draw(t, "age")) * time.Second)
		s.HPA.Max = rapid.Int32Range(4, 8).Draw(t, "max")
		if rapid.Bool().Draw(t, "foreign pod") {
			addForeignPod(s, 900)
		}
		findings := analyzePods(t, s, request.Request{}).Findings
		for _, f := range findings {
			if f.CausedBy == "" {
				continue
			}
			if cause := findings[*f.Cause]; cause.ID != f.CausedBy || cause.CausedBy != "" || len(f.Advice) > 0 {
				t.Fatalf("%+v has the cause %+v", f, cause)
			}
		}
	})
}
