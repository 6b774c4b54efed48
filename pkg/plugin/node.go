package plugin

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func newNodeCommand(g *globals) *cobra.Command {
	o := newOptions(g)
	o.selection.clusterWide = true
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
		RunE: o.runE(snapshot.NodeKind),
	}
	o.addSourceFlags(cmd)
	o.addCommonFlags(cmd)
	o.addWatchFlags(cmd)
	o.addBudgetFlag(cmd)
	o.selection.addSelectorFlags(cmd)
	choiceFlag(cmd, &o.request.SortBy, "sort-by", "Order a list by name, or by the share that is used or requested",
		"name", "cpu", "request")
	return cmd
}

func validateNodeQuery(q snapshot.Query) error {
	for _, target := range q.Targets {
		if target.Type != "" {
			return fmt.Errorf("%s is not a node", target)
		}
	}
	return nil
}
