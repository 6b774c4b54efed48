package analysis_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// fourHours is the usual length of a history in these tests, in minutes.
const fourHours = 240

// addRolloutHistory adds a four-hour history in which a rollout replaces older pods with the cluster's pods at the
// given minute. usage gives each pod's millicores over time. Minute 200 is 11:20 UTC.
func addRolloutHistory(s *cluster, minute float64, usage func(minute float64) float64) fixture.Past {
	past := s.AddHistory(fourHours)
	for i, pod := range s.Pods {
		past.AddRun(fmt.Sprint("api-6d-", i), -600, minute, usage)
		past.AddRun(pod.Name, minute, fourHours, usage)
		pod.StartedAt, pod.Containers[0].StartedAt = past.At(minute), past.At(minute)
		pod.Ready.Changed = past.At(minute + 0.1)
	}
	s.Usage(int64(usage(fourHours)))
	return past
}

// addHistory adds a history of the given length, in which the cluster's pods run throughout. usage gives each pod's
// millicores over time.
func addHistory(s *cluster, minutes float64, usage func(minute float64) float64) fixture.Past {
	past := s.AddHistory(minutes)
	for _, pod := range s.Pods {
		past.AddRun(pod.Name, -600, minutes, usage)
	}
	s.Usage(int64(usage(minutes)))
	return past
}

// summaryOf returns the summary of the first finding with the id, or "" if there is none.
func summaryOf(r *report.Report, id report.FindingID) string {
	if i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.ID == id }); i >= 0 {
		return r.Findings[i].Summary
	}
	return ""
}

