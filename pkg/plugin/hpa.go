package plugin

import (
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func newHPACommand(g *globals) *cobra.Command {
	o := newOptions(g)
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
		RunE: o.runE(snapshot.HPAKind),
	}
	o.addWorkloadFlags(cmd)
	cmd.Flags().StringVarP(&o.request.Container, "container", "c", "", "The container for --what-if or --tune")
	choiceFlag(cmd, &o.request.SortBy, "sort-by", "Order a list by name, CPU utilization or replicas",
		"name", "cpu", "replicas")
	return cmd
}
