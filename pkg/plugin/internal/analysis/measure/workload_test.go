package measure_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func workloadOf(s *fixture.Cluster) report.Workload {
	cluster := measure.New(s.Index(), 0)
	return cluster.Workloads(snapshot.GroupPods(nil, s.Pods).Groups, cluster.Pods(s.Pods, "", nil))[0].View
}

// ratiosOf formats the ratio for each size of a denominator as "size: pods age mean/busiest".
func ratiosOf(w report.Workload, of report.Denominator) (ratios []string) {
	for _, s := range w.Against {
		if s.Of == of {
			ratios = append(ratios, fmt.Sprintf("%g: %d%s %g/%g",
				*s.Millicores, s.Pods, s.Age, *s.MeanPercent, *s.BusiestPercent))
		}
	}
	return ratios
}

func TestAWorkloadIsItsMeanAndItsBusiestPod(t *testing.T) {
	s := fixture.New().Usage(100, 300, 200, 900)
	s.Pods[3].Deleting = true
	w := workloadOf(s)
	if w.Replicas != 3 || *w.Usage != 200 || *w.Request != 400 ||
		*w.PercentOf.Request != 50 || *w.PercentOf.HPATarget != 100 {
		t.Errorf("got %+v", w)
	}
	if b := w.Busiest; b.Name != "api-7f-1" || *b.Usage != 300 || *b.PercentOf.NodeCapacity != 7.5 {
		t.Errorf("the busiest is %+v", b)
	}
}

func TestAPodWithoutASampleDoesNotLowerTheMean(t *testing.T) {
	s := fixture.New()
	s.Pods[0].Usage = nil
	if w := workloadOf(s); w.Replicas != 4 || w.SampledReplicas != 3 || *w.Usage != 200 || *w.PercentOf.Limit != 20 {
		t.Errorf("got %+v", w)
	}
}

func TestRevisionsOfDifferentSizesAreNeverAveraged(t *testing.T) {
	s := fixture.New().Usage(400, 100, 200, 300)
	pod := s.Restart(time.Hour)
	pod.Labels = snapshot.Labels{"app": "api", "pod-template-hash": "9c"}
	pod.Owner = &snapshot.Ref{Group: "apps", Kind: "ReplicaSet", Name: "api-9c"}
	pod.Containers[0].Request = new(int64(800))
	w := workloadOf(s)
	if w.Request != nil || w.PercentOf.Request != nil || w.HPATarget != nil || *w.Limit != 1000 {
		t.Errorf("got %+v", w.Figures)
	}
	if got := ratiosOf(w, report.OfRequest); !slices.Equal(got, []string{"400: 3old 50/75", "800: 1new 50/50"}) {
		t.Errorf("got %q", got)
	}
	if r := w.Revisions; len(r) != 2 || r[0].Hash != "9c" || *r[0].Usage != 400 || *r[1].Usage != 200 {
		t.Errorf("got %+v", r)
	}

	// After a rollback the ReplicaSet with the older pods is the new one.
	s.Revisions = []snapshot.Revision{
		{Key: snapshot.Key{Namespace: "shop", Name: "api-9c"}, Number: 2},
		{Key: snapshot.Key{Namespace: "shop", Name: "api-7f"}, Number: 3},
	}
	if r := workloadOf(s).Revisions; r[0].Hash != "7f" || r[0].Age != report.NewRevision {
		t.Errorf("got %+v", r)
	}
}

func TestNodesOfDifferentSizesAreNeverAveraged(t *testing.T) {
	s := fixture.New()
	s.Nodes = append(s.Nodes, &snapshot.Node{Name: "large", Capacity: new(int64(16_000))})
	s.Pods[0].Node = "large"
	w := workloadOf(s)
	want := []string{"4000: 3 5/5", "16000: 1 1.25/1.25"}
	if got := ratiosOf(w, report.OfNodeCapacity); !slices.Equal(got, want) || w.PercentOf.NodeCapacity != nil {
		t.Errorf("got %q and %+v", got, w.PercentOf)
	}
}
