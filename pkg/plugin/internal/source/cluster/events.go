package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// readRescales reads the SuccessfulRescale events of the HPAs.
func (r *Reading) readRescales(ctx context.Context, namespace string, hpas []*snapshot.HPA) {
	const rescales = "involvedObject.kind=HorizontalPodAutoscaler,reason=SuccessfulRescale"
	scope := Scope{Namespace: namespace, FieldSelector: rescales}
	if len(hpas) == 1 {
		scope.Namespace = hpas[0].Namespace
		scope.FieldSelector += ",involvedObject.name=" + hpas[0].Name
	}
	if err := r.readEvents(ctx, scope, nil); err != nil {
		const what = "the HPA's recent changes, which count against its rate limits"
		r.Facts.AddGap(GapFor(snapshot.TopicHPAInput, what, "list events", err))
	}
}

// readProbeFailures starts to read the events about failed probes, if the pods belong to one workload or if any pod has
// restarted recently. After a restart it also reads the Killing events, which say which probe caused the restart.
func (r *Reading) readProbeFailures(ctx context.Context, namespace string, pods []*snapshot.Pod, oneWorkload bool) {
	var running []*snapshot.Pod
	restarted := false
	for _, pod := range pods {
		if pod.Phase == snapshot.Running {
			running = append(running, pod)
			restarted = restarted || pod.RestartedSince(r.now().Add(-snapshot.RecentPast))
		}
	}
	var reasons []string
	if restarted {
		reasons = []string{snapshot.ProbeFailed, snapshot.Killing}
	} else if oneWorkload {
		reasons = []string{snapshot.ProbeFailed}
	}
	for _, reason := range reasons {
		r.readPodEvents(ctx, podEventQuery{
			namespace: namespace, reason: reason, pods: running, oneWorkload: oneWorkload,
			wanted: func(e snapshot.Event) bool { return e.Probe != nil },
			topic:  snapshot.TopicEvents, what: "whether probes have failed",
		})
	}
}

// readNodeAutoscaling starts to read the events that a node autoscaler has recorded for the unschedulable pods.
func (r *Reading) readNodeAutoscaling(ctx context.Context, namespace string, pods []*snapshot.Pod, oneWorkload bool) {
	unschedulable := slicex.Filter(pods, (*snapshot.Pod).IsUnschedulable)
	for _, reason := range snapshot.NodeAutoscalerReasons {
		r.readPodEvents(ctx, podEventQuery{
			namespace: namespace, reason: reason, pods: unschedulable, oneWorkload: oneWorkload,
			wanted: func(e snapshot.Event) bool { return e.NodeAutoscaler() != "" },
			topic:  snapshot.TopicNamespacePolicy, what: "whether a node autoscaler is adding a node",
		})
	}
}

// podEventQuery selects the events with one reason about a set of pods.
type podEventQuery struct {
	namespace, reason string
	pods              []*snapshot.Pod
	oneWorkload       bool
	// wanted, unless nil, filters the events further.
	wanted func(snapshot.Event) bool
	// topic and what describe the gap that is added if the events cannot be read.
	topic snapshot.Topic
	what  string
}

// maxPodEventLists limits the pods of one workload whose events are listed separately. Each such list makes the server
// scan all events of the namespace.
const maxPodEventLists = 10

// errMorePages stops a list after its first page.
var errMorePages = errors.New("the list has more pages")

// readPodEvents starts to read the events of the query in the background. A field selector cannot match several names,
// so it filters a list of the whole namespace. For one workload, it lists each pod's events separately if the
// namespace's list has more than one page.
func (r *Reading) readPodEvents(ctx context.Context, q podEventQuery) {
	if len(q.pods) == 0 {
		return
	}
	scope := Scope{Namespace: q.namespace, FieldSelector: "involvedObject.kind=Pod,reason=" + q.reason}
	if q.oneWorkload {
		scope.Namespace = q.pods[0].Namespace
	}
	r.startOptional(ctx, func(ctx context.Context) {
		var err error
		if len(q.pods) > 1 {
			err = r.readEventsOfAll(ctx, scope, q)
		}
		if len(q.pods) == 1 || errors.Is(err, errMorePages) {
			err = r.readEventsOfEach(ctx, scope, q)
		}
		if err != nil {
			r.Facts.AddGap(GapFor(q.topic, q.what, "list events", err))
		}
	})
}

