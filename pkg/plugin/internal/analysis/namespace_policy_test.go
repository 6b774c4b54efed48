package analysis_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// throttled returns a cluster whose pods are throttled in half of their periods. Unless a policy prevents it, the
// advice is a limit of 4000m, the size of the node.
func throttled() *cluster { return fixture.New().Throttle(500, 1000) }

func TestAnAdvisedLimitRespectsQuotasAndLimitRanges(t *testing.T) {
	checkAdvice(t, "throttled", throttled, map[string]adviceCase{
		"a maximum": {
			func(s *cluster) { s.LimitRange(snapshot.Bounds{Max: m(2500)}) },
			"--limits=cpu=2500m", "the most that LimitRange bounds allows",
		},
		"a ratio": {
			func(s *cluster) { s.LimitRange(snapshot.Bounds{Ratio: m(5000)}) },
			"--limits=cpu=2000m", "LimitRange bounds",
		},
		"at the ratio already": {
			func(s *cluster) { s.LimitRange(snapshot.Bounds{Ratio: m(2500)}) },
			"--requests=cpu=800m --limits=cpu=2000m", "to keep the ratio",
		},
		"at the maximum already": {
			func(s *cluster) { s.LimitRange(snapshot.Bounds{Max: m(1000)}) },
			`/max/cpu","value":"4000m"}]'`, "but that would be refused",
		},
		"a quota for all four": {
			func(s *cluster) { s.Quota("limits.cpu", 4000, 8000) },
			"--limits=cpu=2000m", "the most that quota team allows",
		},
		"a quota for the surge too": {
			func(s *cluster) { s.Quota("limits.cpu", 4000, 8000).Deployment.Strategy.MaxUnavailable = "0" },
			"--limits=cpu=1700m", "the most that quota team allows",
		},
		"a quota that is full": {
			func(s *cluster) { s.Quota("limits.cpu", 4000, 4000) },
			`{"limits.cpu":"16000m"}}}'`, "but that would be refused",
		},
		"no headroom for one more pod": {
			func(s *cluster) { s.Quota("pods", 4, 4).Deployment.Strategy.MaxUnavailable = "0" },
			`{"pods":"5"}}}'`, "but that would be refused",
		},
		"a quota that is not checked": {
			func(s *cluster) { s.Quota("pods", 4, 9).Quotas[0].OtherKeys = []string{"requests.nvidia.com/gpu"} },
			"--limits=cpu=4000m", "Not checked: the quota on requests.nvidia.com/gpu",
		},
		"quotas and LimitRanges that were not read": {
			func(s *cluster) { s.Complete = s.Complete[:2] },
			"--limits=cpu=4000m", "Not checked: LimitRanges and quotas",
		},
		"a pod-level limit": {
			func(s *cluster) {
				for _, pod := range s.Pods {
					pod.PodLevel = &snapshot.PodLevel{Resources: snapshot.Resources{Request: m(400), Limit: m(1500)}}
				}
			},
			"--limits=cpu=1500m", "pod-level",
		},
		"only a pod-level limit": {
			func(s *cluster) {
				s.EachPod(func(p *snapshot.Pod) {
					p.PodLevel = &snapshot.PodLevel{Resources: p.Containers[0].Resources}
					p.Cgroup = p.Containers[0].Cgroup
					p.Containers[0].Cgroup, p.Containers[0].Limit = nil, nil
				})
			},
			`{"resources":{"limits":{"cpu":"4000m"}}}}}}'`, "Today's usage is 5% of the new limit",
		},
	})
}

