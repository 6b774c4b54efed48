package plugin

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

type nodeOptions struct {
	runner
	selection selection
	analysis  analysis.Options
	budget    *int64
	sortBy    string

	query snapshot.Query
}

func newNodeCommand(g *globals) *cobra.Command {
	o := &nodeOptions{runner: newRunner(g), selection: selection{clusterWide: true}}
	cmd := &cobra.Command{
		Use:     "node [NAME]...",
		Aliases: []string{"nodes", "no"},
		Short:   "Show whether a node is full, who uses it, and what still fits",
		Long: `Shows a node's CPU use, requests and limits against its capacity and allocatable,
its biggest users, and the largest request that still fits.
Several nodes get a row each, worst first.`,
		Example: `  # One node, in full
  kubectl cpuwhy node worker-1

  # Fail if the requests on a control plane node add up to more than 3 cores
  kubectl cpuwhy node -l node-role.kubernetes.io/control-plane --node-budget 3 --fail-on warning`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.selection.run(cmd.Context(), o, snapshot.NodeKind, args, &o.source)
		},
	}
	o.addFlags(cmd)
	o.selection.addSelectorFlags(cmd)
	addBudgetFlag(cmd, &o.budget)
	o.watch.addFlags(cmd)
	addNodeCPUsFlag(cmd, &o.analysis)
	orders := []string{"name", "cpu", "request"}
	choiceFlag(cmd, &o.sortBy, "sort-by", "Order a list by name, or by the share that is used or requested", orders...)
	return cmd
}

func (o *nodeOptions) ask(ctx context.Context, q snapshot.Query) error {
	if err := cmp.Or(o.complete(), validateNodeCPUs(o.analysis)); err != nil {
		return err
	}
	for _, target := range q.Targets {
		if target.Type != "" {
			return fmt.Errorf("%s is not a node", target)
		}
	}
	o.query = q
	return o.run(ctx, o.read)
}

func (o *nodeOptions) read(ctx context.Context) (reading, error) {
	facts, err := o.source.read(ctx, func(client *cluster.Client) (*snapshot.Snapshot, error) {
		return client.ReadNodes(ctx, o.query)
	})
	return reading{facts, func() (*report.Report, view, error) { return o.answer(facts) }}, err
}

func (o *nodeOptions) answer(facts *snapshot.Snapshot) (*report.Report, view, error) {
	v, nodes := view{draw: text.Nodes, options: text.Options{Sorted: o.sortBy != ""}}, facts.Nodes
	if !o.source.live() {
		var err error
		if nodes, err = snapshot.FindNodes(nodes, o.query); err != nil {
			return nil, v, err
		}
	}
	r := analysis.Nodes(snapshot.NewIndex(facts), nodes, o.analysis, o.budget)
	if len(nodes) == 0 {
		v.empty = "No nodes found."
	}
	v.unchecked = nodesUnchecked(r.Nodes, o.budget != nil)
	sortRows(r.Nodes, o.sortBy, func(n *report.Node) (snapshot.Key, *float64) {
		if o.sortBy == "request" {
			return snapshot.Key{Name: n.Name}, n.RequestedPercentOf.NodeAllocatable
		}
		return snapshot.Key{Name: n.Name}, n.PercentOf.NodeAllocatable
	})
	return r, v, nil
}
