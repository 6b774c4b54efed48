package analysis_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// The histories of these tests are four hours long. Minute 0 is 08:00 UTC, and the limit is 1000m.

// between returns a request for a window of the fixture's day. Either time may be empty.
func between(t *testing.T, from, until string) (req request.Request) {
	t.Helper()
	for text, given := range map[string]*request.GivenTime{from: &req.Window.From, until: &req.Window.Until} {
		if text != "" {
			var err error
			if *given, err = request.ParseTime(text, time.UTC); err != nil {
				t.Fatal(err)
			}
		}
	}
	return req
}

// incident is a usage that is near the limit from 09:00 to 10:10.
var incident = fixture.Steps(200, 60, 950, 130, 200)

func calmNow() *cluster { return fixture.New().Throttle(0, 1000) }

func throttle(past fixture.Past, changes ...float64) {
	past.Throttling = []snapshot.PastThrottling{{Container: "app", Window: 60, Percent: past.Gauge(0, changes...)}}
}

func alarmsOf(r *report.Report) (ids []string) {
	for _, f := range r.Findings {
		if f.Severity.Alarming() {
			ids = append(ids, string(f.ID))
		}
	}
	return ids
}

func checkContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %q", part, text)
		}
	}
}

func TestAWindowIsJudgedByWhatHappenedInIt(t *testing.T) {
	for _, c := range []struct {
		from, until, opening string
		seconds              float64
	}{
		{
			"", "",
			"In the last 4 h, Deployment shop/api was near its CPU limit for 70 min, from 09:00 to 10:10 UTC.", 4200,
		},
		{"08:30", "10:30", "In the 2 h from 08:30 to 10:30 UTC on Mar 1, Deployment shop/api was near its", 4200},
		{"09:30", "09:50", "for 20 min, from 09:30 to 09:50 UTC.", 1200},
		{"", "09:10", "for 10 min, from 09:00 to 09:10 UTC.", 600},
		{"08:00", "08:59", "stayed below 80% of today's CPU limit", 0},
		{"10:11", "", "stayed below 80% of today's CPU limit", 0},
	} {
		s := calmNow()
		addHistory(s, fourHours, incident)
		r := analyzePods(t, s, between(t, c.from, c.until))
		checkContains(t, r.Answer[0], c.opening)
		checkContains(t, r.Answer[len(r.Answer)-1], "Now: 4 pods use 200m each")
		if c.seconds == 0 {
			if len(r.Findings) > 0 || r.Timelines[0].Peak != 200 {
				t.Errorf("%s to %s: got %+v and a peak of %d", c.from, c.until, r.Findings, r.Timelines[0].Peak)
			}
			continue
		}
		if f := findingIn(t, r, "near-limit"); !f.Past || f.When.Seconds != c.seconds || !f.Severity.Alarming() {
			t.Errorf("%s to %s: got %+v and %+v", c.from, c.until, f, f.When)
		}
	}
}

func TestOnlyALastingOrFrequentShortageIsAWarning(t *testing.T) {
	everyTenMinutes := func(minutes float64) func(float64) float64 {
		return func(minute float64) float64 { return fixture.Steps(900, minutes, 200)(math.Mod(minute+595, 10)) }
	}
	for name, c := range map[string]struct {
		usage func(float64) float64
		want  report.Severity
	}{
		"79% of the limit":      {fixture.Steps(200, 60, 790, 130, 200), ""},
		"81% of the limit":      {fixture.Steps(200, 60, 810, 130, 200), report.Warning},
		"105 seconds":           {fixture.Steps(200, 60, 900, 61.75, 200), report.Info},
		"two minutes":           {fixture.Steps(200, 60, 900, 62, 200), report.Warning},
		"2.5% of the time":      {everyTenMinutes(0.25), report.Info},
		"5% of the time":        {everyTenMinutes(0.5), report.Warning},
		"far above today's one": {fixture.Steps(200, 60, 1900, 130, 200), ""},
	} {
		s := calmNow()
		addHistory(s, fourHours, c.usage)
		r := analyzePods(t, s, request.Request{})
		var got report.Severity
		if hasFinding(r.Findings, "near-limit") {
			got = findingIn(t, r, "near-limit").Severity
		}
		saysBelow := strings.Contains(strings.Join(r.Answer, " "), "stayed below")
		if got != c.want || saysBelow != (name == "79% of the limit") {
			t.Errorf("%s: got %q and %q", name, got, r.Answer[0])
		}
	}
}

