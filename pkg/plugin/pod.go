package plugin

import (
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func newPodCommand(g *globals) *cobra.Command {
	o := newOptions(g)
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
		RunE: o.runE(snapshot.PodKind),
	}
	o.addPodFlags(cmd)
	choiceFlag(cmd, &o.request.SortBy, "sort-by", "Order a list by name, or by use, its percentages or throttling",
		"name", "cpu", "request", "limit", "target", "throttling")
	return cmd
}

func (o *options) addPodFlags(cmd *cobra.Command) {
	o.addWorkloadFlags(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&o.request.Sample, "sample", 0, "Measure use and throttling over this long from now, like 30s")
	flags.StringVarP(&o.request.Container, "container", "c", "", "Show only this container")
	flags.BoolVar(&o.containers, "containers", false, "Give a list a row for each container")
}
