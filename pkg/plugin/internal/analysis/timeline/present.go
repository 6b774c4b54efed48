package timeline

import (
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// The metrics API is compared first with the last minutes of the history, and then with its last day.
	recentHistory, lastDay = 15 * time.Minute, 24 * time.Hour
	// Two usages contradict each other if they differ by this factor and by this many millicores for each pod.
	contradictingFactor, contradictingMargin = 2, 50
)

// PresentUsage is what a subject's running pods use now according to the metrics API, in millicores. It is zero if
// there are no samples.
type PresentUsage struct {
	Total float64
	// Busiest is the usage of the busiest pod. Pods that may be starting up are left out, unless all of them may be.
	Busiest float64
}

// Contradiction is a disagreement between the history and the metrics API about the same pods.
type Contradiction struct {
	// Stored and Present are the mean millicores of a pod according to the history and to the metrics API.
	Stored, Present float64
	// Unprecedented is true if nothing in the last day of the history comes near the present usage either.
	Unprecedented bool
}

// sampledUsage returns the usage that the metrics API gives for the named container, or for the whole pod if the name
// is empty. It returns nil if there is no valid sample.
func sampledUsage(pod *snapshot.Pod, container string) *int64 {
	if container == "" {
		return measure.Usage(pod)
	}
	return cpu.ContainerUsage(pod.ValidSample(), container)
}

// pastStartUp reports whether each container of the pod has run for longer than a start-up lasts.
func (t *Timeline) pastStartUp(pod *snapshot.Pod) bool {
	started := pod.StartedAt
	for _, c := range pod.LongRunning() {
		if c.StartedAt.After(started) {
			started = c.StartedAt
		}
	}
	return t.now.Sub(started) >= measure.StartupAge
}

func (t *Timeline) presentUsage(container string) (present PresentUsage) {
	var busiestOfAll float64
	anyPastStartUp := false
	for _, pod := range t.present {
		usage := sampledUsage(pod, container)
		if usage == nil || !t.Includes(pod) || pod.Finished() {
			continue
		}
		present.Total += float64(*usage)
		busiestOfAll = max(busiestOfAll, float64(*usage))
		if t.pastStartUp(pod) {
			anyPastStartUp = true
			present.Busiest = max(present.Busiest, float64(*usage))
		}
	}
	if !anyPastStartUp {
		present.Busiest = busiestOfAll
	}
	return present
}

// usageRange holds the sum of each pod's lowest usage, and the sum of each pod's highest usage.
type usageRange struct{ low, high float64 }

func (r *usageRange) add(series cpu.UsageSeries) {
	low := math.Inf(1)
	for _, i := range series {
		low = min(low, i.Millicores)
	}
	r.low += low
	r.high += series.Peak()
}

// contradicts reports whether the usage is far above or far below the range.
func (r usageRange) contradicts(usage, margin float64) bool {
	above := usage >= contradictingFactor*r.high && usage-r.high >= margin
	below := r.low >= contradictingFactor*usage && r.low-usage >= margin
	return above || below
}

// contradiction compares the history with the metrics API, for the pods of which both have a recent reading. It returns
// nil if the two agree, and if the range ends before now.
func (t *Timeline) contradiction() *Contradiction {
	if !t.EndsNow {
		return nil
	}
	now := unix(t.View.To)
	var pods, present, stored float64
	var recent, wholeDay usageRange
	for _, pod := range t.pods {
		last := pod.usage[len(pod.usage)-1]
		if pod.present == nil || !t.pastStartUp(pod.present) || now-last.To > t.recording.Longest {
			continue
		}
		usage := sampledUsage(pod.present, t.View.Container)
		if usage != nil && last.To-unix(pod.present.ValidSample().Time) < recentHistory.Seconds() {
			pods++
			present += float64(*usage)
			stored += last.Millicores
			recent.add(pod.usage.After(last.To - recentHistory.Seconds()))
			wholeDay.add(pod.usage.After(last.To - lastDay.Seconds()))
		}
	}
	margin := contradictingMargin * pods
	if pods == 0 || !recent.contradicts(present, margin) {
		return nil
	}
	return &Contradiction{stored / pods, present / pods, wholeDay.contradicts(present, margin)}
}
