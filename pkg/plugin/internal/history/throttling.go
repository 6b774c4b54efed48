package history

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// throttlingWindow is that of the usual CPUThrottlingHigh alert.
const throttlingWindow = 5 * time.Minute

// AddThrottling gives each container that has no counters its recent throttling, with one query for any number of pods.
func (s *Server) AddThrottling(ctx context.Context, facts *snapshot.Snapshot, pods []*snapshot.Pod) {
	containers := map[[3]string]*snapshot.Container{}
	namespaces, names := map[string]bool{}, map[string]bool{}
	for _, pod := range pods {
		for _, c := range pod.LongRunning() {
			if c.Cgroup == nil && pod.Phase == snapshot.Running {
				containers[[3]string{pod.Namespace, pod.Name, c.Name}] = c
				namespaces[regexp.QuoteMeta(pod.Namespace)], names[regexp.QuoteMeta(pod.Name)] = true, true
			}
		}
	}
	if len(containers) == 0 {
		return
	}
	matchers := slices.Concat(few("namespace", namespaces), few("pod", names))
	why := "Prometheus has no container_cpu_cfs_periods_total for it"
	if err := s.readThrottling(ctx, facts.CapturedAt, containers, matchers); err != nil {
		why = "Prometheus could not be read: " + failure(err)
	}
	// A gap is shown only where throttling is still unknown.
	facts.Gaps = append(facts.Gaps, snapshot.Gap{
		Topic: snapshot.TopicThrottling,
		What:  "throttling",
		Why:   why,
		Next:  "Check --prometheus, or pass --kubelet=always.",
	})
}

// few narrows a query by a label, unless that would make its URL too long.
func few(label string, values map[string]bool) []string {
	if len(values) > 20 {
		return nil
	}
	return []string{matches(label, slices.Sorted(maps.Keys(values)))}
}

func (s *Server) readThrottling(
	ctx context.Context, now time.Time, containers map[[3]string]*snapshot.Container, matchers []string,
) error {
	growth := func(metric string) string {
		increase := fmt.Sprintf("increase(%s[%s])", s.series(metric, matchers...), model.Duration(throttlingWindow))
		ofEachRun := "max by (cluster, namespace, pod, container, id) (" + increase + ")"
		return "sum by (cluster, namespace, pod, container) (" + ofEachRun + ")"
	}
	query := inParts(growth("container_cpu_cfs_periods_total"), growth("container_cpu_cfs_throttled_periods_total"))
	answer, _, err := promv1.NewAPI(s).Query(ctx, query, now)
	if err != nil {
		return err
	}
	vector, _ := answer.(model.Vector)
	grown := map[*snapshot.Container]snapshot.Counters{}
	var cluster oneCluster
	for _, sample := range vector {
		m, value := sample.Metric, float64(sample.Value)
		c := containers[[3]string{string(m["namespace"]), string(m["pod"]), string(m["container"])}]
		if valid := value >= 0 && value < snapshot.MaxFigure; c == nil || !valid {
			continue
		}
		if err := cluster.check(m); err != nil {
			return err
		}
		counters := grown[c]
		if counters.Time = now; isFirstPart(m) {
			counters.Periods = &value
		} else {
			counters.ThrottledPeriods = &value
		}
		grown[c] = counters
	}
	for c, counters := range grown {
		if counters.Periods != nil && counters.ThrottledPeriods != nil {
			before := snapshot.Counters{Time: now.Add(-throttlingWindow), Periods: new(0.0), ThrottledPeriods: new(0.0)}
			c.Cgroup = &snapshot.Cgroup{Counters: []snapshot.Counters{before, counters}}
		}
	}
	return nil
}
