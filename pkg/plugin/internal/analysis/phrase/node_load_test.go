package phrase

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestAWorkloadOfAnotherAPIGroupIsAnotherConsumer(t *testing.T) {
	web := func(group string) snapshot.Object {
		return snapshot.Object{Namespace: "shop", Ref: snapshot.Ref{Group: group, Kind: "StatefulSet", Name: "web"}}
	}
	load := &measure.NodeLoad{Usage: new(int64(3100)), Capacity: new(int64(4000)), Consumers: []measure.Consumer{
		{Object: web("apps.kruise.io"), Pods: 2, Usage: 3000},
		{Object: web("apps"), Pods: 2, Usage: 100},
	}}
	own := load.Consumer(&snapshot.Pod{Key: snapshot.Key{Namespace: "shop"}, Owner: new(web("apps").Ref)})
	if own.Usage != 100 {
		t.Errorf("the pod's own workload uses %dm, want 100m", own.Usage)
	}
	if top := TopConsumers(load, own.Object); len(top) != 1 || top[0].Usage != 3000 {
		t.Errorf("got %+v, want the workload that uses 3000m", top)
	}
}