func TestAdviceWorksFromTheTemplate(t *testing.T) {
	raiseTemplateLimit := func(s *cluster) *snapshot.Workload {
		s.Template().Containers[0].Limit = m(3000)
		return s.Deployment
	}
	underVPA := func(s *cluster, policy snapshot.VPAPolicy) {
		policy.Changes = []string{snapshot.CPU}
		s.Template().Containers[0].Resources = snapshot.Resources{Request: m(100), Limit: m(250)}
		s.HPAs = nil
		s.VPAs = []*snapshot.VPA{{Key: s.HPA.Key, Target: s.HPA.Target, VPAPolicy: policy}}
	}
	checkAdvice(t, "throttled", throttled, map[string]adviceCase{
		"paused": {
			func(s *cluster) { raiseTemplateLimit(s).Rollout.Paused = true },
			"", "a limit of 3000m for app. The rollout is paused",
		},
		"stuck": {
			func(s *cluster) { raiseTemplateLimit(s).Rollout.Overdue = &snapshot.Condition{} },
			"", "Its rollout is stuck",
		},
		"OnDelete": {
			func(s *cluster) { raiseTemplateLimit(s).Strategy.Type = snapshot.OnDelete },
			"", "only once it is deleted",
		},
		"a VPA that a LimitRange caps": {
			func(s *cluster) {
				underVPA(s.LimitRange(snapshot.Bounds{Max: m(1000)}), snapshot.VPAPolicy{})
				s.VPAs[0].Containers = []snapshot.VPAContainer{
					{Name: "app", VPAPolicy: s.VPAs[0].VPAPolicy, Recommended: m(400)},
				}
			},
			`/max/cpu","value":"4000m"}]'`, "but that would be refused",
		},
		"a VPA that scales the limit": {
			func(s *cluster) { underVPA(s, snapshot.VPAPolicy{}) },
			"--limits=cpu=1000m", "which gives a pod 4000m",
		},
		"a VPA that leaves it": {
			func(s *cluster) {
				underVPA(s, snapshot.VPAPolicy{RequestsOnly: true})
				s.Template().Containers[0].Limit = m(1000)
			},
			"--limits=cpu=4000m", "Raise the limit",
		},
		"a request that follows the limit": {
			func(s *cluster) { s.Request(1000).Template().Containers[0].RequestImplicit = true },
			"--requests=cpu=1000m --limits=cpu=4000m", "left out, it follows the limit",
		},
		"Linkerd's proxy": {
			func(s *cluster) {
				s.Template().Containers[0].Name = "other"
				s.EachApp(func(c *snapshot.Container) { c.Injector = "Linkerd" })
			},
			`{"annotations":{"config.linkerd.io/proxy-cpu-limit":"4000m"}}}}}'`, "Linkerd injects it",
		},
		"Autopilot without bursting": {
			func(s *cluster) {
				s.Request(1000).Template().Autopilot = true
				s.ServerVersion = "v1.29.4-gke.100"
			},
			"--requests=cpu=2000m --limits=cpu=2000m", "Autopilot would cut",
		},
	})
}

func TestUsageThatIsCappedWithoutACFSQuota(t *testing.T) {
	unthrottled := func() *cluster {
		s := fixture.New().Request(1000).Usage(990)
		s.HPAs = nil
		return s.Throttle(0, 0).EachApp(func(c *snapshot.Container) {
			c.Cgroup.QuotaMicros = nil
			c.Cgroup.Counters = []snapshot.Counters{{Time: s.CapturedAt, UsageSeconds: new(9e3)}}
		})
	}
	checkAdvice(t, "near-limit", unthrottled, map[string]adviceCase{
		"exclusive CPUs": {
			func(s *cluster) { s.EachPod(func(p *snapshot.Pod) { p.QOS = snapshot.Guaranteed }) },
			"--requests=cpu=2000m --limits=cpu=2000m", "equal and in whole cores",
		},
		"Fargate": {
			func(s *cluster) {
				s.EachPod(func(p *snapshot.Pod) {
					p.Provisioned = m(1000)
					p.Containers[0].Limit = nil
				})
			},
			"--requests=cpu=2000m", "Fargate sizes the pod by its request",
		},
	})
}

func TestThrottlingThatCannotBeKnown(t *testing.T) {
	resized := func(ago time.Duration, container string) func(*cluster) {
		return func(s *cluster) {
			s.EachPod(func(p *snapshot.Pod) {
				p.Generation = 2
				p.Resized = &snapshot.Resized{At: s.Ago(ago), Limits: []string{container}}
			})
		}
	}
	for name, c := range map[string]struct {
		setup func(*cluster)
		gap   string
	}{
		"resized since its start": {resized(time.Hour, "app"), "before an in-place resize"},
		"read twice since": {
			func(s *cluster) { resized(time.Hour, "app")(s.Throttle(500, 1000)) }, "",
		},
		"restarted since":           {resized(48*time.Hour, "app"), ""},
		"another container resized": {resized(time.Hour, "logs"), ""},
		"Windows": {
			func(s *cluster) {
				s.EachApp(func(c *snapshot.Container) { c.Cgroup = nil })
				s.Node.Labels = snapshot.Labels{"kubernetes.io/os": "windows"}
			},
			"Windows has no counters",
		},
	} {
		s := fixture.New().Usage(900).ThrottledSinceStart(500, 1000)
		c.setup(s)
		r := analyzePods(t, s, request.Request{})
		if hasFinding(r.Findings, "throttled") != (c.gap == "") || !strings.Contains(fmt.Sprint(r.Gaps), c.gap) {
			t.Errorf("%s: got %+v and %+v", name, r.Findings, r.Gaps)
		}
	}
}

