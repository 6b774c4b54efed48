package diagnose_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// scene is Deployment shop/api, which each test bends one way. As built it is healthy: four day-old pods
// that use 200m of a 400m request and a 1000m limit, on a quiet 4-CPU node, under an HPA for 2 to 10 at 50%.
type scene struct {
	*snapshot.Snapshot
	node     *snapshot.Node
	workload *snapshot.Workload
	hpa      *snapshot.HPA
}

func newScene() *scene {
	s := &scene{Snapshot: snapshot.New()}
	s.CapturedAt, s.ServerVersion = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), "v1.34.3"
	s.Complete = []snapshot.List{{Of: snapshot.ListedPods}, {Of: snapshot.ListedPodMetrics}}
	target := snapshot.Ref{Group: "apps", Kind: "Deployment", Name: "api"}
	s.node = &snapshot.Node{Name: "worker", Capacity: new(int64(4000)), Allocatable: new(int64(3900)), Usage: []snapshot.NodeSample{{Time: s.CapturedAt, Nanocores: 1e9}}}
	s.workload = &snapshot.Workload{Namespace: "shop", Ref: target, Selector: "app=api"}
	s.hpa = &snapshot.HPA{
		Key: snapshot.Key{Namespace: "shop", Name: "api"}, Target: target, Min: 2, Max: 10,
		Metrics: []snapshot.Metric{{Type: snapshot.ResourceMetric, Name: snapshot.CPU, Target: snapshot.MetricValue{Utilization: new(int64(50))}}},
	}
	s.Nodes, s.Workloads, s.HPAs = []*snapshot.Node{s.node}, []*snapshot.Workload{s.workload}, []*snapshot.HPA{s.hpa}
	dayAgo := s.CapturedAt.Add(-24 * time.Hour)
	for i := range 4 {
		s.Pods = append(s.Pods, &snapshot.Pod{
			Key:    snapshot.Key{Namespace: "shop", Name: fmt.Sprint("api-7f-", i)},
			Labels: snapshot.Labels{"app": "api", "pod-template-hash": "7f"}, Owner: &snapshot.Ref{Group: "apps", Kind: "ReplicaSet", Name: "api-7f"},
			Node: "worker", Phase: snapshot.Running, StartedAt: dayAgo, Ready: &snapshot.Condition{Status: "True", Changed: dayAgo},
			Usage: []snapshot.Sample{{Time: s.CapturedAt, Window: 15}},
		})
	}
	s.addContainer("app", 200, snapshot.Resources{Request: new(int64(400)), Limit: new(int64(1000))})
	s.setReplicas(4)
	return s
}

func (s *scene) addContainer(name string, usage int64, resources snapshot.Resources) {
	for _, pod := range s.Pods {
		pod.Containers = append(pod.Containers, snapshot.Container{Name: name, Role: snapshot.App, Resources: resources, StartedAt: pod.StartedAt})
		pod.Usage[0].Containers = append(pod.Usage[0].Containers, snapshot.ContainerUsage{Name: name, Nanocores: new(usage * 1e6)})
	}
}

func (s *scene) setReplicas(replicas int32) {
	s.workload.Replicas, s.workload.StatusReplicas = &replicas, &replicas
}

// use sets the app container's millicores, pod by pod; the last figure repeats.
func (s *scene) use(millicores ...int64) *scene {
	for i, pod := range s.Pods {
		*pod.Usage[0].Containers[0].Nanocores = millicores[min(i, len(millicores)-1)] * 1e6
	}
	return s
}

func (s *scene) eachApp(edit func(*snapshot.Container)) {
	for _, pod := range s.Pods {
		edit(&pod.Containers[0])
	}
}

func (s *scene) throttle(throttled, periods float64) {
	s.eachApp(func(c *snapshot.Container) {
		c.Cgroup = &snapshot.Cgroup{
			StartedAt: c.StartedAt, QuotaMicros: new(int64(100_000)), PeriodMicros: new(int64(100_000)),
			Counters: []snapshot.Counters{{Time: s.CapturedAt, Periods: &periods, ThrottledPeriods: &throttled}},
		}
	})
}

// neverReady leaves the last pods failing their probe since they started.
func (s *scene) neverReady(pods int) {
	for _, pod := range s.Pods[len(s.Pods)-pods:] {
		pod.Ready.Status = "False"
	}
}

// reports gives the HPA a status.
func (s *scene) reports(utilization int64, desired int32) {
	s.hpa.Metrics[0].Reported.Utilization = &utilization
	s.hpa.Status = &snapshot.HPAStatus{Current: s.workload.Replicas, Desired: &desired, ScalingActive: &snapshot.Condition{Status: "True"}}
}

func (s *scene) report(t *testing.T) *report.Report {
	t.Helper()
	r, err := diagnose.Pods(snapshot.NewIndex(s.Snapshot), s.Pods, diagnose.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range r.Findings {
		if len(f.Evidence) == 0 || f.Severity != report.Info && len(f.Advice) == 0 {
			t.Errorf("%s lacks evidence or advice", f.ID)
		}
	}
	return r
}
