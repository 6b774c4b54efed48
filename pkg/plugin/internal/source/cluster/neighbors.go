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

// maxNeighborNodes bounds the nodes whose pods are read, since each pod's sample takes a request of its own.
const maxNeighborNodes = 5

func neighborsGap(node, why, next string) snapshot.Gap {
	const what = "who else uses the CPU"
	return snapshot.Gap{Topic: snapshot.TopicNeighbors, Nodes: []string{node}, What: what, Why: why, Next: next}
}

// readNeighbors reads who uses the CPU of the first few nodes.
func (p *presentReading) readNeighbors(ctx context.Context, nodes []string) {
	var reads sync.WaitGroup
	defer reads.Wait()
	for _, node := range nodes {
		switch {
		case p.neighborsAsked.Has(node):
		case len(p.neighborsAsked) == maxNeighborNodes:
			why := fmt.Sprintf("only the pods of the %d worst nodes were read, to keep the load low", maxNeighborNodes)
			p.Facts.AddGap(neighborsGap(node, why, `Run "kubectl cpuwhy node" with its name.`))
		default:
			p.neighborsAsked.Insert(node)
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
	r.Facts.AddNode(&snapshot.Node{Name: node, Booked: bookingOf(pods)})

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

// getSample returns nil if the metrics API has no sample of the pod.
func (r *Reading) getSample(ctx context.Context, pod snapshot.Key) (sample *snapshot.Sample, err error) {
	err = r.inServedVersion(podMetricsAPI, func(api resource) error {
		in := Scope{Namespace: pod.Namespace, FieldSelector: nameIs(pod.Name)}
		return listItems(ctx, r.Client, api, in, nil, func(m *metricsv1beta1.PodMetrics) {
			sample = convert.PodMetrics(m).Latest()
		})
	})
	return sample, err
}
