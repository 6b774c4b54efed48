package analysis_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const fourHours = 240

// replacedAt has the scene's pods take over from others at a minute, under one usage for each pod.
// Minute 200 is 11:20.
func replacedAt(s *scene, minute float64, usage func(minute float64) float64) fixture.Past {
	past := s.AddHistory(fourHours)
	for i, pod := range s.Pods {
		past.Ran(fmt.Sprint("api-6d-", i), -600, minute, usage)
		past.Ran(pod.Name, minute, fourHours, usage)
		pod.StartedAt, pod.Containers[0].StartedAt = past.At(minute), past.At(minute)
		pod.Ready.Changed = past.At(minute + 0.1)
	}
	s.Usage(int64(usage(fourHours)))
	return past
}

func unreplaced(s *scene, minutes float64, usage func(minute float64) float64) fixture.Past {
	past := s.AddHistory(minutes)
	for _, pod := range s.Pods {
		past.Ran(pod.Name, -600, minutes, usage)
	}
	s.Usage(int64(usage(minutes)))
	return past
}

func summaryOf(r *report.Report, id report.FindingID) string {
	if i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.ID == id }); i >= 0 {
		return r.Findings[i].Summary
	}
	return ""
}

func TestAStepInUsageIsToldWithWhatHappenedThen(t *testing.T) {
	const tripled = "Usage tripled at 11:20 UTC, and has stayed there: from 240m to 720m in all pods together. "
	rise := fixture.Steps(60, 200, 180)
	for name, c := range map[string]struct {
		bend func(*scene)
		want string
	}{
		"a rise": {func(s *scene) { unreplaced(s, fourHours, rise) }, tripled + "No rollout, scaling or changed"},
		"a rise, and then a rollout": {
			func(s *scene) { replacedAt(s, 205, rise) }, tripled + "5 min later, a rollout began.",
		},
		"a rollout that brings a rise": {
			func(s *scene) {
				past := replacedAt(s, 200, rise)
				key := snapshot.Key{Namespace: "shop", Name: "api-7f"}
				s.Revisions = []snapshot.Revision{{Key: key, Number: 7, CreatedAt: past.At(200)}}
			},
			tripled + "At about that time, the rollout of revision 7 began.",
		},
		"a limit that was raised": {
			func(s *scene) {
				past := unreplaced(s, fourHours, rise)
				for i := range past.Runs {
					past.Runs[i].Request, past.Runs[i].Limit = past.Gauge(400), past.Gauge(60, 200, 1000)
				}
			},
			tripled + "At about that time, the limit went from 60m to 1000m.",
		},
		"a rise that the HPA follows": {
			func(s *scene) { s.Scale(2).WithHistory(s.World(4*time.Hour, fixture.Steps(380, 200, 1140))) },
			"At about that time, it scaled from 2 to 6 replicas.",
		},
		"a fall": {
			func(s *scene) { unreplaced(s, fourHours, fixture.Steps(200, 200, 20)) }, "Usage fell by 90% at 11:20",
		},
		"a rise two days ago": {
			func(s *scene) { unreplaced(s, 3*24*60, fixture.Steps(100, 24*60, 200)) },
			"Usage doubled on Feb 27 at 12:00 UTC",
		},

		"a rise that has ended": {
			func(s *scene) { unreplaced(s, fourHours, fixture.Steps(60, 200, 180, 210, 60)) }, "",
		},
		"a rise three minutes ago":   {func(s *scene) { unreplaced(s, fourHours, fixture.Steps(60, 237, 180)) }, ""},
		"a rise by half":             {func(s *scene) { unreplaced(s, fourHours, fixture.Steps(120, 200, 180)) }, ""},
		"a rise of a few millicores": {func(s *scene) { unreplaced(s, fourHours, fixture.Steps(2, 200, 8)) }, ""},
		"a slow wave":                {func(s *scene) { unreplaced(s, fourHours, fixture.Wave(20, 200, 480)) }, ""},
		"the latest of many waves": {
			func(s *scene) {
				wave := fixture.Steps(60, 20, 180)
				unreplaced(s, fourHours, func(minute float64) float64 { return wave(math.Mod(minute, 30.1)) })
			},
			"",
		},
		"a daily step": {func(s *scene) { unreplaced(s, 28*60, fixture.Nightly(60, 180, 300)) }, ""},
	} {
		s := fixture.New()
		c.bend(s)
		r := diagnosed(t, s, request.Request{})
		got := summaryOf(r, "usage-step")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || !strings.HasPrefix(r.Answer[0], got) {
			t.Errorf("%s: got %q in %s", name, got, r.Answer)
		}
		if spike := summaryOf(r, "startup-spike"); spike != "" {
			t.Errorf("%s: %s", name, spike)
		}
	}
}

func TestAStartUpSpikeHasToEnd(t *testing.T) {
	for name, c := range map[string]struct {
		rollout float64
		usage   func(float64) float64
		want    bool
	}{
		"it ends after two minutes":   {200, fixture.Steps(60, 200, 900, 202, 60), true},
		"it ends after eight minutes": {200, fixture.Steps(60, 200, 900, 208, 60), true},
		"it stays":                    {200, fixture.Steps(60, 200, 900), false},
		"the old pods used as much, and the new ones are young": {238, fixture.Steps(60, 225, 900), false},
		"the old pods used as much, and the load then fell":     {200, fixture.Steps(60, 190, 900, 203, 60), false},
		"only the new pods use it, and they are young":          {238, fixture.Steps(60, 238, 900), true},
	} {
		s := fixture.New()
		replacedAt(s, c.rollout, c.usage)
		if got := summaryOf(diagnosed(t, s, request.Request{}), "startup-spike"); (got != "") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAHistoryThatContradictsTheMetricsAPIIsDoubted(t *testing.T) {
	for usage, want := range map[int64]bool{100: false, 190: false, 60: false, 900: true, 10: true} {
		s := fixture.New()
		unreplaced(s, fourHours, fixture.Steps(100))
		r := diagnosed(t, s.Usage(usage), request.Request{})
		inAnswer := strings.HasPrefix(r.Answer[0], "The history may be another cluster's")
		inGaps := strings.Contains(fmt.Sprint(r.Gaps), "contradict the metrics API")
		if inAnswer != want || inGaps != want {
			t.Errorf("at %dm: got %s and %v", usage, r.Answer, r.Gaps)
		}
	}
}

func TestARebasedStoreSaysWhatItCannotShow(t *testing.T) {
	s := fixture.New()
	replacedAt(s, 200, fixture.Steps(60)).Rebased = true
	if gaps := fmt.Sprint(diagnosed(t, s, request.Request{}).Gaps); !strings.Contains(gaps, "A start-up reads low") {
		t.Errorf("got %s", gaps)
	}
}

// Most of the range is before the step, so the median is a level that the pods have left.
func TestTheUsageBeforeAStepIsNotCalledSteady(t *testing.T) {
	s := fixture.New()
	unreplaced(s, fourHours, fixture.Steps(60, 200, 180))
	answer := fmt.Sprint(diagnosed(t, s, request.Request{}).Answer)
	if !strings.Contains(answer, "median usage is 60m") || strings.Contains(answer, "steady") {
		t.Errorf("got %s", answer)
	}
}
