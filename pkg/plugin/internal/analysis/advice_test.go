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

func TestAdvice(t *testing.T) {
	const (
		inShop   = "kubectl '--context=my prod' -n shop "
		setApp   = inShop + "set resources deployment/api -c app "
		patchHPA = inShop + "patch hpa.v2.autoscaling/api "
	)
	atMax := func(s *scene) { s.Usage(300).HPA.Max = 4 }
	tell := func(s *scene, setting snapshot.RuntimeSetting) {
		s.Throttle(500, 1000).EachApp(func(c *snapshot.Container) {
			c.Runtime = &snapshot.RuntimeCPUs{Setting: setting, Count: 32}
		})
	}
	for name, c := range map[string]struct {
		bend          func(*scene)
		id            report.FindingID
		command, says string
	}{
		"raise the limit": {
			bend:    func(s *scene) { s.Throttle(500, 1000) },
			id:      "throttled",
			command: setApp + "--limits=cpu=4000m",
			says:    "all that its node has",
		},
		"more replicas": {
			bend:    atMax,
			id:      "hpa-at-max",
			command: patchHPA + `--type=merge -p '{"spec":{"maxReplicas":6}}'`,
			says:    "go from 4 to 6 replicas",
		},
		"a request for all pods, counted or not": {
			bend:    func(s *scene) { atMax(s.NeverReady(1).Request(40)) },
			id:      "hpa-at-max",
			command: setApp + "--requests=cpu=800m",
			says:    "from 40m to 800m",
		},
		"an old server": {
			bend:    func(s *scene) { atMax(s); s.ServerVersion = "v1.21.2" },
			id:      "hpa-at-max",
			command: inShop + `patch hpa.v2beta2.autoscaling/api --type=merge -p '{"spec":{"maxReplicas":6}}'`,
			says:    "No pod restarts",
		},
		"a reachable target": {
			bend: func(s *scene) { *s.HPA.Metrics[0].Target.Utilization = 300 },
			id:   "hpa-target-unreachable",
			command: patchHPA + `--type=json -p '[{"op":"test","path":"/spec/metrics/0/resource/name","value":"cpu"},` +
				`{"op":"replace","path":"/spec/metrics/0","value":{"type":"Resource",` +
				`"resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":180}}}}]'`,
			says: "against 180%",
		},
		"the missing m": {
			bend:    func(s *scene) { s.Limit(500_000) },
			id:      "unit-slip",
			command: setApp + "--limits=cpu=500m",
			says:    "The pods restart",
		},
		"a spike": {
			bend: func(s *scene) { s.Usage(950, 200).Restart(time.Minute) },
			id:   "startup-spike",
			command: patchHPA +
				`--type=merge -p '{"spec":{"behavior":{"scaleUp":{"stabilizationWindowSeconds":120}}}}'`,
			says: "startupProbe",
		},
		"Go's threads": {
			bend:    func(s *scene) { tell(s, snapshot.GoMaxProcs) },
			id:      "runtime-threads",
			command: inShop + "set env deployment/api -c app GOMAXPROCS=1",
			says:    "Set GOMAXPROCS to 1",
		},
		"the JVM's, whose variable holds more": {
			bend: func(s *scene) { tell(s, snapshot.ProcessorCount) },
			id:   "runtime-threads",
			says: "Set ActiveProcessorCount to 1",
		},
		"an injected container": {
			bend: func(s *scene) { s.AddContainer("proxy", 30, snapshot.Resources{}) },
			id:   "hpa-missing-request",
			says: "proxy is injected",
		},
		"Argo CD": {
			bend: func(s *scene) {
				s.Throttle(500, 1000)
				s.Deployment.ManagedBy = &snapshot.ManagedBy{Tool: "Argo CD", Source: "Application shop"}
			},
			id:   "throttled",
			says: "Change it in the source of Application shop",
		},
		"a name that is none": {
			bend: func(s *scene) { atMax(s); s.HPA.Name = "api; rm -rf ." },
			id:   "hpa-at-max",
			says: "Raise maxReplicas to 6",
		},
	} {
		s := fixture.New()
		s.Context = "my prod"
		c.bend(s)
		s.Template().Containers = s.Deployment.Template.Containers[:1]
		findings := diagnosed(t, s, request.Request{}).Findings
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

func findingIn(t rapid.TB, r *report.Report, id report.FindingID) report.Finding {
	t.Helper()
	i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.ID == id })
	if i < 0 {
		t.Fatalf("no %s in %+v", id, r.Findings)
	}
	return r.Findings[i]
}

func TestTheKindOfAdviceAtTheMaximumDoesNotFollowTheReading(t *testing.T) {
	for millicores, want := range map[int64]string{20: "Raise the request", 100: "Raise maxReplicas"} {
		figures := map[string]bool{}
		for use := millicores * 7 / 10; use <= min(millicores*9, 700); use += millicores / 10 {
			s := fixture.New().Request(millicores).Usage(use)
			s.HPA.Max = 4
			text := findingIn(t, diagnosed(t, s, request.Request{}), "hpa-at-max").Advice[0].Text
			if figures[text] = true; !strings.HasPrefix(text, want) {
				t.Errorf("%dm of %dm: got %q", use, millicores, text)
			}
		}
		if len(figures) > 11 {
			t.Errorf("a request of %dm: the figure takes %d values", millicores, len(figures))
		}
	}
}

func TestAnEffectLeavesOutWhatWouldHappenAnyway(t *testing.T) {
	for name, c := range map[string]struct {
		bend   func(*scene)
		id     report.FindingID
		effect string
	}{
		"a limit, while the HPA shrinks": {
			func(s *scene) { s.Usage(50).Throttle(500, 1000) },
			"throttled",
			"The pods restart. Today's use is 1.2% of the new limit. " +
				"Throttling hides true demand, so look again afterwards.",
		},
		"a window, while the HPA grows": {
			func(s *scene) { s.Usage(950, 200).Restart(time.Minute) },
			"startup-spike",
			"No pod restarts. A shorter spike no longer adds replicas, and real load waits as long for them.",
		},
		"a label, which stops it growing": {
			func(s *scene) { addStranger(s, 900) },
			"hpa-foreign-pods",
			"At the same total load, the HPA would read CPU at 50% against 50%, and end at 4 replicas, not 9. " +
				"Total requests end at 1600m, not 3600m.",
		},
	} {
		s := fixture.New()
		c.bend(s)
		if got := findingIn(t, diagnosed(t, s, request.Request{}), c.id).Advice[0].Effect; got != c.effect {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
