package diff

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// parallelNamespaces limits the namespaces that are read at once. Each takes about ten requests.
const parallelNamespaces = 4

// readLive reads the namespaces that the files name. If saving is true, it reads all of their workloads, so that the
// snapshot can be the base for other files too. It returns an error only if no namespace can be read.
func readLive(
	ctx context.Context, client *cluster.Client, files *snapshot.Snapshot, saving bool,
) (*snapshot.Snapshot, error) {
	ctx, reading := client.StartReading(ctx)
	defer reading.Cancel()
	reading.Facts.AddGap(snapshot.Gap{
		Topic: snapshot.TopicThrottling, What: "throttling", Why: "diff does not read the kubelets",
		Next: `Save a snapshot with "kubectl cpuwhy pod" instead.`,
	})
	queries := queriesFor(files)
	failures := make([]error, len(queries))
	var reads errgroup.Group
	reads.SetLimit(parallelNamespaces)
	for i, q := range queries {
		q.AllWorkloads = q.AllWorkloads || saving
		reads.Go(func() error {
			failures[i] = reading.ReadNamespace(ctx, q)
			return nil
		})
	}
	_ = reads.Wait() // The errors are in failures.
	if len(failures) > 0 && !slices.Contains(failures, nil) {
		return nil, failures[0]
	}
	for i, err := range failures {
		if err != nil {
			reading.Facts.AddGap(snapshot.Gap{
				Topic: snapshot.TopicWorkloads, What: "what runs in namespace " + queries[i].Namespace,
				Why: err.Error(),
			})
		}
	}
	live := reading.Facts.Snapshot()
	if saving {
		reading.ReadNodeSizesOf(ctx, live.Pods)
	} else {
		reading.ReadNodeSizesOf(ctx, growingPods(snapshot.NewIndex(live), files))
	}
	return reading.Finish(ctx)
}

// queriesFor returns what has to be read in each namespace that the files name. A quota or a LimitRange applies to all
// workloads of its namespace.
func queriesFor(files *snapshot.Snapshot) (queries []cluster.NamespaceQuery) {
	byNamespace := map[string]*cluster.NamespaceQuery{}
	in := func(namespace string) *cluster.NamespaceQuery {
		if byNamespace[namespace] == nil {
			byNamespace[namespace] = &cluster.NamespaceQuery{Namespace: namespace}
		}
		return byNamespace[namespace]
	}
	for _, w := range files.Workloads {
		q := in(w.Namespace)
		q.Templates = append(q.Templates, w.Ref)
		if w.TemplateFrom != nil {
			q.Templates = append(q.Templates, *w.TemplateFrom)
		}
	}
	for _, hpa := range files.HPAs {
		q := in(hpa.Namespace)
		q.Targets = append(q.Targets, hpa.Target)
	}
	for _, vpa := range files.VPAs {
		q := in(vpa.Namespace)
		q.Targets = append(q.Targets, vpa.Target)
	}
	for _, quota := range files.Quotas {
		in(quota.Namespace).AllWorkloads = true
	}
	for _, limitRange := range files.LimitRanges {
		in(limitRange.Namespace).AllWorkloads = true
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		queries = append(queries, *byNamespace[namespace])
	}
	return queries
}

// growingPods returns the pods whose template gets a larger request, which may no longer fit their nodes.
func growingPods(live *snapshot.Index, files *snapshot.Snapshot) (pods []*snapshot.Pod) {
	request := func(w *snapshot.Workload) int64 {
		if w == nil || w.Template == nil {
			return 0
		}
		return ptr.Deref(cpu.SchedulerRequestOfSpec(&w.Template.PodSpec), 0)
	}
	for _, w := range files.Workloads {
		if request(w) > request(live.Workload(w.ID())) {
			pods = append(pods, live.OwnPods(w.Namespace, w.Ref)...)
		}
	}
	return pods
}
