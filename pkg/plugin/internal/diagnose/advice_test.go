package diagnose_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/scenetest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestAdvice(t *testing.T) {
	const (
		inShop   = "kubectl '--context=my prod' -n shop "
		setApp   = inShop + "set resources deployment/api -c app "
		patchHPA = inShop + "patch hpa.v2.autoscaling/api "
	)
	atMax := func(s *scene) { s.Use(300).HPA.Max = 4 }
	for name, c := range map[string]struct {
		bend          func(*scene)
		id            report.FindingID
		command, says string
	}{
		"raise the limit": {
			bend:    func(s *scene) { s.Throttle(500, 1000) },
			id:      "throttled",
			command: setApp + "--limits=cpu=5000m",
			says:    "stay at 4 replicas",
		},
		"more replicas": {
			bend:    atMax,
			id:      "hpa-at-max",
			command: patchHPA + `--type=merge -p '{"spec":{"maxReplicas":6}}'`,
			says:    "go from 4 to 6 replicas",
		},
		"a request for all pods, counted or not": {
			bend:    func(s *scene) { atMax(s.NeverReady(1).Request(100)) },
			id:      "hpa-at-max",
			command: setApp + "--requests=cpu=700m",
			says:    "from 100m to 700m",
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
			bend: func(s *scene) { s.Use(950, 200).Restart(time.Minute) },
			id:   "startup-spike",
			command: patchHPA +
				`--type=merge -p '{"spec":{"behavior":{"scaleUp":{"stabilizationWindowSeconds":120}}}}'`,
			says: "startupProbe",
		},
		"an injected container": {
			bend: func(s *scene) { s.AddContainer("proxy", 30, snapshot.Resources{}) },
			id:   "hpa-missing-request",
			says: "proxy is injected",
		},
		"Argo CD": {
			bend: func(s *scene) {
				s.Throttle(500, 1000)
				s.Deployment.Manager = &snapshot.Manager{Tool: "Argo CD", Source: "Application shop"}
			},
			id:   "throttled",
			says: "Change it in Application shop",
		},
		"a name that is none": {
			bend: func(s *scene) { atMax(s); s.HPA.Name = "api; rm -rf ." },
			id:   "hpa-at-max",
			says: "Raise maxReplicas to 6",
		},
	} {
		s := scenetest.New()
		s.Context = "my prod"
		s.Deployment.Template = &snapshot.Template{}
		s.Deployment.Template.Containers = slices.Clone(s.Pods[0].Containers)
		c.bend(s)
		findings := diagnosed(t, s, diagnose.Options{}).Findings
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
