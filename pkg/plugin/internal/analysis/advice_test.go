package analysis_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestAdvice(t *testing.T) {
	const (
		inShop   = "kubectl '--context=my prod' -n shop "
		setApp   = inShop + "set resources deployment/api -c app "
		patchHPA = inShop + "patch hpa.v2.autoscaling/api "
	)
	atMax := func(s *cluster) { s.Usage(300).HPA.Max = 4 }
	setRuntimeCPUs := func(s *cluster, setting snapshot.RuntimeSetting) {
		s.Throttle(500, 1000).EachApp(func(c *snapshot.Container) {
			c.Runtime = &snapshot.RuntimeCPUs{Setting: setting, Count: 32}
		})
	}
	for name, c := range map[string]struct {
		setup         func(*cluster)
		id            report.FindingID
		command, says string
	}{
		"raise the limit": {
			setup:   func(s *cluster) { s.Throttle(500, 1000) },
			id:      "throttled",
			command: setApp + "--limits=cpu=4000m",
			says:    "all that its node has",
		},
		"more replicas": {
			setup:   atMax,
			id:      "hpa-at-max",
			command: patchHPA + `--type=merge -p '{"spec":{"maxReplicas":6}}'`,
			says:    "go from 4 to 6 replicas",
		},
		"a request for all pods, counted or not": {
			setup:   func(s *cluster) { atMax(s.NeverReady(1).Request(40)) },
			id:      "hpa-at-max",
			command: setApp + "--requests=cpu=800m",
			says:    "from 40m to 800m",
		},
		"an old server": {
			setup: func(s *cluster) {
				atMax(s)
				s.ServerVersion = "v1.21.2"
			},
			id:      "hpa-at-max",
			command: inShop + `patch hpa.v2beta2.autoscaling/api --type=merge -p '{"spec":{"maxReplicas":6}}'`,
			says:    "No pod restarts",
		},
		"a reachable target": {
			setup: func(s *cluster) { *s.HPA.Metrics[0].Target.Utilization = 300 },
			id:    "hpa-target-unreachable",
			command: patchHPA + `--type=json -p '[{"op":"test","path":"/spec/metrics/0/resource/name","value":"cpu"},` +
				`{"op":"replace","path":"/spec/metrics/0","value":{"type":"Resource",` +
				`"resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":180}}}}]'`,
			says: "against 180%",
		},
		"the missing m": {
			setup:   func(s *cluster) { s.Limit(500_000) },
			id:      "unit-slip",
			command: setApp + "--limits=cpu=500m",
			says:    "The pods restart",
		},
		"a spike": {
			setup: func(s *cluster) { s.Usage(950, 200).Restart(time.Minute) },
			id:    "startup-spike",
			command: patchHPA +
				`--type=merge -p '{"spec":{"behavior":{"scaleUp":{"stabilizationWindowSeconds":120}}}}'`,
			says: "startupProbe",
		},
		"Go's threads": {
			setup:   func(s *cluster) { setRuntimeCPUs(s, snapshot.GoMaxProcs) },
			id:      "runtime-threads",
			command: inShop + "set env deployment/api -c app GOMAXPROCS=1",
			says:    "Set GOMAXPROCS to 1",
		},
		"the JVM's threads, whose variable has other options too": {
			setup: func(s *cluster) { setRuntimeCPUs(s, snapshot.ProcessorCount) },
			id:    "runtime-threads",
			says:  "Set ActiveProcessorCount to 1",
		},
		"an injected container": {
			setup: func(s *cluster) { s.AddContainer("proxy", 30, snapshot.Resources{}) },
			id:    "hpa-missing-request",
			says:  "proxy is injected",
		},
		"Argo CD": {
			setup: func(s *cluster) {
				s.Throttle(500, 1000)
				s.Deployment.ManagedBy = &snapshot.ManagedBy{Tool: "Argo CD", Source: "Application shop"}
			},
			id:   "throttled",
			says: "Change it in the source of Application shop",
		},
		"an invalid name, which gets no command": {
			setup: func(s *cluster) {
				atMax(s)
				s.HPA.Name = "api; rm -rf ."
			},
			id:   "hpa-at-max",
			says: "Raise maxReplicas to 6",
		},
	} {
		s := fixture.New()
		s.Context = "my prod"
		c.setup(s)
		s.Template().Containers = s.Deployment.Template.Containers[:1]
		findings := analyzePods(t, s, request.Request{}).Findings
		i := slices.IndexFunc(findings, func(f report.Finding) bool { return f.ID == c.id })
		if i < 0 {
			t.Fatalf("%s: got %+v", name, findings)
		}
		advice := findings[i].Advice[0]
		if advice.Command != c.command || !strings.Contains(advice.Text+advice.Effect, c.says) {
			t.Errorf("%s: got %+v", name, advice)
		}
	}
}

