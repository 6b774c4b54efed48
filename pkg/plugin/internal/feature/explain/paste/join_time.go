package paste

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// dropEarlierPods leaves out those that a later table of their workload no longer has.
func (j *joiner) dropEarlierPods() {
	gone := map[*found.Pod]bool{}
	for w, pods := range j.podsOf {
		last := 0
		for _, pod := range pods {
			if last = max(last, pod.LastList); pod.FirstList > 0 {
				j.firstList[w] = min(cmp.Or(j.firstList[w], pod.FirstList), pod.FirstList)
			}
		}
		j.podsOf[w] = slices.DeleteFunc(pods, func(pod *found.Pod) bool {
			if gone[pod] = pod.LastList > 0 && pod.LastList < last; gone[pod] {
				j.Assume("A pod that a later table of its workload lacks has gone.")
			}
			return gone[pod]
		})
	}
	j.Pods.All = slices.DeleteFunc(j.Pods.All, func(pod *found.Pod) bool { return gone[pod] })
}

// keepHistory notes what several readings of one object show. It needs their final names.
func (j *joiner) keepHistory() {
	t := &j.Pasted
	t.Appeared, t.Shown, t.Readings = map[snapshot.Key]bool{}, map[snapshot.Key]bool{},
		map[snapshot.Key][]found.HPARow{}
	for w, pods := range j.podsOf {
		for _, pod := range pods {
			t.Appeared[pod.Key] = pod.FirstList > j.firstList[w]
		}
	}
	for _, h := range j.hpas.All {
		t.Shown[h.Key] = slices.ContainsFunc(h.blocks, func(b *found.HPA) bool {
			return showsReadings(b) || b.Standing == found.Quoted
		})
		t.Readings[h.Key] = j.rowsOf(h)
	}
}

// rowsOf needs its last reading to be a row, which gives the others their times.
func (j *joiner) rowsOf(h *joinedHPA) (rows []found.HPARow) {
	var last, next *found.HPA
	for _, b := range slices.Backward(h.blocks) {
		ratio := ratioOf(b)
		if b.Table == 0 || b.Status.Current == nil || ratio < 0 {
			if last == nil && showsReadings(b) {
				return nil
			}
			continue
		}
		if last == nil {
			last = b
		} else if b.Age > next.Age {
			break // it has been made anew since
		}
		ago := last.Age - b.Age
		row := found.HPARow{Ago: ago, Until: ago, Replicas: *b.Status.Current, Ratio: ratio}
		if next != nil && next.Table == b.Table { // a watch prints each change
			row.Until = last.Age - next.Age
		}
		rows, next = append(rows, row), b
	}
	if len(rows) < 2 {
		return nil
	} else if rows[len(rows)-1].Ago == 0 {
		j.Assume("The rows of one HPA are minutes apart at most. Their AGE is too coarse to tell.")
	}
	slices.Reverse(rows)
	return rows
}

// ratioOf is the highest of a block's readings against its target, or negative if it has none.
func ratioOf(b *found.HPA) float64 {
	highest := -1.0
	for i, m := range b.Metrics {
		if reading, has := autoscale.ReportedReading(&b.Metrics[i]); has && !m.TargetUnknown && *targetOf(m) > 0 {
			highest = max(highest, float64(reading)/float64(*targetOf(m)))
		}
	}
	return highest
}
