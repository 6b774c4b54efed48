package prometheus

import (
	"cmp"
	"context"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// containerKey identifies a container of a pod, or the pod itself if container is empty.
type containerKey struct{ pod, container string }

func containerOf(metric model.Metric) containerKey {
	return containerKey{string(metric["pod"]), string(metric["container"])}
}

// counterKey identifies one usage counter. The cgroup id distinguishes the runs of a container, and is empty if the
// store drops that label.
type counterKey struct {
	containerKey
	id model.LabelValue
}

// readRuns reads the usage of each container run. It queries the raw counters and their timestamps, because rate()
// would smear a 45s spike over its window, and would keep reporting a pod after it has ended. The max() merges the
// series from Prometheus replicas and from duplicate scrapes.
func (r *historyReader) readRuns(ctx context.Context) (warnings []string, err error) {
	const maxPerRun = "max by (cluster, pod, container, id) "
	counter := r.pods.ofContainers(usageMetric)
	query := joinParts(
		part{"used", maxPerRun + "(sum without (cpu) (" + counter + "))"},
		part{"time", maxPerRun + "(timestamp(" + counter + "))"},
	)
	chunks := map[counterKey][][]snapshot.Reading{}
	warnings, err = r.queryInChunks(ctx, query, r.queryRange, func(matrix model.Matrix) {
		for key, readings := range readingsIn(matrix) {
			chunks[key] = append(chunks[key], readings)
		}
	})
	counters := map[counterKey][]snapshot.Reading{}
	r.DroppedReadings = 0
	for key, newestFirst := range chunks {
		slices.Reverse(newestFirst)
		readings := dedupeReadings(slices.Concat(newestFirst...))
		if len(readings) > 0 {
			// Invalid readings must be dropped before the counter is split into runs. Otherwise the drop after a
			// reading that is too high would look like a restart.
			counters[key] = r.judge.DropOutliers(snapshot.Key{Namespace: r.Namespace, Name: key.pod}, readings)
			r.DroppedReadings += len(readings) - len(counters[key])
		}
		delete(chunks, key)
	}
	r.Rebased = r.rebases || looksRebased(counters, r.present)
	if r.Rebased {
		bridgeCounterDrops(counters)
	}
	r.Runs = runsOf(counters)
	return warnings, err
}

// readingsIn pairs the counter's value at each step with the timestamp of the sample that the value came from.
func readingsIn(matrix model.Matrix) map[counterKey][]snapshot.Reading {
	usage, timestamps := map[counterKey][]model.SamplePair{}, map[counterKey][]model.SamplePair{}
	for _, series := range matrix {
		key := counterKey{containerOf(series.Metric), series.Metric["id"]}
		if partOf(series.Metric) == "used" {
			usage[key] = series.Values
		} else {
			timestamps[key] = series.Values
		}
	}
	all := map[counterKey][]snapshot.Reading{}
	for key, values := range usage {
		readings := make([]snapshot.Reading, 0, len(values))
		sampled := timestamps[key]
		for _, v := range values {
			for len(sampled) > 0 && sampled[0].Timestamp < v.Timestamp {
				sampled = sampled[1:]
			}
			if len(sampled) == 0 || sampled[0].Timestamp != v.Timestamp {
				continue
			}
			at, seconds := float64(sampled[0].Value), float64(v.Value)
			if isValidTime(at) && isValidValue(seconds) {
				readings = append(readings, snapshot.Reading{at, seconds})
			}
		}
		all[key] = readings
	}
	return all
}

// dedupeReadings keeps only the readings whose time is later than the previous one's. A range query returns the same
// sample at several steps if the step is shorter than the scrape interval.
func dedupeReadings(readings []snapshot.Reading) []snapshot.Reading {
	kept := readings[:0]
	for _, r := range readings {
		if len(kept) == 0 || r.At() > kept[len(kept)-1].At() {
			kept = append(kept, r)
		}
	}
	return kept
}

// runsOf splits the counters into container runs. A new run starts wherever a counter decreases, which is the only sign
// of a restart if the store has no cgroup ids.
func runsOf(counters map[counterKey][]snapshot.Reading) (runs []snapshot.Run) {
	dropDuplicateSeries(counters)
	for key, readings := range counters {
		from := 0
		for i := 1; i <= len(readings); i++ {
			if i == len(readings) || readings[i].Seconds() < readings[i-1].Seconds() {
				runs = append(runs, snapshot.Run{Pod: key.pod, Container: key.container, Readings: readings[from:i]})
				from = i
			}
		}
	}
	slices.SortFunc(runs, func(a, b snapshot.Run) int {
		return cmp.Or(
			cmp.Compare(a.Pod, b.Pod),
			cmp.Compare(a.Container, b.Container),
			slices.Compare(a.Readings[0][:], b.Readings[0][:]),
		)
	})
	return runs
}

// duplicateMargin is how many seconds apart two scrape jobs may first see a container, or last see it.
const duplicateMargin = 90

// dropDuplicateSeries removes the readings of a series without a cgroup id, such as one from /metrics/resource, for the
// time that a series with an id covers. It keeps earlier and later readings, because the store may have started or
// stopped dropping the id label.
func dropDuplicateSeries(counters map[counterKey][]snapshot.Reading) {
	for key, readings := range counters {
		withoutID := counterKey{containerKey: key.containerKey}
		if key.id == "" || len(counters[withoutID]) == 0 {
			continue
		}
		from, to := readings[0].At()-duplicateMargin, readings[len(readings)-1].At()+duplicateMargin
		counters[withoutID] = slices.DeleteFunc(counters[withoutID], func(r snapshot.Reading) bool {
			return from <= r.At() && r.At() <= to
		})
	}
}
