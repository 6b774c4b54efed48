package prometheus

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var now = time.Unix(1_800_000_000, 0)

// seenAtSteps returns a run with the newest of the sample times at each step, as a range query would.
func seenAtSteps(samples []float64, step time.Duration) []snapshot.Run {
	slices.Sort(samples)
	var readings []snapshot.Reading
	for at := samples[0] + 1; at < samples[len(samples)-1]; at += step.Seconds() {
		i, _ := slices.BinarySearch(samples, at)
		readings = append(readings, snapshot.Reading{samples[i-1], at})
	}
	return []snapshot.Run{{Readings: dedupeReadings(readings)}}
}

func TestScrapeTimestampsAreDetected(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	every := func(from float64, apart func() float64) (samples []float64) {
		for at := from; at < 4*3600; at += apart() {
			samples = append(samples, at+random.Float64()/20)
		}
		return samples
	}
	for _, step := range []time.Duration{15 * time.Second, time.Minute, 5 * time.Minute} {
		if usesScrapeTimestamps(seenAtSteps(every(0, func() float64 { return 10 + 10*random.Float64() }), step), step) {
			t.Errorf("at steps of %s, cAdvisor's times are taken for a scraper's", step)
		}
		for _, interval := range []float64{10, 15, 20, 25, 30, 45, 60, 120} {
			fixed := func() float64 { return interval }
			for replicas, samples := range [][]float64{every(3, fixed), append(every(3, fixed), every(7.7, fixed)...)} {
				if !usesScrapeTimestamps(seenAtSteps(samples, step), step) {
					t.Errorf("at steps of %s, %d scrapers every %.0fs are missed", step, replicas+1, interval)
				}
			}
		}
	}
}

func TestTheStepSuitsEveryStore(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		since  time.Duration
		series int
		want   time.Duration
	}{
		{time.Hour, 3, 15 * time.Second}, {day, 3, 15 * time.Second}, {2 * day, 3, 30 * time.Second},
		{7 * day, 101, time.Minute}, {7 * day, 201, 2 * time.Minute}, {30 * day, 3, 5 * time.Minute},
		{7 * day, 601, 5 * time.Minute}, {7 * day, 2200, 5 * time.Minute}, {7 * day, 2300, 21 * time.Minute},
	} {
		if got := rangeEndingAt(now, c.since, c.series).Step; got != c.want {
			t.Errorf("%s of %d series: the step is %s, want %s", c.since, c.series, got, c.want)
		}
	}
}

func TestDuplicateSeriesCountOnceAndADropStartsANewRun(t *testing.T) {
	app, other := containerKey{"p", "app"}, containerKey{"q", "app"}
	runs := runsOf(map[counterKey][]snapshot.Reading{
		{app, "/cgroup"}: {{1000, 5}, {1030, 8}},
		{app, ""}:        {{1010, 6}, {1040, 9}},
		{other, ""}:      {{1000, 70}, {1030, 73}, {1060, 1}, {1090, 4}},
	})
	containers := eventTimes{other: {100, 1045}}
	pods := eventTimes{{pod: "q"}: {90}}
	ready := eventTimes{{pod: "q"}: {110, 1070}}
	setStartTimes(runs, containers, pods, ready)
	var got []string
	for _, run := range runs {
		got = append(got, fmt.Sprint(run.Pod, run.Readings,
			max(0, run.PodStartedAt.Unix()), max(0, run.StartedAt.Unix()), max(0, run.ReadyAt.Unix())))
	}
	want := []string{
		"p[[1000 5] [1030 8]] 0 0 0", "q[[1000 70] [1030 73]] 90 100 110", "q[[1060 1] [1090 4]] 0 1045 1070",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// serverOfOnes returns a fake store whose only series is 1 at every step. It fails a request if refuse returns a status
// code other than zero.
func serverOfOnes(t *testing.T, refuse func(start, end float64) (code int, text string)) *Store {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number := func(name string) float64 {
			value, _ := strconv.ParseFloat(r.FormValue(name), 64)
			return value
		}
		if code, text := refuse(number("start"), number("end")); code != 0 {
			w.Header().Set("Retry-After", "0")
			http.Error(w, text, code)
			return
		}
		var points []string
		for at := number("start"); at <= number("end"); at += number("step") {
			points = append(points, fmt.Sprintf(`[%.0f, "1"]`, at))
		}
		const format = `{"data": {"resultType": "matrix", "result": [{"metric": {}, "values": [%s]}]}}`
		_, _ = fmt.Fprintf(w, format, strings.Join(points, ","))
	}))
	t.Cleanup(store.Close)
	address, _ := url.Parse(store.URL)
	return Open(Server{Address: address, Timeout: time.Hour})
}

