package diagnose

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podChecks each return their findings, with nil for none. The order breaks ties in severity.
var podChecks = []func(*podCase) []*finding{
	(*podCase).unschedulable,
	(*podCase).unitSlips,
	(*podCase).startupSpike,
	(*podCase).throttled,
	(*podCase).nearLimit,
	(*podCase).starved,
	(*podCase).hotReplica,
	(*podCase).resizePending,
	(*podCase).noRequest,
	(*podCase).aboveOneCore,
	(*podCase).aboveRequest,
	(*podCase).overRequested,
	(*podCase).limitRangeDefaults,
}

func (c *podCase) check() {
	if c.Finished() {
		return
	}
	for _, check := range podChecks {
		c.findings = append(c.findings, check(c)...)
	}
	c.findings = worstFirst(c.findings)
	object := report.Object{Kind: snapshot.PodKind.Kind, Namespace: c.Namespace, Name: c.Name}
	if c.view.Template && c.view.Workload != nil {
		object = *c.view.Workload
	}
	for _, f := range c.findings {
		f.Object = object
	}
}

func one(f *finding) []*finding { return []*finding{f} }
