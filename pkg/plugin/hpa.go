package plugin

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

type hpaOptions struct {
	runner
	selection selection
	analysis  analysis.Options
	past      past
	present   present
	sortBy    string

	query snapshot.Query
}

func newHPACommand(g *globals) *cobra.Command {
	o := &hpaOptions{runner: newRunner(g)}
	cmd := &cobra.Command{
		Use:     "hpa [NAME | TYPE/NAME]...",
		Aliases: []string{"hpas", "horizontalpodautoscaler", "horizontalpodautoscalers"},
		Short:   "Replay a HorizontalPodAutoscaler's decision, step by step",
		Long: `Repeats the HPA controller's arithmetic on the same pods and samples, shows each
step, and says at which reading the count next goes up or down.
Several HPAs get a row each, with the reason.`,
		Example: `  # One HPA, step by step
  kubectl cpuwhy hpa api

  # Whichever HPA scales a workload
  kubectl cpuwhy hpa deploy/api

  # What would it do with a smaller request, or twice the load?
  kubectl cpuwhy hpa api --what-if request=200m,load=2

  # Why did it scale last night?
  kubectl cpuwhy hpa api --since 24h

  # What would last week have been like with other settings, and which are best?
  kubectl cpuwhy hpa api --since 7d --what-if target=60,request=400m
  kubectl cpuwhy hpa api --since 7d --tune

  # Every HPA that needs attention comes first
  kubectl cpuwhy hpa -A

  # Try it without a cluster
  kubectl cpuwhy hpa --demo diluted`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.selection.run(cmd.Context(), o, snapshot.HPAKind, args, &o.source)
		},
	}
	o.addFlags(cmd)
	o.selection.addFlags(cmd)
	addWhatIfFlag(cmd, &o.analysis)
	addNodeCPUsFlag(cmd, &o.analysis)
	o.watch.addFlags(cmd)
	o.present.addFlags(cmd)
	o.past.addFlags(cmd, &o.analysis)
	cmd.Flags().StringVarP(&o.analysis.Container, "container", "c", "", "The container for --what-if or --tune")
	orders := []string{"name", "cpu", "replicas"}
	choiceFlag(cmd, &o.sortBy, "sort-by", "Order a list by name, CPU utilization or replicas", orders...)
	return cmd
}

func (o *hpaOptions) ask(ctx context.Context, q snapshot.Query) error {
	if o.watch.on && (o.past.since != "" || o.analysis.Tune) {
		return errors.New("use one of -w and --since")
	}
	err := cmp.Or(o.complete(), validateNodeCPUs(o.analysis), o.past.complete(&o.analysis, &o.source))
	if err != nil {
		return err
	}
	o.analysis.ShownFindings = o.output.shownFindings()
	o.query = q
	return o.run(ctx, o.read)
}

func (o *hpaOptions) read(ctx context.Context) (reading, error) {
	facts, hpas, err := o.readHPAs(ctx)
	if errors.Is(err, snapshot.ErrNotFound) && o.analysis.Tune {
		// A workload with no HPA has a request to tune all the same.
		workload := &podOptions{
			runner: o.runner, analysis: o.analysis, past: o.past, query: o.query, present: o.present,
		}
		if found, err := workload.read(ctx); !errors.Is(err, snapshot.ErrNotFound) {
			return found, err
		}
	}
	return reading{facts, func() (*report.Report, view, error) { return o.answer(facts, hpas) }}, err
}

func (o *hpaOptions) answer(facts *snapshot.Snapshot, hpas []*snapshot.HPA) (*report.Report, view, error) {
	v := view{draw: text.HPAs, options: text.Options{
		AllNamespaces: o.selection.allNamespaces, Sorted: o.sortBy != "",
	}}
	index := snapshot.NewIndex(facts)
	if err := findContainer(o.analysis.Container, index, hpas); err != nil {
		return nil, v, err
	}
	r, err := analysis.HPAs(index, hpas, o.analysis.Reaching(o.source.connection()))
	if err != nil {
		return nil, v, err
	}
	if len(hpas) == 0 {
		v.empty = nothingFound("HPAs", o.query)
	}
	v.unchecked = workloadsUnchecked(r, facts, o.query, "HPAs")
	sortHPAs(r.HPAs, o.sortBy)
	if r.WhatIf != nil {
		sortHPAs(r.WhatIf.HPAs, o.sortBy)
	}
	return r, v, nil
}

func (o *hpaOptions) readHPAs(ctx context.Context) (*snapshot.Snapshot, []*snapshot.HPA, error) {
	if !o.source.live() {
		facts, err := o.past.readFiles(ctx, &o.source)
		if err != nil {
			return nil, nil, err
		}
		hpas, err := snapshot.FindHPAs(facts.HPAs, o.query)
		return facts, hpas, err
	}
	client, err := o.source.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	prometheus := o.past.visit(client)
	defer prometheus.close()
	options := o.source.readOptions(o.analysis, o.past)
	options.Present = o.present.options(&o.watch, prometheus)
	options.Wanted, options.Preview = o.analysis.WantedForHPA, o.previewer(o.past, o.answerSoFar)
	facts, hpas, err := client.ReadHPAs(ctx, o.query, options)
	if err == nil {
		var subjects []snapshot.Subject
		for _, hpa := range hpas {
			subjects = append(subjects, snapshot.Subject{Object: hpa.TargetObject()})
		}
		prometheus.addPast(ctx, facts, subjects)
	}
	return facts, hpas, err
}

func (o *hpaOptions) answerSoFar(
	facts *snapshot.Snapshot, _ snapshot.Found, hpas []*snapshot.HPA,
) (*report.Report, view, error) {
	return o.answer(facts, hpas)
}
