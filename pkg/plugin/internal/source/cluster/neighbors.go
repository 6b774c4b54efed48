package cluster

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// maxNeighborNodes limits the nodes whose pods are read, because each pod's usage takes a request of its own.
const maxNeighborNodes = 5

func neighborsGap(node, why, next string) snapshot.Gap {
	const what = "who else uses the CPU"
	return snapshot.Gap{Topic: snapshot.TopicNeighbors, Nodes: []string{node}, What: what, Why: why, Next: next}
}

// readNeighbors reads the usage of all pods on the given nodes, to find noisy neighbors. It reads at most
// maxNeighborNodes nodes in a reading, and adds a gap for each further node.
func (p *presentReading) readNeighbors(ctx context.Context, nodes []string) {
	var reads sync.WaitGroup
	defer reads.Wait()
	for _, node := range nodes {
		switch {
		case p.neighborNodes.Has(node):
		case len(p.neighborNodes) == maxNeighborNodes:
			why := fmt.Sprintf("only the pods of the %d worst nodes were read, to keep the load low", maxNeighborNodes)
			p.Facts.AddGap(neighborsGap(node, why, `Run "kubectl cpuwhy node" with its name.`))
		default:
			p.neighborNodes.Insert(node)
			reads.Go(func() { p.readNeighborsOn(ctx, node) })
		}
	}
}

func (r *Reading) readNeighborsOn(ctx context.Context, node string) {
	ctx, cancel := context.WithTimeout(ctx, r.ShortTimeout)
	defer cancel()
	pods, err := r.listPodsOnly(ctx, unfinishedOn(node))
	if err != nil {
		gap := GapFor(snapshot.TopicNeighbors, "", "list pods in all namespaces", err)
		r.Facts.AddGap(neighborsGap(node, gap.Why, gap.Next))
		return
	}
	r.Facts.AddNode(&snapshot.Node{Name: node, Booked: totalRequestsOf(pods)})

	neighbors := make([]snapshot.Neighbor, len(pods))
	var samples errgroup.Group
	samples.SetLimit(parallelReads)
	for i, pod := range pods {
		samples.Go(func() error {
			sample, err := r.getSample(ctx, pod.Key)
			neighbors[i] = cpu.AsNeighbor(pod, sample)
			return err
		})
	}
	if err := samples.Wait(); err != nil {
		gap := metricsGap(snapshot.TopicNeighbors, "", "list "+podMetricsAPI.String()+" in all namespaces", err)
		r.Facts.AddGap(neighborsGap(node, gap.Why, gap.Next))
		return
	}
	r.Facts.AddNode(&snapshot.Node{Name: node, Neighbors: neighbors})
}

// getSample returns the pod's latest sample from the metrics API, or nil if the API has none.
func (r *Reading) getSample(ctx context.Context, pod snapshot.Key) (sample *snapshot.Sample, err error) {
	err = r.inServedVersion(podMetricsAPI, func(api resource) error {
		scope := Scope{Namespace: pod.Namespace, FieldSelector: nameIs(pod.Name)}
		return listItems(ctx, r.Client, api, scope, nil, func(m *metricsv1beta1.PodMetrics) {
			sample = convert.PodMetrics(m).Latest()
		})
	})
	return sample, err
}
