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

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

func (r *Reading) readRescales(ctx context.Context, namespace string, hpas []*snapshot.HPA) {
	in := Scope{Namespace: namespace, FieldSelector: "involvedObject.kind=HorizontalPodAutoscaler,reason=SuccessfulRescale"}
	if len(hpas) == 1 {
		in.Namespace = hpas[0].Namespace
		in.FieldSelector += ",involvedObject.name=" + hpas[0].Name
	}
	if err := r.readEvents(ctx, in, nil); err != nil {
		const what = "the HPA's recent changes, which count against its rate limits"
		r.Facts.AddGap(GapFor(snapshot.TopicHPAInput, what, "list events", err))
	}
}

// readProbeFailures reads those of one workload's pods, or of a longer list if some pod has just restarted.
// Which probe caused a restart is read only then.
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
		r.readPodEvents(ctx, podEvents{
			namespace: namespace, reason: reason, pods: running, oneWorkload: oneWorkload,
			wanted: func(e snapshot.Event) bool { return e.Probe != nil },
			topic:  snapshot.TopicEvents, what: "whether probes have failed",
		})
	}
}

// readNodeAutoscaling reads what a node autoscaler has said of the pods that find no node.
func (r *Reading) readNodeAutoscaling(ctx context.Context, namespace string, pods []*snapshot.Pod, oneWorkload bool) {
	waiting := slices.DeleteFunc(slices.Clone(pods), func(pod *snapshot.Pod) bool { return !pod.FindsNoNode() })
	for _, reason := range snapshot.NodeAutoscalerReasons {
		r.readPodEvents(ctx, podEvents{
			namespace: namespace, reason: reason, pods: waiting, oneWorkload: oneWorkload,
			wanted: func(e snapshot.Event) bool { return e.NodeAutoscaler() != "" },
			topic:  snapshot.TopicNamespacePolicy, what: "whether a node autoscaler is adding a node",
		})
	}
}

// podEvents asks for the events of one reason about some pods.
type podEvents struct {
	namespace, reason string
	pods              []*snapshot.Pod
	oneWorkload       bool
	// wanted, unless nil, picks among them.
	wanted func(snapshot.Event) bool
	// topic and what are those of the gap, if they cannot be read.
	topic snapshot.Topic
	what  string
}

// maxPodsAskedSingly bounds the lists of events for one workload. Each costs the server a pass over the namespace's.
const maxPodsAskedSingly = 10

// errMorePages ends a list after its first page.
var errMorePages = errors.New("the list has more pages")

// readPodEvents does so in the background. No selector takes several names, so one workload's events come from the
// namespace's list while that fits one page, and are otherwise asked for pod by pod.
func (r *Reading) readPodEvents(ctx context.Context, q podEvents) {
	if len(q.pods) == 0 {
		return
	}
	in := Scope{Namespace: q.namespace, FieldSelector: "involvedObject.kind=Pod,reason=" + q.reason}
	if q.oneWorkload {
		in.Namespace = q.pods[0].Namespace
	}
	r.briefly(ctx, func(ctx context.Context) {
		var err error
		if len(q.pods) > 1 {
			err = r.readEventsOfAll(ctx, in, q)
		}
		if len(q.pods) == 1 || errors.Is(err, errMorePages) {
			err = r.readEventsOfEach(ctx, in, q)
		}
		if err != nil {
			r.Facts.AddGap(GapFor(q.topic, q.what, "list events", err))
		}
	})
}

// about keeps the wanted events of those pods.
func (q podEvents) about(pods ...*snapshot.Pod) func(snapshot.Event) bool {
	asked := sets.New[snapshot.Key]()
	for _, pod := range pods {
		asked.Insert(pod.Key)
	}
	return func(e snapshot.Event) bool {
		return asked.Has(snapshot.Key{Namespace: e.Namespace, Name: e.Object.Name}) && (q.wanted == nil || q.wanted(e))
	}
}

// readEventsOfAll takes them from one list. For one workload it gives up on a list of more than one page.
func (r *Reading) readEventsOfAll(ctx context.Context, in Scope, q podEvents) error {
	wanted := q.about(q.pods...)
	return List(ctx, r.Client, eventsAPI, in, func(page *corev1.EventList) error {
		if page.Continue != "" && q.oneWorkload {
			return errMorePages
		}
		r.addEvents(page, wanted)
		return nil
	})
}

// readEventsOfEach begins with the pods that are not Ready or have restarted most, and leaves a gap for the rest.
func (r *Reading) readEventsOfEach(ctx context.Context, in Scope, q podEvents) error {
	pods := slices.SortedStableFunc(slices.Values(q.pods), func(x, y *snapshot.Pod) int {
		return cmp.Compare(urgency(y), urgency(x))
	})
	if len(pods) > maxPodsAskedSingly {
		pods = pods[:maxPodsAskedSingly]
		r.Facts.AddGap(snapshot.Gap{
			Topic: q.topic, What: q.what,
			Why:  fmt.Sprintf("the namespace has so many events that only those of %d pods were read", len(pods)),
			Next: "Name a pod to read its own.",
		})
	}
	var reads errgroup.Group
	for _, pod := range pods {
		own := Scope{Namespace: pod.Namespace, FieldSelector: in.FieldSelector + ",involvedObject.name=" + pod.Name}
		reads.Go(func() error { return r.readEvents(ctx, own, q.about(pod)) })
	}
	return reads.Wait()
}

// urgency ranks a pod by its restarts, and above all by not being Ready.
func urgency(pod *snapshot.Pod) (rank int64) {
	for i := range pod.Containers { // A copy would race with a kubelet's counters, which may be arriving.
		rank += int64(pod.Containers[i].Restarts)
	}
	if pod.Ready.IsFalse() {
		rank += math.MaxInt32
	}
	return rank
}

// readEvents keeps them all if wanted is nil.
func (r *Reading) readEvents(ctx context.Context, in Scope, wanted func(snapshot.Event) bool) error {
	return List(ctx, r.Client, eventsAPI, in, func(page *corev1.EventList) error {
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
