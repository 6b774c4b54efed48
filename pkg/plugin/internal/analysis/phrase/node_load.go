package phrase

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// namedExcessPercent is the least usage above its requests for which a workload is named, as a percentage of the
	// node's usage.
	namedExcessPercent = 5
	// namedUsagePercent is the least usage for which any other consumer is named, as a percentage of the node's usage.
	namedUsagePercent = 15
	// maxNamedConsumers is the most consumers that are named for one node.
	maxNamedConsumers = 3
)

// TopConsumer is a workload, or work outside pods such as the kubelet, that uses a large part of a node's CPU.
type TopConsumer struct {
	// Name is a noun phrase for a sentence. Detail gives the figures that follow the name in parentheses.
	Name, Detail string
	Usage        int64
	// Workload is empty if the usage belongs to no known workload.
	Workload snapshot.Object
	// unrequested is the usage above the requests, in millicores.
	unrequested int64
}

// String returns the name followed by the detail in parentheses.
func (t TopConsumer) String() string { return t.Name + " (" + t.Detail + ")" }

// TopConsumers returns up to three consumers of a node's CPU, ordered by their usage above their requests. It includes
// the workload with the highest usage if that workload fills the node, or if its usage is notable and no other consumer
// qualifies. It skips the workload exclude, which may be empty.
func TopConsumers(l *measure.NodeLoad, exclude snapshot.Object) (top []TopConsumer) {
	nodeUsage := ptr.Deref(l.Usage, 0)
	var largest measure.Consumer
	for _, c := range l.Consumers {
		if c.Object == exclude {
			continue
		}
		if c.Excess() > 0 && 100*c.Excess() >= namedExcessPercent*nodeUsage {
			top = append(top, describeConsumer(c))
		}
		if c.Usage > largest.Usage {
			largest = c
		}
	}
	addNonWorkload := func(name string, amount int64) {
		if amount > 0 && 100*amount >= namedUsagePercent*nodeUsage {
			top = append(top, TopConsumer{Name: name, Detail: cpu.Format(amount), Usage: amount, unrequested: amount})
		}
	}
	addNonWorkload("the kubelet", l.Kubelet)
	addNonWorkload("the container runtime", l.Runtime)
	switch {
	case l.AllSampled && l.Kubelet > 0:
		addNonWorkload("other work outside pods", l.Rest)
	case l.AllSampled:
		addNonWorkload("work outside pods", l.Rest)
	case l.Complete:
		addNonWorkload("pods without a sample or work outside pods", l.Rest)
	}
	slices.SortStableFunc(top, func(x, y TopConsumer) int { return cmp.Compare(y.unrequested, x.unrequested) })
	named := slices.ContainsFunc(top, func(t TopConsumer) bool { return t.Workload == largest.Object })
	notable := l.FilledBy(largest) || len(top) == 0 && 100*largest.Usage >= namedUsagePercent*nodeUsage
	if largest.Usage > 0 && notable && !named {
		top = slices.Insert(top, min(len(top), maxNamedConsumers-1), describeConsumer(largest))
	}
	return top[:min(len(top), maxNamedConsumers)]
}

func describeConsumer(c measure.Consumer) TopConsumer {
	name := "pod " + snapshot.Key{Namespace: c.Namespace, Name: c.Pod}.String()
	if c.Pods > 1 {
		name = fmt.Sprintf("%d pods of %s %s", c.Pods, c.Kind, snapshot.Key{Namespace: c.Namespace, Name: c.Name})
	}
	return TopConsumer{
		Name: name, Detail: UsageOnRequest(c), Usage: c.Usage, Workload: c.Object, unrequested: c.Excess(),
	}
}

// UsageOnRequest formats a consumer's usage and request, such as "7500m on a request of 200m".
func UsageOnRequest(c measure.Consumer) string {
	if c.Request == 0 {
		return cpu.Format(c.Usage) + " with no request"
	}
	return cpu.Format(c.Usage) + " on a request of " + cpu.Format(c.Request)
}

// NodeState returns a clause such as "node a is full (99% busy)", or "" if the node's utilization is unknown.
func NodeState(l *measure.NodeLoad) string {
	busy := l.Busy()
	switch {
	case busy == nil:
		return ""
	case l.Full():
		return "node " + l.Node + " is full (" + words.Percent(*busy) + " busy)"
	default:
		return "node " + l.Node + " is " + words.Percent(*busy) + " busy on average"
	}
}
