package paste

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// dropDeletedPods drops the pods that are missing from a later table of their workload's pods.
func (j *joiner) dropDeletedPods() {
	gone := map[*found.Pod]bool{}
	for w, pods := range j.podsOf {
		last := 0
		for _, pod := range pods {
			last = max(last, pod.LastTable)
			if pod.FirstTable > 0 {
				j.firstTable[w] = min(cmp.Or(j.firstTable[w], pod.FirstTable), pod.FirstTable)
			}
		}
		j.podsOf[w] = slices.DeleteFunc(pods, func(pod *found.Pod) bool {
			gone[pod] = pod.LastTable > 0 && pod.LastTable < last
			if gone[pod] {
				j.Assume("A pod that is missing from a later table of its workload no longer exists.")
			}
			return gone[pod]
		})
	}
	j.Pods.All = slices.DeleteFunc(j.Pods.All, func(pod *found.Pod) bool { return gone[pod] })
}

// recordHistory records which pods are new, and the rows of each HPA. It must run after the objects have their final
// names and namespaces.
func (j *joiner) recordHistory() {
	pasted := &j.Pasted
	pasted.NewPods = map[snapshot.Key]bool{}
	pasted.HasReadings = map[snapshot.Key]bool{}
	pasted.HPARows = map[snapshot.Key][]found.HPARow{}
	for w, pods := range j.podsOf {
		for _, pod := range pods {
			pasted.NewPods[pod.Key] = pod.FirstTable > j.firstTable[w]
		}
	}
	for _, h := range j.hpas.All {
		pasted.HasReadings[h.Key] = slices.ContainsFunc(h.blocks, func(b *found.HPA) bool {
			return hasReadings(b) || b.Precedence == found.FromSentence
		})
		pasted.HPARows[h.Key] = j.rowsOf(h)
	}
}

// rowsOf returns the table rows of an HPA, oldest first, or nil if there are fewer than two. The HPA's last reading
// must be a row too, because the other rows are timed by comparing their AGE with its AGE.
func (j *joiner) rowsOf(h *joinedHPA) (rows []found.HPARow) {
	var last, next *found.HPA
	for _, b := range slices.Backward(h.blocks) {
		ratio := highestRatio(b)
		if b.Table == 0 || b.Status.Current == nil || ratio < 0 {
			if last == nil && hasReadings(b) {
				return nil
			}
			continue
		}
		if last == nil {
			last = b
		} else if b.Age > next.Age {
			break // The AGE fell, so the HPA was deleted and created again.
		}
		ago := last.Age - b.Age
		row := found.HPARow{Ago: ago, Until: ago, Replicas: *b.Status.Current, Ratio: ratio}
		if next != nil && next.Table == b.Table {
			// A watch prints every change, so this row held until the next row.
			row.Until = last.Age - next.Age
		}
		rows = append(rows, row)
		next = b
	}
	if len(rows) < 2 {
		return nil
	}
	if rows[len(rows)-1].Ago == 0 {
		j.Assume("The rows of one HPA are minutes apart at most. Their AGE is too coarse to tell.")
	}
	slices.Reverse(rows)
	return rows
}

// highestRatio returns the highest ratio of a metric's value to its target in a block, or -1 if no metric has both.
func highestRatio(b *found.HPA) float64 {
	highest := -1.0
	for i, m := range b.Metrics {
		if reading, has := autoscale.ReportedReading(&b.Metrics[i]); has && !m.TargetUnknown && *targetOf(m) > 0 {
			highest = max(highest, float64(reading)/float64(*targetOf(m)))
		}
	}
	return highest
}