func TestAZeroSampleOfASandboxMeansUnknownUsage(t *testing.T) {
	s := fixture.New().Usage(0).Throttle(0, 0)
	s.EachPod(func(p *snapshot.Pod) {
		var whole snapshot.Container
		counters := snapshot.Counters{Time: s.CapturedAt, Periods: new(1e3), ThrottledPeriods: new(600.0)}
		fixture.SetCounters(&whole, counters)
		p.RuntimeClass = "isolated"
		p.Cgroup = whole.Cgroup
	})
	r := analyzePods(t, s, request.Request{})
	if r.Pods[0].Usage != nil || !strings.Contains(fmt.Sprint(r.Gaps), "cgroups are empty") {
		t.Errorf("got %+v and %+v", r.Pods[0].Figures, r.Gaps)
	}
	if summary := findingIn(t, r, "throttled").Summary; !strings.Contains(summary, "sandbox") {
		t.Errorf("got %q", summary)
	}
}

func TestPodsThatAQuotaBlocks(t *testing.T) {
	wantsSix := func() *cluster {
		s := fixture.New().Usage(300)
		s.Deployment.Replicas = new(int32(6))
		return s
	}
	checkAdvice(t, "quota-blocked", wantsSix, map[string]adviceCase{
		"full": {
			func(s *cluster) { s.Quota("requests.cpu", 1600, 1800) },
			`{"requests.cpu":"2400m"}}}'`, "Have quota team raised",
		},
		"from Git": {
			func(s *cluster) { s.Quota("pods", 4, 4).Quotas[0].ManagedBy = &snapshot.ManagedBy{Tool: "Flux"} },
			"", "Flux would undo",
		},
		"known only from the controller": {
			func(s *cluster) {
				s.Complete = s.Complete[:2]
				s.Deployment.Rollout.Refused = &snapshot.Condition{
					Message: "exceeded quota: team, requested: pods=1, used: pods=4, limited: pods=4",
				}
			},
			"", "Have the quota raised",
		},
	})
	s := wantsSix().Quota("requests.cpu", 1600, 2400)
	s.Template()
	if r := analyzePods(t, s, request.Request{}); hasFinding(r.Findings, "quota-blocked") {
		t.Errorf("with headroom, got %+v", r.Findings)
	}
}

func TestAWhatIfThatWouldBeRefused(t *testing.T) {
	for change, want := range map[string]report.FindingID{
		"limit=3":            "limitrange-refused",
		"replicas=9":         "quota-blocked",
		"request=1500m":      "invalid-resources",
		"request=2,limit=2":  "quota-blocked",
		"limit=2,replicas=5": "",
	} {
		s := fixture.New().LimitRange(snapshot.Bounds{Max: m(2000)}).Quota("requests.cpu", 1600, 3200)
		s.Template()
		s.HPAs = nil
		var parsed setting.Change
		if err := parsed.Parse(change); err != nil {
			t.Fatal(err)
		}
		findings := analyzePods(t, s, request.Request{WhatIf: &parsed}).WhatIf.Findings
		refused := slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Severity == report.Critical })
		if want == "" && refused || want != "" && !hasFinding(findings, want) {
			t.Errorf("%s: got %+v", change, findings)
		}
	}
}

var advisedLimit = regexp.MustCompile(`set resources.* --limits=cpu=(\d+)m`)

func TestAnAdvisedLimitIsHigherAndPassesAdmission(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := func(name string, least, most int64) int64 { return rapid.Int64Range(least, most).Draw(t, name) }
		written := amount("the template's limit", 400, 3000)
		most := amount("max", max(written, 1000), 6000)
		hard := amount("quota", 4000, 20_000)
		s := throttled().LimitRange(snapshot.Bounds{Max: &most}).Quota("limits.cpu", 4000, hard)
		s.Template().Containers[0].Limit = &written
		s.Deployment.Strategy.MaxUnavailable = "0"
		for _, advice := range findingIn(t, analyzePods(t, s, request.Request{}), "throttled").Advice {
			if match := advisedLimit.FindStringSubmatch(advice.Command); match != nil {
				limit, _ := strconv.ParseInt(match[1], 10, 64)
				if limit <= max(written, 1000) || limit > min(most, 4000) || 4*limit+1000 > hard {
					t.Fatalf("got %+v", advice)
				}
			}
		}
	})
}