// filterFor returns a filter that accepts the query's wanted events about the given pods.
func (q podEventQuery) filterFor(pods ...*snapshot.Pod) func(snapshot.Event) bool {
	keys := sets.New[snapshot.Key]()
	for _, pod := range pods {
		keys.Insert(pod.Key)
	}
	return func(e snapshot.Event) bool {
		return keys.Has(snapshot.Key{Namespace: e.Namespace, Name: e.Object.Name}) && (q.wanted == nil || q.wanted(e))
	}
}

// readEventsOfAll reads the events of all the query's pods from one list. For one workload, it returns errMorePages if
// the list has more than one page.
func (r *Reading) readEventsOfAll(ctx context.Context, scope Scope, q podEventQuery) error {
	wanted := q.filterFor(q.pods...)
	return listPages(ctx, r.Client, eventsAPI, scope, func(page *corev1.EventList) error {
		if page.Continue != "" && q.oneWorkload {
			return errMorePages
		}
		r.addEvents(page, wanted)
		return nil
	})
}

// readEventsOfEach lists the events of each pod separately. If there are too many pods, it prefers those that are not
// Ready or have restarted most, and adds a gap for the rest.
func (r *Reading) readEventsOfEach(ctx context.Context, scope Scope, q podEventQuery) error {
	pods := slices.SortedStableFunc(slices.Values(q.pods), func(x, y *snapshot.Pod) int {
		return cmp.Compare(eventPriority(y), eventPriority(x))
	})
	if len(pods) > maxPodEventLists {
		pods = pods[:maxPodEventLists]
		r.Facts.AddGap(snapshot.Gap{
			Topic: q.topic, What: q.what,
			Why:  fmt.Sprintf("the namespace has so many events that only those of %d pods were read", len(pods)),
			Next: "Name a pod to read its events.",
		})
	}
	var reads errgroup.Group
	for _, pod := range pods {
		selector := scope.FieldSelector + ",involvedObject.name=" + pod.Name
		podScope := Scope{Namespace: pod.Namespace, FieldSelector: selector}
		reads.Go(func() error { return r.readEvents(ctx, podScope, q.filterFor(pod)) })
	}
	return reads.Wait()
}

// eventPriority ranks a pod for reading its events. A pod that is not Ready ranks highest, and more restarts rank
// higher.
func eventPriority(pod *snapshot.Pod) (rank int64) {
	// Copying a container would race with the goroutine that may be setting its counters, so the loop uses an index.
	for i := range pod.Containers {
		rank += int64(pod.Containers[i].Restarts)
	}
	if pod.Ready.IsFalse() {
		rank += math.MaxInt32
	}
	return rank
}

// readEvents lists events, and adds the wanted events to the snapshot. If wanted is nil, it adds all of them.
func (r *Reading) readEvents(ctx context.Context, scope Scope, wanted func(snapshot.Event) bool) error {
	return listPages(ctx, r.Client, eventsAPI, scope, func(page *corev1.EventList) error {
		r.addEvents(page, wanted)
		return nil
	})
}

func (r *Reading) addEvents(page *corev1.EventList, wanted func(snapshot.Event) bool) {
	r.Facts.Update(func(s *snapshot.Snapshot) {
		for i := range page.Items {
			if event := convert.Event(&page.Items[i]); wanted == nil || wanted(event) {
				s.Events = append(s.Events, event)
			}
		}
	})
}
