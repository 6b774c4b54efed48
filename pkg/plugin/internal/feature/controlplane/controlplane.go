// Package controlplane is the control-plane command. It measures the API server, etcd, the controller manager and the
// scheduler over a window, and shows what each is busy with.
package controlplane

import (
	"context"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// Checks are the feature's findings.
var Checks = check.Family{Title: "The control plane", Checks: slices.Concat(componentChecks, queueChecks)}

var registry = check.NewRegistry(Checks)

type checkedComponent = check.Result[*Component]

// Run reads the control plane from the runner's source, and writes the answer.
func Run(ctx context.Context, r *runner.Runner, options Options) error {
	return r.RunWith(ctx, func(ctx context.Context) (runner.Reading, error) {
		facts, err := r.Source.ReadWith(ctx, func(client *cluster.Client) (*snapshot.Snapshot, error) {
			return Read(ctx, client, options)
		})
		answer := func(analyzer analysis.Analyzer) (output.Answer, error) {
			r := Report(analyzer, facts, options.Only)
			return output.Answer{Report: r, View: Draw, Unchecked: unchecked(r.Components)}, nil
		}
		return runner.Reading{Facts: facts, Answer: answer}, err
	})
}

// Report explains the control plane. Unless only is empty, it explains just that component.
func Report(analyzer analysis.Analyzer, facts *snapshot.Snapshot, only snapshot.Component) *report.Report {
	survey := &check.Survey{Cluster: analyzer.Measure(snapshot.NewIndex(facts))}
	components := check.Each(survey, measureComponents(survey.Cluster, only), checkComponent)
	survey.Findings = check.All(components)
	return analyzer.Analyze(survey).Report(func() *report.Report { return tell(survey, components, only) })
}

func checkComponent(k *Component) check.Findings {
	findings := registry.Run(k)
	for _, queue := range k.Queues {
		findings = append(findings, registry.Run(queue)...)
	}
	return check.Merge(findings)
}

// unchecked returns an error if no component was measured, so that --fail-on does not pass.
func unchecked(components []report.Component) error {
	measured := func(c report.Component) bool { return c.Usage != nil || len(c.Queues) > 0 }
	if slices.ContainsFunc(components, measured) {
		return nil
	}
	return output.CheckedNothing("no component could be measured")
}
