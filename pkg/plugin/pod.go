package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// maxNodeCPUs is far above any machine, and far below overflow.
const maxNodeCPUs = 100_000

type podOptions struct {
	runner
	selection  selection
	analysis   analysis.Options
	present    present
	containers bool
	sample     time.Duration
	past       past
	sortBy     string

	query snapshot.Query
}

func newPodOptions(g *globals) *podOptions {
	return &podOptions{runner: newRunner(g)}
}

func newPodCommand(g *globals) *cobra.Command {
	o := newPodOptions(g)
	cmd := &cobra.Command{
		Use:     "pod [NAME | TYPE/NAME]...",
		Aliases: []string{"pods", "po"},
		Short:   "Show CPU use against the HPA target, request, limit, core and node",
		Long: `Shows the CPU use of a workload or a pod against its HPA's target, its request,
its limit, one core (top's Irix mode) and the node (Solaris mode), and whether it
is throttled or waits for a CPU now. A namespace opens with the workloads that
need attention.`,
		Example: `  # One pod, in full
  kubectl cpuwhy pod api-5ddc98fb69-x2k4p

  # The pods of a workload, a Service, a label, or the whole cluster
  kubectl cpuwhy pod deploy/api
  kubectl cpuwhy pod svc/api
  kubectl cpuwhy pod -l app=api
  kubectl cpuwhy pod -A

  # Follow a rollout, or look at last night's
  kubectl cpuwhy pod deploy/api -w
  kubectl cpuwhy pod deploy/api --since 24h

  # Keep the evidence, and read it later without the cluster
  kubectl cpuwhy pod deploy/api --save incident.json
  kubectl cpuwhy pod -f incident.json

  # Check manifests before they are applied
  kubectl cpuwhy pod -R -f manifests/ --fail-on warning
  kubectl cpuwhy pod -k overlays/prod -o sarif`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.selection.run(cmd.Context(), o, snapshot.PodKind, args, &o.source)
		},
	}
	o.addFlags(cmd)
	orders := []string{"name", "cpu", "request", "limit", "target", "throttling"}
	choiceFlag(cmd, &o.sortBy, "sort-by", "Order a list by name, or by use, its percentages or throttling", orders...)
	return cmd
}

func (o *podOptions) addFlags(cmd *cobra.Command) {
	o.runner.addFlags(cmd)
	o.selection.addFlags(cmd)
	addWhatIfFlag(cmd, &o.analysis)
	addNodeCPUsFlag(cmd, &o.analysis)
	o.watch.addFlags(cmd)
	o.past.addFlags(cmd, &o.analysis)
	cmd.Flags().DurationVar(&o.sample, "sample", 0, "Measure use and throttling over this long from now, like 30s")
	cmd.Flags().StringVarP(&o.analysis.Container, "container", "c", "", "Show only this container")
	cmd.Flags().BoolVar(&o.containers, "containers", false, "Give a list a row for each container")
	o.present.addFlags(cmd)
}

func addNodeCPUsFlag(cmd *cobra.Command, options *analysis.Options) {
	cmd.Flags().Int64Var(&options.NodeCPUs, "node-cpus", 0, "The node's number of CPUs, where it cannot be read")
}

func validateNodeCPUs(options analysis.Options) error {
	if options.NodeCPUs < 0 || options.NodeCPUs > maxNodeCPUs {
		return fmt.Errorf("--node-cpus=%d is not a number of CPUs; nproc on the node prints it", options.NodeCPUs)
	}
	return nil
}

func (o *podOptions) ask(ctx context.Context, q snapshot.Query) error {
	err := cmp.Or(
		o.complete(),
		validateNodeCPUs(o.analysis),
		o.past.complete(&o.analysis, &o.source),
		o.validateTime(),
	)
	if err != nil {
		return err
	}
	o.analysis.ShownFindings = o.output.shownFindings()
	o.query = q
	return o.run(ctx, o.read)
}

func (o *podOptions) validateTime() error {
	switch {
	case o.watch.on && (o.sample != 0 || o.past.since != ""), o.sample != 0 && o.past.since != "":
		return errors.New("use one of -w, --sample and --since")
	case o.sample == 0:
		return nil
	case o.present.kubelets == cluster.KubeletNever:
		return errors.New("--sample reads the kubelets, so it cannot go with --kubelet=never")
	}
	return validateSample(o.sample)
}

func (o *podOptions) read(ctx context.Context) (reading, error) {
	facts, found, err := o.readPods(ctx)
	return reading{facts, func() (*report.Report, view, error) { return o.answer(facts, found) }}, err
}

func (o *podOptions) readPods(ctx context.Context) (facts *snapshot.Snapshot, found snapshot.Found, err error) {
	if !o.source.live() {
		if facts, err = o.past.readFiles(ctx, &o.source); err == nil {
			found, err = snapshot.NewIndex(facts).FindPods(o.query)
		}
		return facts, found, err
	}
	client, err := o.source.connect(ctx)
	if err != nil {
		return nil, found, err
	}
	prometheus := o.past.visit(client)
	defer prometheus.close()
	if facts, found, err = o.readPresent(ctx, client, prometheus); err == nil {
		prometheus.addPast(ctx, facts, subjectsOf(found.Groups))
	}
	return facts, found, err
}

func (o *podOptions) readPresent(
	ctx context.Context, client *cluster.Client, prometheus *visit,
) (*snapshot.Snapshot, snapshot.Found, error) {
	options := o.source.readOptions(o.analysis, o.past)
	options.Present = o.present.options(&o.watch, prometheus)
	options.Wanted = o.analysis.WantedForPods
	if o.sample > 0 {
		options.Kubelets = o.present.kubelets
		return client.SamplePods(ctx, o.query, options, o.sample)
	}
	options.Preview = o.previewer(o.past, o.answerSoFar)
	return client.ReadPods(ctx, o.query, options)
}

func (o *podOptions) answerSoFar(
	facts *snapshot.Snapshot, found snapshot.Found, _ []*snapshot.HPA,
) (*report.Report, view, error) {
	return o.answer(facts, found.WithRefused(o.query, facts))
}

func (o *podOptions) answer(facts *snapshot.Snapshot, found snapshot.Found) (*report.Report, view, error) {
	v := view{draw: text.Pods, options: text.Options{
		Containers: o.containers, Container: o.analysis.Container, AllNamespaces: o.selection.allNamespaces,
		Sorted: o.sortBy != "",
	}}
	r, err := analysis.Pods(snapshot.NewIndex(facts), found, o.analysis.Reaching(o.source.connection()))
	switch pods := found.Pods; {
	case err != nil:
		return nil, v, err
	case len(found.Groups) == 0:
		v.empty = nothingFound("pods", o.query)
	case len(r.Pods) == 0 && len(pods) > 0:
		return nil, v, noSuchContainer(o.analysis.Container, pods[0].Name, &pods[0].PodSpec)
	}
	v.unchecked = workloadsUnchecked(r, facts, o.query, "pods")
	sortPods(r.Pods, o.sortBy)
	if r.WhatIf != nil {
		sortPods(r.WhatIf.Pods, o.sortBy)
	}
	return r, v, nil
}
