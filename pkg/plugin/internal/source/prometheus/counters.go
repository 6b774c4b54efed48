package prometheus

import (
	"cmp"
	"context"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// containerKey names a container of a pod or, with no container, the pod.
type containerKey struct{ pod, container string }

func containerOf(metric model.Metric) containerKey {
	return containerKey{string(metric["pod"]), string(metric["container"])}
}

// counterKey tells the runs of a container apart, where the store keeps their cgroups' ids.
type counterKey struct {
	containerKey
	id model.LabelValue
}

// readRuns asks for the raw counters with their timestamps. rate() would smear a 45s spike over its window, and go
// on reporting a pod after its end. max() makes one series of replicas and of duplicate scrapes.
func (p *past) readRuns(ctx context.Context) (warnings []string, err error) {
	const each = "max by (cluster, pod, container, id) "
	counter := p.pods.ofContainers(usageMetric)
	query := joined(
		part{"used", each + "(sum without (cpu) (" + counter + "))"},
		part{"time", each + "(timestamp(" + counter + "))"},
	)
	pieces := map[counterKey][][]snapshot.Reading{}
	warnings, err = p.eachPiece(ctx, query, p.span, func(matrix model.Matrix) {
		for key, readings := range readingsIn(matrix) {
			pieces[key] = append(pieces[key], readings)
		}
	})
	counters := map[counterKey][]snapshot.Reading{}
	p.Strays = 0
	for key, newestFirst := range pieces {
		slices.Reverse(newestFirst)
		if readings := advancing(slices.Concat(newestFirst...)); len(readings) > 0 {
			// Before the runs are told apart, or the fall after a stray reading would pass for a restart.
			counters[key] = p.judge.OnCourse(snapshot.Key{Namespace: p.Namespace, Name: key.pod}, readings)
			p.Strays += len(readings) - len(counters[key])
		}
		delete(pieces, key)
	}
	if p.Rebased = p.rebases || looksRebased(counters, p.present); p.Rebased {
		carryOverFalls(counters)
	}
	p.Runs = runsOf(counters)
	return warnings, err
}

// readingsIn joins each step's counter with the time of its sample.
func readingsIn(matrix model.Matrix) map[counterKey][]snapshot.Reading {
	used, times := map[counterKey][]model.SamplePair{}, map[counterKey][]model.SamplePair{}
	for _, series := range matrix {
		if key := (counterKey{containerOf(series.Metric), series.Metric["id"]}); partOf(series.Metric) == "used" {
			used[key] = series.Values
		} else {
			times[key] = series.Values
		}
	}
	all := map[counterKey][]snapshot.Reading{}
	for key, values := range used {
		readings, sampled := make([]snapshot.Reading, 0, len(values)), times[key]
		for _, v := range values {
			for len(sampled) > 0 && sampled[0].Timestamp < v.Timestamp {
				sampled = sampled[1:]
			}
			if len(sampled) == 0 || sampled[0].Timestamp != v.Timestamp {
				continue
			}
			if at, used := float64(sampled[0].Value), float64(v.Value); isTime(at) && isFigure(used) {
				readings = append(readings, snapshot.Reading{at, used})
			}
		}
		all[key] = readings
	}
	return all
}

// advancing keeps each sample once, although several steps see it.
func advancing(readings []snapshot.Reading) []snapshot.Reading {
	kept := readings[:0]
	for _, r := range readings {
		if len(kept) == 0 || r.At() > kept[len(kept)-1].At() {
			kept = append(kept, r)
		}
	}
	return kept
}

// runsOf parts a counter where it falls, which is all that shows of a restart without ids.
func runsOf(counters map[counterKey][]snapshot.Reading) (runs []snapshot.Run) {
	dropCopies(counters)
	for key, readings := range counters {
		for from, i := 0, 1; i <= len(readings); i++ {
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

// dropCopies leaves out a series without an id, such as that of /metrics/resource, for the time that one with an id
// covers. It keeps what comes before or after, when a store has begun or ceased to drop the label.
func dropCopies(counters map[counterKey][]snapshot.Reading) {
	for key, readings := range counters {
		plain := counterKey{containerKey: key.containerKey}
		if key.id == "" || len(counters[plain]) == 0 {
			continue
		}
		from, to := readings[0].At()-copyMargin, readings[len(readings)-1].At()+copyMargin
		counters[plain] = slices.DeleteFunc(counters[plain], func(r snapshot.Reading) bool {
			return from <= r.At() && r.At() <= to
		})
	}
}

// copyMargin is the seconds by which two scrapes of one container may differ in when they first and last see it.
const copyMargin = 90
