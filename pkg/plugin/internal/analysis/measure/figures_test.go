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

func TestAgreementWithTheStatus(t *testing.T) {
	for reported, want := range map[int64]report.Agreement{50: report.Exact, 45: report.Lagging, 44: report.Differs} {
		s := fixture.New().WithHPAStatus(reported, 4)
		if got := measure.New(s.Index(), 0).HPA(s.HPA).CompareWithStatus().Agreement(); got != want {
			t.Errorf("50%% against a status of %d%%: got %s, want %s", reported, got, want)
		}
	}
}

func TestAPodHasALimitOnlyIfEveryContainerHas(t *testing.T) {
	s := fixture.New().AddContainer("logs", 50, snapshot.Resources{Request: new(int64(100))})
	pod := measure.New(s.Index(), 0).Pods(s.Pods, "", nil)[0].View
	of := pod.PercentOf
	got := fmt.Sprint(pod.Limit, of.Limit, *of.Request, *of.HPATarget, *of.Core, *of.NodeCapacity)
	if want := "<nil> <nil> 50 100 25 6.25"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAWatchKeepsABoundedHistory(t *testing.T) {
	var last *fixture.Cluster
	for i := range 500 {
		s := fixture.New()
		s.CapturedAt = s.CapturedAt.Add(time.Duration(i) * 15 * time.Second)
		s.Pods[0].Usage[0].Time = s.CapturedAt
		s.Pods[1].UID = fmt.Sprint(i)
		s.Throttle(float64(i), float64(10*i)).Scale(int32(4 + i%2))
		s.Watch = &snapshot.Watch{}
		if last != nil {
			s.ContinueWatch(last.Snapshot)
		}
		last = s
	}
	pod := last.Pods[0]
	trends := measure.New(last.Index(), 0).PodTrends(last.Pods)
	readings := pod.Containers[0].Cgroup.Counters
	got := fmt.Sprint(len(pod.Usage), len(readings), len(last.Watch.Gone), len(last.Watch.Scales), len(trends))
	if want := "60 4 20 20 25"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
