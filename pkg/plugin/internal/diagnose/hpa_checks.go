package diagnose

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// hpaChecks each return their findings, with nil for none. The order breaks ties in severity.
var hpaChecks = []func(*replay) []*finding{
	(*replay).ambiguous,
	(*replay).missingRequests,
	(*replay).failingMetrics,
	(*replay).foreignPods,
	(*replay).outOfRange,
	(*replay).atMax,
	(*replay).damped,
	(*replay).diluted,
	(*replay).unreachableTargets,
	(*replay).vpaConflicts,
	(*replay).disabled,
	(*replay).heldByWindow,
	(*replay).rateLimited,
	(*replay).atMin,
	(*replay).withinTolerance,
	(*replay).rounding,
	(*replay).otherMetric,
	(*replay).replicasFought,
}

func (r *replay) check() {
	if r.findings = r.noTarget(); r.findings == nil {
		for _, check := range hpaChecks {
			r.findings = append(r.findings, check(r)...)
		}
	}
	r.findings = worstFirst(r.findings)
	for _, f := range r.findings {
		f.Object = report.Object{Kind: snapshot.HPAKind.Kind, Namespace: r.HPA.Namespace, Name: r.HPA.Name}
	}
}