func TestARangeIsSplitUntilTheStoreTakesIt(t *testing.T) {
	const day, tooLong = 86400, "the query time range exceeds the limit"
	end := float64(now.Unix())
	for name, c := range map[string]struct {
		code               int
		longest, retention float64
		text, want         string
		maxRequests        int64
	}{
		"too long":      {400, day / 2, 9 * day, tooLong, "7.0 days [] <nil>", 30},
		"too old":       {503, 9 * day, 3 * day, "outside the retention", "2.8 days [only the last 2.8 days", 7},
		"never enough":  {422, 0, 0, tooLong, "0.0 days [] it answered 422", 8},
		"another fault": {400, 0, 0, "parse error", "0.0 days [] it answered 400 Bad Request: parse error", 1},
		"shedding load": {429, 0, 0, "too many outstanding requests", "0.0 days [] it answered 429", 3},
	} {
		var requests atomic.Int64
		server := serverOfOnes(t, func(from, to float64) (int, string) {
			requests.Add(1)
			if to-from > c.longest || end-from > c.retention {
				return c.code, c.text
			}
			return 0, ""
		})
		one := func(model.Metric) float64 { return 1 }
		gauges, warnings, err := server.readGauges(t.Context(), "1", rangeEndingAt(now, 7*24*time.Hour, 1), one)
		var days float64
		if len(gauges) == 1 && len(gauges[0].values) == 1 {
			days = (end - gauges[0].values[0].From()) / day
		}
		got := fmt.Sprintf("%.1f days %v %v", days, warnings, err)
		if !strings.HasPrefix(got, c.want) || requests.Load() > c.maxRequests {
			t.Errorf("%s: got %s in %d requests", name, got, requests.Load())
		}
	}
}

func TestAStoreOfAnotherClusterIsDetected(t *testing.T) {
	here := []*snapshot.Pod{{Key: snapshot.Key{Name: "here"}, Phase: snapshot.Running, StartedAt: now.Add(-time.Hour)}}
	lastRead := func(pod string, ago float64) snapshot.Run {
		return snapshot.Run{Pod: pod, Readings: []snapshot.Reading{{float64(now.Unix()) - ago, 1}}}
	}
	for _, c := range []struct {
		runs []snapshot.Run
		want bool
	}{
		{[]snapshot.Run{lastRead("there", 10)}, true},
		{[]snapshot.Run{lastRead("gone", 7200)}, false},
		{[]snapshot.Run{lastRead("going", 10), lastRead("here", 10)}, false},
	} {
		subject := &snapshot.Subject{Runs: c.runs}
		r := historyReader{Subject: subject, queryRange: rangeEndingAt(now, time.Hour, 1), present: here}
		if r.isOfAnotherCluster() != c.want {
			t.Errorf("%v: want %t", c.runs, c.want)
		}
	}
}

func TestTheStepsAreAlignedAcrossRuns(t *testing.T) {
	first, later := rangeEndingAt(now, 7*24*time.Hour, 3), rangeEndingAt(now.Add(37*time.Second), 7*24*time.Hour, 3)
	if !first.Start.Equal(later.Start) || !first.End.Equal(later.End) {
		t.Errorf("got %v, and then %v", first, later)
	}
}

func TestAStoreThatShedsLoadIsAskedAgain(t *testing.T) {
	var requests atomic.Int64
	server := serverOfOnes(t, func(float64, float64) (int, string) {
		if requests.Add(1) <= int64(interactive.retries) {
			return http.StatusTooManyRequests, "slow down"
		}
		return 0, ""
	})
	gauges, warnings, err := server.readGauges(t.Context(), "1", rangeEndingAt(now, time.Hour, 1), unscaled)
	if len(gauges) != 1 || len(warnings) > 0 || err != nil {
		t.Errorf("got %v, %v and %v", gauges, warnings, err)
	}
}

// hangingTransport is a transport that never responds.
type hangingTransport struct{ requests atomic.Int64 }

func (s *hangingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	s.requests.Add(1)
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAStoreThatHangsIsAskedOnce(t *testing.T) {
	var transport hangingTransport
	address := &url.URL{Scheme: "http", Host: "127.0.0.1"}
	store := Open(Server{Address: address, Transport: &transport, Timeout: time.Millisecond})
	facts := snapshot.New()
	facts.CapturedAt = now
	pod := &snapshot.Pod{Phase: snapshot.Running}
	pod.Containers = []snapshot.Container{{Role: snapshot.App}}
	added := store.AddCounters(t.Context(), now, []*snapshot.Pod{pod})
	for history := range store.Histories(t.Context(), facts, []snapshot.Subject{{}, {}}, now.Add(-time.Hour), now) {
		facts.Gaps = append(facts.Gaps, history.Gaps...)
	}
	if messages := fmt.Sprint(added.Why, facts.Gaps); strings.Count(messages, "no answer came in time") != 3 {
		t.Errorf("got %s", messages)
	}
	if requests := transport.requests.Load(); requests > 1 {
		t.Errorf("it got %d requests", requests)
	}
}
