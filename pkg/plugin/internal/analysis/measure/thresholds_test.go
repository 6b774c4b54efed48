package measure_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestAHighReadingMayLagByATenthOfTheStatus(t *testing.T) {
	// The request is 400m, so these usages read 220% and 221%.
	for usage, want := range map[int64]report.Agreement{880: report.Lagging, 884: report.Differs} {
		s := fixture.New().Usage(usage).WithHPAStatus(200, 8)
		if got := measure.New(s.Index(), 0).HPA(s.HPA).CompareWithStatus().Agreement(); got != want {
			t.Errorf("%dm against a status of 200%%: got %s, want %s", usage, got, want)
		}
	}
}

func TestAPodIsTooNewForASampleForTwoMinutes(t *testing.T) {
	for age, want := range map[time.Duration]bool{119 * time.Second: true, 120 * time.Second: false} {
		s := fixture.New()
		if got := measure.TooNewForSample(s.Restart(age), s.CapturedAt); got != want {
			t.Errorf("at %v: got %t", age, got)
		}
	}
}

func TestOnlyTenOverlappingHPAsAreExamined(t *testing.T) {
	for others, want := range map[int]bool{10: false, 11: true} {
		s := fixture.New()
		for i := range others {
			other := *s.HPA
			other.Name = fmt.Sprint("other-", i)
			s.HPAs = append(s.HPAs, &other)
		}
		h := measure.New(s.Index(), 0).HPA(s.HPA)
		if h.TooManyOverlap != want || len(h.Overlapping) != 10 || h.OverlapCount != others {
			t.Errorf("%d others: got %t, %d of %d", others, h.TooManyOverlap, len(h.Overlapping), h.OverlapCount)
		}
	}
}

func TestAnUnreadyPodOfANewRevision(t *testing.T) {
	for _, c := range []struct {
		age     time.Duration
		unready int
		stuck   bool
	}{
		{120 * time.Second, 0, false},
		{121 * time.Second, 1, false},
		{600 * time.Second, 1, false},
		{601 * time.Second, 1, true},
	} {
		s := fixture.New()
		pod := s.Restart(c.age)
		pod.Labels = snapshot.Labels{"app": "api", "pod-template-hash": "9c"}
		pod.Owner = &snapshot.Ref{Group: "apps", Kind: "ReplicaSet", Name: "api-9c"}
		pod.Ready = &snapshot.Condition{Status: "False", Changed: pod.StartedAt}
		cluster := measure.New(s.Index(), 0)
		got := cluster.Workloads(snapshot.GroupPods(nil, s.Pods).Groups, cluster.Pods(s.Pods, "", nil))[0].Recent
		if got.Unready != c.unready || got.Stuck != c.stuck {
			t.Errorf("at %v: got %d unready, stuck %t", c.age, got.Unready, got.Stuck)
		}
	}
}

func TestWhenASecondReadingIsWanted(t *testing.T) {
	const age = 10_000 * time.Second
	for name, c := range map[string]struct {
		cluster *fixture.Cluster
		want    bool
	}{
		"throttled for 120s":    {readOnce(fixture.New(), 120*time.Second, totals(120, 1200, 6, 6)), false},
		"throttled for 121s":    {readOnce(fixture.New(), 121*time.Second, totals(120, 1200, 6, 6)), true},
		"waited 4.9% of a life": {readOnce(fixture.New(), age, totals(0, 9e4, 0, 490)), false},
		"waited 5% of a life":   {readOnce(fixture.New(), age, totals(0, 9e4, 0, 500)), true},
	} {
		wanted := measure.New(c.cluster.Index(), 0).FurtherReads(c.cluster.Pods, true)
		if got := len(wanted.SecondReading) > 0; got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