func TestTheKindOfAdviceAtMaxReplicasDoesNotDependOnUsage(t *testing.T) {
	for millicores, want := range map[int64]string{20: "Raise the request", 100: "Raise maxReplicas"} {
		texts := map[string]bool{}
		for usage := millicores * 7 / 10; usage <= min(millicores*9, 700); usage += millicores / 10 {
			s := fixture.New().Request(millicores).Usage(usage)
			s.HPA.Max = 4
			text := findingIn(t, analyzePods(t, s, request.Request{}), "hpa-at-max").Advice[0].Text
			texts[text] = true
			if !strings.HasPrefix(text, want) {
				t.Errorf("%dm of %dm: got %q", usage, millicores, text)
			}
		}
		if len(texts) > 11 {
			t.Errorf("a request of %dm: the figure takes %d values", millicores, len(texts))
		}
	}
}

func TestAnEffectLeavesOutWhatWouldHappenAnyway(t *testing.T) {
	for name, c := range map[string]struct {
		setup  func(*cluster)
		id     report.FindingID
		effect string
	}{
		"a limit, while the HPA shrinks": {
			func(s *cluster) { s.Usage(50).Throttle(500, 1000) },
			"throttled",
			"The pods restart. Today's usage is 1.2% of the new limit. " +
				"Throttling hides true demand, so look again afterwards.",
		},
		"a window, while the HPA grows": {
			func(s *cluster) { s.Usage(950, 200).Restart(time.Minute) },
			"startup-spike",
			"No pod restarts. A shorter spike no longer adds replicas, and real load waits as long for them.",
		},
		"a label, which stops it growing": {
			func(s *cluster) { addForeignPod(s, 900) },
			"hpa-foreign-pods",
			"At the same total load, the HPA would read CPU at 50% against 50%, and end at 4 replicas, not 9. " +
				"Total requests end at 1600m, not 3600m.",
		},
	} {
		s := fixture.New()
		c.setup(s)
		if got := findingIn(t, analyzePods(t, s, request.Request{}), c.id).Advice[0].Effect; got != c.effect {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// starved returns a cluster in which each pod waits for a CPU 75% of the time, because a neighbor fills the node.
func starved() *cluster {
	s := fixture.New().Unlimited().Request(50).Usage(60).Pressure(75, 75)
	s.HPAs = nil
	return s.Neighbor("etl", 3700, 500).NodeUses(4000)
}

func TestAdviceForAStarvedPod(t *testing.T) {
	checkAdvice(t, "starved", starved, map[string]adviceCase{
		"its demand":        {func(*cluster) {}, "--requests=cpu=300m", "how much CPU it gets on a busy node"},
		"no more than fits": {func(s *cluster) { s.Node.Allocatable = m(800) }, "--requests=cpu=200m", ""},
		"it gets its demand": {
			func(s *cluster) { s.Request(250).Usage(190) }, "-n batch deployment/etl", "",
		},
		"already in the template": {
			func(s *cluster) { s.Template().Containers[0].Request = m(250) }, "", "already has",
		},
	})
}

func TestAStarvedPodsUsageUnderstatesItsDemand(t *testing.T) {
	s := starved().Request(200)
	s.HPAs = append(s.HPAs, s.HPA)
	r := analyzePods(t, s, request.Request{})
	answer := strings.Join(r.Answer, " ")
	if !strings.Contains(answer, "waits for CPU") || !strings.Contains(answer, "batch/etl-0") {
		t.Errorf("the opening names no cause: %s", answer)
	}
	if hasFinding(r.Findings, "over-requested") || !strings.Contains(r.Findings[0].Summary, "its HPA's reading") {
		t.Errorf("got %+v", r.Findings)
	}
}
