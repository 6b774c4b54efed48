package cluster

import (
	"context"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// readReplicas starts to read the other pods of each busy pod that was named by itself, to compare it with them. It
// leaves no gap, because a finding names only a cause that it knows.
func (p *presentReading) readReplicas(ctx context.Context, s *snapshot.Snapshot) {
	var named []*snapshot.Pod
	for _, group := range p.found.Groups {
		if group.Named && group.Kind == snapshot.PodKind.Kind {
			named = append(named, group.Pods...)
		}
	}
	if len(named) == 0 || len(named) > maxSingleReads {
		return
	}
	index := snapshot.NewIndex(s)
	for _, pod := range p.Wanted(s, named).Replicas {
		selector := pod.RevisionSelector()
		if w := index.Workload(pod.Workload().In(pod.Namespace)); w != nil && w.Selector != "" {
			selector = w.Selector
		}
		replicas := snapshot.List{Of: snapshot.ListedPods, Namespace: pod.Namespace, Selector: selector}
		if selector != "" && s.Covering(replicas) == nil {
			p.briefly(ctx, func(ctx context.Context) {
				_, _ = p.listPods(ctx, Scope{Namespace: pod.Namespace, LabelSelector: selector})
			})
		}
	}
}
