package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	finestStep = 15 * time.Second
	// maxSteps is below Prometheus's limit of 11,000 points for a series.
	maxSteps = 10_000
	// maxPoints bounds the answer for a workload with many containers.
	maxPoints = 1_000_000
	// maxSubjects is how many timelines one view can hold.
	maxSubjects = 5

	usageMetric = "container_cpu_usage_seconds_total"
	pastUse     = "past use"
)

// AddUsage reads the counters of the subjects, from since ago until the snapshot's time.
func (s *Server) AddUsage(
	ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject, since time.Duration,
) {
	gap := func(what, why, next string) {
		facts.Gaps = append(facts.Gaps, snapshot.Gap{Topic: snapshot.TopicHistory, What: what, Why: why, Next: next})
	}
	if len(subjects) > maxSubjects {
		why := fmt.Sprintf("a timeline is drawn for up to %d workloads, and there are %d", maxSubjects, len(subjects))
		gap(pastUse, why, "Name one, like deploy/api.")
		return
	}
	h := &snapshot.History{From: facts.CapturedAt.Add(-since), To: facts.CapturedAt}
	containers := 1
	for _, pod := range facts.Pods {
		containers += len(pod.LongRunning())
	}
	steps := max(1, min(maxSteps, maxPoints/containers))
	step := max(finestStep, (since/time.Duration(steps)).Truncate(time.Second)+time.Second)
	h.Step = snapshot.Seconds(step.Seconds())
	span := promv1.Range{Start: h.To.Add(-since.Truncate(step)), End: h.To, Step: step}
	for _, subject := range subjects {
		what := pastUse + " of " + subject.TypeName()
		warnings, err := s.readRuns(ctx, &subject, podPatterns(&subject, facts.Pods), span)
		switch {
		case err != nil:
			why := "Prometheus could not be read: " + failure(err)
			gap(what, why, "Check --prometheus and its credentials; --request-timeout allows more time.")
		case len(subject.Runs) == 0:
			why := "Prometheus has no " + usageMetric + " for its pods"
			gap(what, why, "Check that it scrapes the kubelets' /metrics/cadvisor, and any --prometheus-match.")
		default:
			if len(warnings) > 0 {
				why := "the answer is partial: " + failure(errors.New(warnings[0]))
				gap("part of the "+what, why, "The timeline may lack pods, stretches or starts.")
			}
			h.Subjects = append(h.Subjects, subject)
		}
	}
	if len(h.Subjects) > 0 {
		facts.History = h
	}
}

// Kubernetes draws generated names from these letters, and cuts what comes before them at 58.
const (
	generated     = "[bcdfghjklmnpqrstvwxz2456789]"
	longestPrefix = 58
)

// podPatterns match the names that the subject gives its pods, because those of the past are known by nothing else.
func podPatterns(subject *snapshot.Subject, present []*snapshot.Pod) []string {
	name := regexp.QuoteMeta(subject.Name)
	var pattern string
	switch subject.Kind {
	case snapshot.PodKind.Kind:
		return []string{name}
	case "StatefulSet":
		return []string{name + `-\d+`}
	case "CronJob":
		pattern = name + `-\d+-` + generated + "{5}"
	case "DaemonSet", "ReplicaSet", "ReplicationController", "Job":
		pattern = name + `(-\d+)?-` + generated + "{5}"
	default:
		pattern = name + "-" + generated + "{6,10}-" + generated + "{5}"
	}
	patterns := []string{pattern}
	if len(subject.Name)+len("-1234567890-") > longestPrefix {
		prefix := (subject.Name + "-")[:min(len(subject.Name)+1, longestPrefix)]
		rest := longestPrefix + 5 - len(prefix)
		patterns = append(patterns, fmt.Sprintf("%s[a-z0-9-]{%d}", regexp.QuoteMeta(prefix), rest))
	}
	known := regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
	for _, pod := range present {
		if subject.Includes(pod) && !known.MatchString(pod.Name) {
			patterns = append(patterns, regexp.QuoteMeta(pod.Name))
		}
	}
	return patterns
}