func TestPastThrottlingExplainsTheTimeNearTheLimit(t *testing.T) {
	s := calmNow()
	throttle(addHistory(s, fourHours, incident), 60, 60, 130, 0)
	s.Template()
	r := analyzePods(t, s, request.Request{})
	checkContains(t, r.Answer[0], "was throttled by its CPU limit for 70 min, from 09:00 to 10:10 UTC",
		"also was near its CPU limit for 70 min")
	checkContains(t, findingIn(t, r, "throttled").Advice[0].Command, "--limits=cpu=4000m")
	if f := findingIn(t, r, "near-limit"); f.CausedBy != "throttled" || len(f.Advice) > 0 {
		t.Errorf("got %+v", f)
	}
}

func TestPastThrottlingBelowTheThresholdIsOnlyStated(t *testing.T) {
	s := calmNow()
	throttle(addHistory(s, fourHours, fixture.Steps(200)), 60, 24, 130, 0)
	r := analyzePods(t, s, request.Request{})
	checkContains(t, r.Answer[0], "was throttled in at most 24% of its periods")
	if len(r.Findings) > 0 {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestAStartUpIsNoShortage(t *testing.T) {
	s := calmNow()
	s.HPAs = nil
	past := addRolloutHistory(s, 100, fixture.Steps(200, 100, 950, 103, 200))
	throttle(past, 100, 80, 104, 0)
	r := analyzePods(t, s, request.Request{})
	checkContains(t, r.Answer[0], "stayed below 80% of today's CPU limit apart from start-ups", "at most 80%")
	if alarms := alarmsOf(r); len(alarms) > 0 || len(r.Timelines[0].Rollouts) != 1 {
		t.Errorf("got %v and the rollouts %v", alarms, r.Timelines[0].Rollouts)
	}
}

func TestThrottlingUnderLoadIsNotPutDownToThePodsThatItStarts(t *testing.T) {
	s := calmNow()
	past := addHistory(s, fourHours, fixture.Steps(200, 100, 950, 102, 200))
	past.AddRun("api-7f-gone", 100.5, 110, fixture.Steps(200))
	throttle(past, 100, 80, 103, 0)
	if f := findingIn(t, analyzePods(t, s, request.Request{}), "throttled"); f.When.Seconds != 180 {
		t.Errorf("got %+v", f.When)
	}
}

func TestAReadingFromBeforeAScaleUpAsksForNoMore(t *testing.T) {
	s := calmNow()
	s.HPA.Max = 4
	past := addHistory(s, fourHours, fixture.Steps(200))
	reading := snapshot.PastMetric{
		Name: "cpu", Utilization: true, Target: past.Gauge(50), Reading: past.Gauge(50, 99, 100, 101, 50),
	}
	past.HPA = &snapshot.PastHPA{Current: past.Gauge(2, 100, 4), Metrics: []snapshot.PastMetric{reading}}
	if r := analyzePods(t, s, request.Request{}); hasFinding(r.Findings, "hpa-at-max") {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestAContainerIsJudgedByItsOwnLimit(t *testing.T) {
	s := calmNow()
	past := addHistory(s, fourHours, incident)
	s.AddContainer("proxy", 10, snapshot.Resources{Request: m(100), Limit: m(2000)})
	for _, pod := range s.Pods {
		past.AddRun(pod.Name, -600, fourHours, fixture.Steps(10)).Container = "proxy"
	}
	if f := findingIn(t, analyzePods(t, s, request.Request{}), "near-limit"); f.Container != "app" {
		t.Errorf("got %+v", f)
	}
}

// withLimitChangedSince returns a cluster whose pods had an incident under a limit of 500m, and were replaced at 11:00.
func withLimitChangedSince(recorded bool) *cluster {
	s := calmNow()
	past := addRolloutHistory(s, 180, fixture.Steps(200, 60, 480, 130, 200))
	throttle(past, 60, 60, 130, 0)
	for i := range past.Runs {
		if run := &past.Runs[i]; recorded {
			run.Request, run.Limit = past.Gauge(400), past.Gauge(500)
			if strings.HasPrefix(run.Pod, "api-7f") {
				run.Limit = past.Gauge(1000)
			}
		}
	}
	s.Template()
	return s
}

func TestAnIncidentIsJudgedByTheLimitOfItsTime(t *testing.T) {
	r := analyzePods(t, withLimitChangedSince(true), between(t, "08:30", "10:30"))
	checkContains(t, findingIn(t, r, "near-limit").Summary, "its 500m limit for 70 min")
	advice := findingIn(t, r, "throttled").Advice[0]
	checkContains(t, advice.Text, "has since been raised to 1000m")
	i := slices.IndexFunc(r.Timelines[0].Against, func(r report.Ratio) bool { return r.Of == report.OfLimit })
	limit := r.Timelines[0].Against[i]
	if advice.Command != "" || *limit.Millicores != 500 || *limit.PeakPercent != 96 {
		t.Errorf("got %+v and %+v", advice, limit)
	}
}

func TestALimitThatMayHaveChangedGetsNoCommand(t *testing.T) {
	advice := findingIn(t, analyzePods(t, withLimitChangedSince(false), request.Request{}), "throttled").Advice[0]
	if advice.Command != "" || !strings.HasPrefix(advice.Text, "If the limit was 1000m then too") {
		t.Errorf("got %+v", advice)
	}
}

func TestAnUnknownLimitOfTodayIsNotCalledNone(t *testing.T) {
	const unknown = "Today's limit is unknown."
	for name, c := range map[string]struct {
		since func(*cluster)
		want  string
	}{
		"the limit was removed": {func(s *cluster) { s.Unlimited() }, "there is no limit today"},
		"the pods are gone":     {func(s *cluster) { s.Pods = nil }, unknown},
		"the container was renamed": {
			func(s *cluster) { s.EachPod(func(pod *snapshot.Pod) { pod.Containers[0].Name = "web" }) }, unknown,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := calmNow()
			throttle(addHistory(s, fourHours, incident), 60, 60, 130, 0)
			c.since(s)
			r := analyzePods(t, s, between(t, "08:30", "10:30"))
			checkContains(t, findingIn(t, r, "throttled").Advice[0].Text, c.want)
		})
	}
}

func TestAWindowWithAnUnknownLimitGetsNoAllClear(t *testing.T) {
	s := calmNow()
	addHistory(s, fourHours, incident)
	s.Pods = nil
	answer := strings.Join(analyzePods(t, s, between(t, "08:30", "10:30")).Answer, " ")
	checkContains(t, answer, "ran with an unknown CPU limit. The history does not show throttling")
}

func TestThrottlingIsUncheckedUnderALimitThatHasSinceBeenRemoved(t *testing.T) {
	s := calmNow()
	past := addHistory(s, fourHours, fixture.Steps(200))
	for i := range past.Runs {
		past.Runs[i].Request, past.Runs[i].Limit = past.Gauge(400), past.Gauge(500)
	}
	s.Unlimited()
	r := analyzePods(t, s, between(t, "08:30", "10:30"))
	checkContains(t, r.Answer[0], "stayed below 80% of its CPU limit. The history does not show throttling")
}

func TestPodsThatEndAfterTheWindowLastToItsEnd(t *testing.T) {
	timeline := analyzePods(t, withLimitChangedSince(true), between(t, "08:30", "10:30:10")).Timelines[0]
	if len(timeline.Replicas) != 1 || timeline.Replicas[0].Replicas != 4 || timeline.Pods != 4 ||
		len(timeline.Rollouts)+len(timeline.Changes) > 0 || timeline.MissingSeconds > 0 {
		t.Errorf("got %+v", timeline)
	}
}

func TestAnAlarmThatStillHoldsIsOneFindingWithItsTime(t *testing.T) {
	s := calmNow()
	s.HPAs = nil
	addHistory(s, fourHours, fixture.Steps(200, 170, 950))
	r := analyzePods(t, s, request.Request{})
	f := findingIn(t, r, "near-limit")
	checkContains(t, f.Summary, "95%", "In the last 4 h, this was the case for 70 min, from 10:50 to 12:00 UTC.")
	if f.Past || !slices.Equal(alarmsOf(r), []string{"near-limit"}) {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestAnAlarmOfThePresentIsNeverHiddenByACalmWindow(t *testing.T) {
	s := fixture.New().Throttle(600, 1000)
	addHistory(s, fourHours, fixture.Steps(200))
	// A window that the user named comes first. One that ends now would read as an all-clear for the present.
	earlier := analyzePods(t, s, between(t, "08:30", "10:30"))
	checkContains(t, earlier.Answer[0], "stayed below")
	checkContains(t, earlier.Answer[2], "The present needs attention.")
	checkContains(t, analyzePods(t, s, request.Request{}).Answer[0], "The present needs attention.")
	if f := findingIn(t, earlier, "throttled"); f.Past || f.When != nil {
		t.Errorf("got %+v", f)
	}
}

func TestAWindowWithoutAHistoryIsUnknown(t *testing.T) {
	r := analyzePods(t, calmNow(), between(t, "02:00", "04:00"))
	checkContains(t, r.Answer[0], "What happened from 02:00 to 04:00 UTC on Mar 1 is unknown")
}

func TestAnHPAIsHeldAtItsMaximumOnlyWhileItWantsMore(t *testing.T) {
	for name, c := range map[string]struct {
		usage        float64
		maxThen      float64
		maxNow       int32
		says, advice string
	}{
		"within its tolerance": {215, 4, 4, "", ""},
		"below its maximum":    {400, 10, 10, "", ""},
		"held":                 {400, 4, 4, "its maximum of 4 for 70 min, from 09:00 to 10:10 UTC", `"maxReplicas":8`},
		"raised since":         {400, 4, 10, "up to 8 replicas", "has since been raised to 10"},
	} {
		s := calmNow()
		s.HPA.Max = c.maxNow
		past := addHistory(s, fourHours, fixture.Steps(200, 60, c.usage, 130, 200))
		past.HPA = &snapshot.PastHPA{Current: past.Gauge(4), Max: past.Gauge(c.maxThen)}
		s.Template()
		r := analyzePods(t, s, between(t, "08:30", "10:30"))
		if c.says == "" {
			if hasFinding(r.Findings, "hpa-at-max") {
				t.Errorf("%s: got %+v", name, r.Findings)
			}
			continue
		}
		f := findingIn(t, r, "hpa-at-max")
		checkContains(t, f.Summary, c.says)
		checkContains(t, f.Advice[0].Text+f.Advice[0].Command, c.advice)
	}
}

func TestAdviceCarriesItsChangeAndItsOwner(t *testing.T) {
	s := fixture.New().Throttle(600, 1000)
	s.Template()
	s.Deployment.ManagedBy = &snapshot.ManagedBy{Tool: "Argo CD", Source: "Application shop"}
	advice := findingIn(t, analyzePods(t, s, request.Request{}), "throttled").Advice
	raise := &report.NewSettings{
		Object: s.Deployment.ID(), Containers: []report.ContainerChange{{Name: "app", Limit: m(4000)}},
	}
	if diff := cmp.Diff(raise, advice[0].Change); diff != "" || advice[0].ManagedBy.Source != "Application shop" {
		t.Errorf("got %+v: %s", advice[0].ManagedBy, diff)
	}
	if removal := advice[1].Change.Containers[0]; !removal.RemovesLimit || removal.Limit != nil {
		t.Errorf("got %+v", removal)
	}
	if resize := advice[2]; !resize.Change.InPlace || resize.Change.Object.Kind != "Pod" || resize.ManagedBy != nil {
		t.Errorf("got %+v", resize)
	}
}