func TestAStepInUsageIsReportedWithNearbyEvents(t *testing.T) {
	const tripled = "Usage tripled at 11:20 UTC, and has stayed there: from 240m to 720m in all pods together. "
	rise := fixture.Steps(60, 200, 180)
	for name, c := range map[string]struct {
		setup func(*cluster)
		want  string
	}{
		"a rise": {
			func(s *cluster) { addHistory(s, fourHours, rise) }, tripled + "No rollout, scaling or changed",
		},
		"a rise, and then a rollout": {
			func(s *cluster) { addRolloutHistory(s, 205, rise) }, tripled + "5 min later, a rollout began.",
		},
		"a rollout that brings a rise": {
			func(s *cluster) {
				past := addRolloutHistory(s, 200, rise)
				key := snapshot.Key{Namespace: "shop", Name: "api-7f"}
				s.Revisions = []snapshot.Revision{{Key: key, Number: 7, CreatedAt: past.At(200)}}
			},
			tripled + "At about that time, the rollout of revision 7 began.",
		},
		"a limit that was raised": {
			func(s *cluster) {
				past := addHistory(s, fourHours, rise)
				for i := range past.Runs {
					past.Runs[i].Request, past.Runs[i].Limit = past.Gauge(400), past.Gauge(60, 200, 1000)
				}
			},
			tripled + "At about that time, the limit went from 60m to 1000m.",
		},
		"a rise that the HPA follows": {
			func(s *cluster) { s.Scale(2).WithHistory(s.World(4*time.Hour, fixture.Steps(380, 200, 1140))) },
			"At about that time, it scaled from 2 to 6 replicas.",
		},
		"a fall": {
			func(s *cluster) { addHistory(s, fourHours, fixture.Steps(200, 200, 20)) },
			"Usage fell by 90% at 11:20",
		},
		"a rise two days ago": {
			func(s *cluster) { addHistory(s, 3*24*60, fixture.Steps(100, 24*60, 200)) },
			"Usage doubled at 12:00 UTC on Feb 27",
		},

		"a rise that has ended": {
			func(s *cluster) { addHistory(s, fourHours, fixture.Steps(60, 200, 180, 210, 60)) }, "",
		},
		"a rise three minutes ago": {
			func(s *cluster) { addHistory(s, fourHours, fixture.Steps(60, 237, 180)) }, "",
		},
		"a rise by half": {
			func(s *cluster) { addHistory(s, fourHours, fixture.Steps(120, 200, 180)) }, "",
		},
		"a rise of a few millicores": {
			func(s *cluster) { addHistory(s, fourHours, fixture.Steps(2, 200, 8)) }, "",
		},
		"a slow wave": {
			func(s *cluster) { addHistory(s, fourHours, fixture.Wave(20, 200, 480)) }, "",
		},
		"the latest of many waves": {
			func(s *cluster) {
				wave := fixture.Steps(60, 20, 180)
				addHistory(s, fourHours, func(minute float64) float64 { return wave(math.Mod(minute, 30.1)) })
			},
			"",
		},
		"a daily step": {func(s *cluster) { addHistory(s, 28*60, fixture.Nightly(60, 180, 300)) }, ""},
	} {
		s := fixture.New()
		c.setup(s)
		r := analyzePods(t, s, request.Request{})
		got := summaryOf(r, "usage-step")
		// The step opens the answer. Only a warning about the same time comes before it.
		opening := r.Answer[0]
		if name == "a limit that was raised" {
			if !strings.Contains(opening, "was near its CPU limit") {
				t.Errorf("%s: the warning does not open %s", name, r.Answer)
			}
			opening = r.Answer[1]
		}
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || !strings.HasPrefix(opening, got) {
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
		addRolloutHistory(s, c.rollout, c.usage)
		if got := summaryOf(analyzePods(t, s, request.Request{}), "startup-spike"); (got != "") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAHistoryThatContradictsTheMetricsAPIIsDoubted(t *testing.T) {
	for usage, want := range map[int64]bool{100: false, 190: false, 60: false, 900: true, 10: true} {
		s := fixture.New()
		addHistory(s, fourHours, fixture.Steps(100))
		r := analyzePods(t, s.Usage(usage), request.Request{})
		// The doubt opens what the answer says about the history. Only a warning about the present comes before it.
		first := slices.IndexFunc(r.Answer, func(text string) bool { return strings.Contains(text, "In the last 4 h") })
		if first != 0 && (first < 0 || !strings.HasPrefix(r.Answer[0], "The present needs attention.")) {
			t.Fatalf("at %dm: the history does not open %s", usage, r.Answer)
		}
		inAnswer := strings.HasPrefix(r.Answer[first], "The history may be another cluster's")
		inGaps := strings.Contains(fmt.Sprint(r.Gaps), "contradict the metrics API")
		if inAnswer != want || inGaps != want {
			t.Errorf("at %dm: got %s and %v", usage, r.Answer, r.Gaps)
		}
	}
}

func TestAStoreThatCountsFromTheFirstScrapeGetsAGap(t *testing.T) {
	s := fixture.New()
	addRolloutHistory(s, 200, fixture.Steps(60)).Rebased = true
	gaps := fmt.Sprint(analyzePods(t, s, request.Request{}).Gaps)
	if !strings.Contains(gaps, "A start-up reads too low") {
		t.Errorf("got %s", gaps)
	}
}

// Most of the history is before the step, so the median is the old usage. Calling it steady would be wrong.
func TestTheUsageBeforeAStepIsNotCalledSteady(t *testing.T) {
	s := fixture.New()
	addHistory(s, fourHours, fixture.Steps(60, 200, 180))
	answer := fmt.Sprint(analyzePods(t, s, request.Request{}).Answer)
	if !strings.Contains(answer, "median was 60m") || strings.Contains(answer, "steady") {
		t.Errorf("got %s", answer)
	}
}

func TestWhatCountsAsFlapping(t *testing.T) {
	for name, c := range map[string]struct {
		// The replica count falls from high to low every so many minutes, and stays there for dip minutes.
		high, low, every, dip float64
		dips                  int
		bySchedule            bool
		wantWindow            string
	}{
		"three dips":          {high: 6, low: 2, every: 15, dip: 7, dips: 3, wantWindow: "900"},
		"long dips":           {high: 6, low: 2, every: 30, dip: 18, dips: 3, wantWindow: "1500"},
		"two dips":            {high: 6, low: 2, every: 15, dip: 7, dips: 2},
		"long quiet periods":  {high: 6, low: 2, every: 60, dip: 30, dips: 4},
		"dips hours apart":    {high: 6, low: 2, every: 100, dip: 7, dips: 4},
		"small corrections":   {high: 50, low: 45, every: 15, dip: 7, dips: 9},
		"a scheduled minimum": {high: 6, low: 2, every: 15, dip: 7, dips: 9, bySchedule: true},
	} {
		s := fixture.New()
		past := s.AddHistory(480)
		past.AddRun("api-7f-0", -60, 480, fixture.Steps(100))
		var changes []float64
		for i := range c.dips {
			changes = append(changes, 10+float64(i)*c.every, c.low, 10+float64(i)*c.every+c.dip, c.high)
		}
		past.HPA = &snapshot.PastHPA{Current: past.Gauge(c.high, changes...)}
		if c.bySchedule {
			past.HPA.Min = past.HPA.Current
		}
		r, err := analysis.Analyzer{}.HPAs(s.Index(), s.HPAs)
		if err != nil {
			t.Fatal(err)
		}
		var window string
		for _, f := range r.Findings {
			if f.ID == "hpa-flapping" {
				_, window, _ = strings.Cut(f.Advice[0].Command, `{"scaleDown":{"stabilizationWindowSeconds":`)
			}
		}
		if strings.TrimRight(window, "}'") != c.wantWindow {
			t.Errorf("%s: got %+v", name, r.Findings)
		}
	}
}
