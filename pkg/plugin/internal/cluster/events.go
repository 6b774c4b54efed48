package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func (r *reading) readRescales(ctx context.Context, namespace string, hpas []*snapshot.HPA) {
	in := scope{namespace: namespace, fields: "involvedObject.kind=HorizontalPodAutoscaler,reason=SuccessfulRescale"}
	if len(hpas) == 1 {
		in.namespace = hpas[0].Namespace
		in.fields += ",involvedObject.name=" + hpas[0].Name
	}
	if err := r.readEvents(ctx, in, nil); err != nil {
		const what = "the HPA's recent changes, which count against its rate limits"
		r.facts.AddGap(gapFor(snapshot.TopicHPAInput, what, "list events", err))
	}
}

// readProbeFailures reads those of one workload's pods, or of a longer list if some pod has just restarted.
// Which probe caused a restart is read only then.
func (r *reading) readProbeFailures(ctx context.Context, namespace string, pods []*snapshot.Pod, oneWorkload bool) {
	asked, restarted := map[snapshot.Key]bool{}, false
	for _, pod := range pods {
		if pod.Phase == snapshot.Running {
			asked[pod.Key] = true
			restarted = restarted || pod.RestartedSince(r.now().Add(-snapshot.RecentPast))
		}
	}
	var reasons []string
	if restarted {
		reasons = []string{snapshot.ProbeFailed, snapshot.Killing}
	} else if oneWorkload && len(asked) > 0 {
		reasons = []string{snapshot.ProbeFailed}
	}
	for _, reason := range reasons {
		in := scope{namespace: namespace, fields: "involvedObject.kind=Pod,reason=" + reason}
		if oneWorkload {
			in.namespace = pods[0].Namespace
		}
		if len(pods) == 1 {
			in.fields += ",involvedObject.name=" + pods[0].Name
		}
		r.briefly(ctx, func(ctx context.Context) {
			err := r.readEvents(ctx, in, func(e snapshot.Event) bool {
				return e.Probe != nil && asked[snapshot.Key{Namespace: e.Namespace, Name: e.Object.Name}]
			})
			if err != nil {
				r.facts.AddGap(gapFor(snapshot.TopicEvents, "whether probes have failed", "list events", err))
			}
		})
	}
}

// readEvents keeps them all if wanted is nil.
func (r *reading) readEvents(ctx context.Context, in scope, wanted func(snapshot.Event) bool) error {
	return list(ctx, r.Client, eventsAPI, in, func(page *corev1.EventList) error {
		r.facts.Update(func(s *snapshot.Snapshot) {
			for i := range page.Items {
				if event := convert.Event(&page.Items[i]); wanted == nil || wanted(event) {
					s.Events = append(s.Events, event)
				}
			}
		})
		return nil
	})
}
