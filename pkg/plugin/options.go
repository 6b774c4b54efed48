package plugin

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// options holds the values of one command's flags. Each command registers only the flags that it accepts.
type options struct {
	*globals
	request   request.Request
	printer   output.Printer
	selection selection

	input      files.Input
	demo       bool
	prometheus source.PrometheusSettings

	since      string
	watch      bool
	interval   time.Duration
	containers bool
	extensions []extension
	// answer, if an extension has set it, is called in place of the runner's Run.
	answer func(context.Context) error

	// cachedSource is set by the first call of source.
	cachedSource source.Source
}

func newOptions(g *globals) *options {
	return &options{globals: g, printer: output.Printer{
		Out: g.Out, ErrOut: g.ErrOut, Version: pluginVersion(), Checks: g.checks, Progress: g.progress,
	}}
}

func (o *options) fromFiles() bool { return namesFiles(o.input) }

func (o *options) live() bool { return !o.demo && !o.fromFiles() }

// source returns the source that the flags select.
func (o *options) source() source.Source {
	switch {
	case o.cachedSource != nil:
	case o.live():
		o.cachedSource = &source.Live{Kubeconfig: o.kubeconfig, Progress: o.progress.Show}
	default:
		o.cachedSource = o.filesSource(o.input)
	}
	return o.cachedSource
}

// filesSource returns the source that reads the input, or the demo if that was asked for.
func (o *options) filesSource(input files.Input) *source.Files {
	input.Stdin = o.In
	input.Given = o.request.Given
	input.SavePath = o.request.SavePath
	return &source.Files{Input: input, Demo: o.demo, Kubeconfig: o.kubeconfig, ValidateIgnores: o.checks.ValidateIDs}
}

func (o *options) analyzer() analysis.Analyzer {
	return analysis.Analyzer{Request: o.request, Checks: o.checks}
}

// newRunner validates the flags that are common to all commands with a source, and returns a runner for them.
func (o *options) newRunner() (*runner.Runner, error) {
	if err := cmp.Or(o.validateSource(), o.printer.Validate(), o.validateWatch(), o.validateNodeCPUs()); err != nil {
		return nil, err
	}
	if o.watch {
		o.request.Watch = o.interval
	}
	shown := view.Options{Containers: o.containers, AllNamespaces: o.selection.allNamespaces}
	return &runner.Runner{Analyzer: o.analyzer(), Source: o.source(), Printer: &o.printer, ViewOptions: shown}, nil
}

// runE returns the RunE function for a command that answers about objects of one kind.
func (o *options) runE(kind snapshot.BuiltIn) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		args = takeGlobbed(&o.input, args)
		q, err := o.selection.query(kind, args, o.source())
		if err != nil {
			return err
		}
		return o.run(cmd.Context(), kind, q)
	}
}

// run answers a query for pods, HPAs or nodes.
func (o *options) run(ctx context.Context, kind snapshot.BuiltIn, q snapshot.Query) error {
	o.request.Kind, o.request.Query = kind, q
	r, err := o.newRunner()
	if err != nil {
		return err
	}
	if kind == snapshot.NodeKind {
		err = validateNodeQuery(q)
	} else {
		err = o.completeForWorkloads(r)
	}
	if err != nil {
		return err
	}
	if o.answer != nil {
		return o.answer(ctx)
	}
	return r.Run(ctx)
}
