// Package controlplane implements the control-plane command. It measures the API server, etcd, the controller manager
// and the scheduler over a window, and shows what each component is busy with.
package controlplane

import (
	"context"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// Checks are the checks that the control-plane command runs.
var Checks = check.Family{Title: "The control plane", Checks: slices.Concat(componentChecks, queueChecks)}

var registry = check.NewRegistry(Checks)

// Options holds the arguments and flags of the control-plane command.
type Options struct {
	// Only restricts the command to one component. It is empty for all components.
	Only snapshot.Component
	// Sample is the length of the window to measure.
	Sample time.Duration
	// ForwardToken is true if the user's token may be sent over a port-forward, to a server that cannot be verified.
	ForwardToken bool
}

func (o Options) includes(kind snapshot.Component) bool { return o.Only == "" || o.Only == kind }

type checkedComponent = check.Result[*component]

// Run reads the control plane from the runner's source, and writes the answer.
func Run(ctx context.Context, r *runner.Runner, options Options) error {
	return r.RunWith(ctx, func(ctx context.Context) (runner.Reading, error) {
		facts, err := r.Source.ReadWith(ctx, func(client *cluster.Client) (*snapshot.Snapshot, error) {
			return read(ctx, client, options)
		})
		answer := func(analyzer analysis.Analyzer) (output.Answer, error) {
			result := analyze(analyzer, facts, options.Only)
			return output.Answer{Report: result, View: show, Unchecked: requireMeasured(result.Components)}, nil
		}
		return runner.Reading{Facts: facts, Answer: answer}, err
	})
}

// analyze measures and checks the control plane, and returns the report. Unless only is empty, the report covers just
// that component.
func analyze(analyzer analysis.Analyzer, facts *snapshot.Snapshot, only snapshot.Component) *report.Report {
	survey := &check.Survey{Cluster: analyzer.Measure(snapshot.NewIndex(facts))}
	components := check.Each(survey, measureComponents(survey.Cluster, only), checkComponent)
	survey.Findings = check.All(components)
	return analyzer.Analyze(survey).Report(func() *report.Report { return newReport(survey, components, only) })
}

// checkComponent returns the findings about a component and its work queues.
func checkComponent(c *component) check.Findings {
	findings := registry.Run(c)
	for _, queue := range c.queues {
		findings = append(findings, registry.Run(queue)...)
	}
	return check.Merge(findings)
}

// requireMeasured returns an error if no component was measured, so that --fail-on cannot pass without data.
func requireMeasured(components []report.Component) error {
	measured := func(c report.Component) bool { return c.Usage != nil || len(c.Queues) > 0 }
	if slices.ContainsFunc(components, measured) {
		return nil
	}
	return output.CheckedNothing("no component could be measured")
}
