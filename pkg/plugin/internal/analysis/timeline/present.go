package timeline

import (
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// A history is compared with the metrics API over its last minutes, and then over its last day.
	recentHistory, lastDay = 15 * time.Minute, 24 * time.Hour
	// Two usages contradict each other from this factor, if they are also this many millicores apart.
	contradictingFactor, contradictingMargin = 2, 50
)

// PresentUsage is that of a subject's running pods by the metrics API, in millicores. It is zero without samples.
type PresentUsage struct {
	Total float64
	// Busiest leaves out the pods that may be starting up, unless all may be.
	Busiest float64
}

// Contradiction is a mean usage of the same pods on which the history and the metrics API disagree, in millicores.
type Contradiction struct {
	Stored, Present float64
	// Unprecedented says that nothing in the last day of the history comes near the present usage either.
	Unprecedented bool
}

// sampledUsage is that of the named container, or else of the pod. It may be nil.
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
	return t.View.To.Sub(started) >= measure.StartupAge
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

// usageRange is the lowest and the highest usage of some pods, each added up over them.
type usageRange struct{ low, high float64 }

func (r *usageRange) add(course cpu.UsageSeries) {
	low := math.Inf(1)
	for _, i := range course {
		low = min(low, i.Millicores)
	}
	r.low += low
	r.high += course.Peak()
}

func (r usageRange) contradicts(usage, margin float64) bool {
	above := usage >= contradictingFactor*r.high && usage-r.high >= margin
	below := r.low >= contradictingFactor*usage && r.low-usage >= margin
	return above || below
}

// contradiction compares the pods that both the store and the metrics API have now. It is nil if the two agree.
func (t *Timeline) contradiction() *Contradiction {
	now := unix(t.View.To)
	var pods, present, stored float64
	var recent, today usageRange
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
			today.add(pod.usage.After(last.To - lastDay.Seconds()))
		}
	}
	margin := contradictingMargin * pods
	if pods == 0 || !recent.contradicts(present, margin) {
		return nil
	}
	return &Contradiction{stored / pods, present / pods, today.contradicts(present, margin)}
}
