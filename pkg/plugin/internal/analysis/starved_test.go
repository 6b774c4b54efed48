package analysis_test

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
)

// starved has each pod wait for 75% of the time, beside a neighbor that fills the node.
func starved() *scene {
	s := fixture.New().Unlimited().Request(50).Usage(60).Pressure(75, 75)
	s.HPAs = nil
	return s.Neighbor("etl", 3700, 500).NodeUses(4000)
}

func TestAdviceForAStarvedPod(t *testing.T) {
	checkAdvice(t, "starved", starved, map[string]adviceCase{
		"its demand":           {func(*scene) {}, "--requests=cpu=300m", "share of a busy node"},
		"no more than fits":    {func(s *scene) { s.Node.Allocatable = m(800) }, "--requests=cpu=200m", ""},
		"it gets its demand":   {func(s *scene) { s.Request(250).Usage(190) }, "-n batch deployment/etl", ""},
		"the raise is awaited": {func(s *scene) { s.Template().Containers[0].Request = m(250) }, "", "already has"},
	})
}

func TestAStarvedPodsUsageUnderstatesItsDemand(t *testing.T) {
	s := starved().Request(200)
	s.HPAs = append(s.HPAs, s.HPA)
	r := diagnosed(t, s, request.Request{})
	answer := strings.Join(r.Answer, " ")
	if !strings.Contains(answer, "waits for CPU") || !strings.Contains(answer, "batch/etl-0") {
		t.Errorf("the opening names no cause: %s", answer)
	}
	if has(r.Findings, "over-requested") || !strings.Contains(r.Findings[0].Summary, "its HPA's reading") {
		t.Errorf("got %+v", r.Findings)
	}
}
