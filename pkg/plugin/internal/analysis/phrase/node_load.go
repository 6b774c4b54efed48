package phrase

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are the shares of a node's usage from which a workload's excess, and any usage, is worth naming.
const (
	namedExcessPercent = 5
	namedUsagePercent  = 15
)

// Taker is something that takes much of a node's CPU.
type Taker struct {
	// Name can stand in a sentence, and Detail follows it in brackets.
	Name, Detail string
	Usage        int64
	// Workload is empty for what runs outside pods.
	Workload snapshot.Object
	// unrequested is what it takes beyond any request.
	unrequested int64
}

func (t Taker) String() string { return t.Name + " (" + t.Detail + ")" }

// Takers returns up to three, those that take the most beyond their requests first. If nothing does, it returns the
// workload that uses the most, if that is much. It leaves out one workload, which may be empty.
func Takers(l *measure.NodeLoad, apartFrom kube.ObjectRef) (takers []Taker) {
	usage := ptr.Deref(l.Usage, 0)
	var largest measure.Consumer
	for _, c := range l.Consumers {
		if c.ID() == apartFrom {
			continue
		}
		if c.Excess() > 0 && 100*c.Excess() >= namedExcessPercent*usage {
			takers = append(takers, consumer(c))
		}
		if c.Usage > largest.Usage {
			largest = c
		}
	}
	outside := func(name string, amount int64) {
		if amount > 0 && 100*amount >= namedUsagePercent*usage {
			takers = append(takers, Taker{Name: name, Detail: cpu.Format(amount), Usage: amount, unrequested: amount})
		}
	}
	outside("the kubelet", l.Kubelet)
	outside("the container runtime", l.Runtime)
	switch {
	case l.AllSampled && l.Kubelet > 0:
		outside("other work outside pods", l.Rest)
	case l.AllSampled:
		outside("work outside pods", l.Rest)
	case l.Complete:
		outside("pods without a sample or work outside pods", l.Rest)
	}
	slices.SortStableFunc(takers, func(x, y Taker) int { return cmp.Compare(y.unrequested, x.unrequested) })
	named := slices.ContainsFunc(takers, func(t Taker) bool { return t.Workload.ID() == largest.ID() })
	notable := l.FilledBy(largest) || len(takers) == 0 && 100*largest.Usage >= namedUsagePercent*usage
	if largest.Usage > 0 && notable && !named {
		takers = slices.Insert(takers, min(len(takers), 2), consumer(largest))
	}
	return takers[:min(len(takers), 3)]
}

func consumer(c measure.Consumer) Taker {
	name := "pod " + snapshot.Key{Namespace: c.Namespace, Name: c.Pod}.String()
	if c.Pods > 1 {
		name = fmt.Sprintf("%d pods of %s %s", c.Pods, c.Kind, snapshot.Key{Namespace: c.Namespace, Name: c.Name})
	}
	return Taker{name, UsageOnRequest(c), c.Usage, c.Object, c.Excess()}
}

// UsageOnRequest is "7500m on a request of 200m".
func UsageOnRequest(c measure.Consumer) string {
	if c.Request == 0 {
		return cpu.Format(c.Usage) + " with no request"
	}
	return cpu.Format(c.Usage) + " on a request of " + cpu.Format(c.Request)
}

// NodeState is "node a is full (99% busy)". It is empty if the node's usage is unknown.
func NodeState(l *measure.NodeLoad) string {
	switch busy := l.Busy(); {
	case busy == nil:
		return ""
	case l.Full():
		return "node " + l.Node + " is full (" + words.Percent(*busy) + " busy)"
	default:
		return "node " + l.Node + " is " + words.Percent(*busy) + " busy on average"
	}
}