type runKey struct{ pod, container, id model.LabelValue }

func keyOf(metric model.Metric) runKey {
	return runKey{metric["pod"], metric["container"], metric["id"]}
}

// readRuns asks for the raw counters with their own timestamps. rate() would smear a 45s spike over its
// window, and go on reporting a pod after its end. max() makes one series of duplicate scrapes.
func (s *Server) readRuns(
	ctx context.Context, subject *snapshot.Subject, patterns []string, span promv1.Range,
) (promv1.Warnings, error) {
	const each = "max by (cluster, pod, container, id) "
	pods := []string{equals("namespace", subject.Namespace), matches("pod", patterns)}
	counter := s.series(usageMetric, pods...)
	api := promv1.NewAPI(s)
	query := inParts(each+"(sum without (cpu) ("+counter+"))", each+"(timestamp("+counter+"))")
	answer, warnings, err := api.QueryRange(ctx, query, span)
	if err != nil {
		return nil, err
	}
	matrix, _ := answer.(model.Matrix)
	counters, times := map[runKey][]model.SamplePair{}, map[runKey][]model.SamplePair{}
	var cluster oneCluster
	for _, series := range matrix {
		if err := cluster.check(series.Metric); err != nil {
			return nil, err
		}
		if isFirstPart(series.Metric) {
			counters[keyOf(series.Metric)] = series.Values
		} else {
			times[keyOf(series.Metric)] = series.Values
		}
	}

	// Many installations drop this metric; a start is then told from where a series begins.
	lookBack := model.Duration(span.End.Sub(span.Start) + span.Step)
	startTime := s.series("container_start_time_seconds", pods...)
	answer, _, err = api.Query(ctx, fmt.Sprintf("%s(max_over_time(%s[%s]))", each, startTime, lookBack), span.End)
	if err != nil {
		warnings = append(warnings, "the containers' start times could not be read: "+failure(err))
	}
	vector, _ := answer.(model.Vector)
	starts := map[runKey]time.Time{}
	for _, sample := range vector {
		if sample.Value > 0 && sample.Value < math.MaxUint32 {
			starts[keyOf(sample.Metric)] = time.Unix(int64(sample.Value), 0).UTC()
		}
	}
	for key, values := range counters {
		if readings := pair(values, times[key]); len(readings) > 0 {
			subject.Runs = append(subject.Runs, snapshot.Run{
				Pod:       string(key.pod),
				Container: string(key.container),
				StartedAt: starts[key],
				Readings:  readings,
			})
		}
	}
	slices.SortFunc(subject.Runs, func(a, b snapshot.Run) int {
		return cmp.Or(
			cmp.Compare(a.Pod, b.Pod),
			cmp.Compare(a.Container, b.Container),
			cmp.Compare(a.Readings[0].At(), b.Readings[0].At()),
		)
	})
	return warnings, nil
}

// cacheLife is how long cAdvisor may serve one reading. A scraper that ignores its timestamps records it as new.
const cacheLife = 35

// pair joins each step's counter with the time of its sample, and keeps each sample once.
func pair(values, times []model.SamplePair) (readings []snapshot.Reading) {
	sampled := map[model.Time]float64{}
	for _, t := range times {
		sampled[t.Timestamp] = float64(t.Value)
	}
	for _, v := range values {
		r := snapshot.Reading{sampled[v.Timestamp], float64(v.Value)}
		validTime := r.At() > 0 && r.At() < math.MaxUint32
		validUse := r.Seconds() >= 0 && r.Seconds() < snapshot.MaxFigure
		if !validTime || !validUse {
			continue
		}
		if len(readings) > 0 {
			last := readings[len(readings)-1]
			if r.At() <= last.At() || r.Seconds() == last.Seconds() && r.At()-last.At() < cacheLife {
				continue
			}
		}
		readings = append(readings, r)
	}
	return readings
}
