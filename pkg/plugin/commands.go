package plugin

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func newPodCommand(g *globals) *cobra.Command {
	o := newOptions(g)
	cmd := &cobra.Command{
		Use:     "pod [NAME | TYPE/NAME]...",
		Aliases: []string{"pods", "po"},
		Short:   "Show CPU usage against the HPA target, request, limit, core and node",
		Long: `Shows the CPU usage of a workload or a pod against its HPA's target, its
request, its limit, one core (top's Irix mode) and the node (Solaris mode), and
whether it is throttled or waits for a CPU now. A namespace opens with the
workloads that need attention.`,
		Example: `  # One pod, in full
  kubectl cpuwhy pod api-5ddc98fb69-x2k4p

  # The pods of a workload, a Service, a label, or the whole cluster
  kubectl cpuwhy pod deploy/api
  kubectl cpuwhy pod svc/api
  kubectl cpuwhy pod -l app=api
  kubectl cpuwhy pod -A

  # The processes and threads of the busiest pod, by running a script in it
  kubectl cpuwhy pod deploy/api --processes

  # Follow a rollout, or look at last night's
  kubectl cpuwhy pod deploy/api -w
  kubectl cpuwhy pod deploy/api --since 24h

  # Write up an incident, in local time, for a ticket or as a page
  kubectl cpuwhy pod deploy/api --since-time 02:00 --until 04:00 -o markdown
  kubectl cpuwhy pod deploy/api --since-time 02:00 --until 04:00 -o html > incident.html

  # Where can requests safely go down? Add it up by team, and write the patches
  kubectl cpuwhy pod -A --tune --group-by team --patches patches/

  # Keep the evidence, and read it later without the cluster
  kubectl cpuwhy pod deploy/api --save incident.json
  kubectl cpuwhy pod -f incident.json

  # Check manifests before they are applied
  kubectl cpuwhy pod -R -f manifests/ --fail-on warning
  kubectl cpuwhy pod -k overlays/prod -o sarif`,
		RunE: o.runE(snapshot.PodKind),
	}
	o.addPodFlags(cmd)
	choiceFlag(cmd, &o.request.SortBy, "sort-by", "Order a list by name, or by usage, its percentages or throttling",
		"name", "cpu", "request", "limit", "target", "throttling")
	return cmd
}

func (o *options) addPodFlags(cmd *cobra.Command) {
	o.addWorkloadFlags(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&o.request.Sample, "sample", 0, "Measure usage and throttling for this long, like 30s")
	flags.StringVarP(&o.request.Container, "container", "c", "", "Show only this container")
	flags.BoolVar(&o.containers, "containers", false, "In a list, show a row for each container")
	for _, f := range o.features {
		if f.extendPods != nil {
			o.extensions = append(o.extensions, f.extendPods(cmd))
		}
	}
}

func newHPACommand(g *globals) *cobra.Command {
	o := newOptions(g)
	cmd := &cobra.Command{
		Use:     "hpa [NAME | TYPE/NAME]...",
		Aliases: []string{"hpas", "horizontalpodautoscaler", "horizontalpodautoscalers"},
		Short:   "Replay a HorizontalPodAutoscaler's decision, step by step",
		Long: `Repeats the HPA controller's arithmetic on the same pods and samples, shows each
step, and says at which reading it would next scale up or down.
Several HPAs get a row each, with the reason.`,
		Example: `  # One HPA, step by step
  kubectl cpuwhy hpa api

  # The HPA that scales a workload
  kubectl cpuwhy hpa deploy/api

  # What would it do with a smaller request, or twice the load?
  kubectl cpuwhy hpa api --what-if request=200m,load=2

  # Why did it scale last night?
  kubectl cpuwhy hpa api --since 24h

  # What would last week have been like with other settings, and which are best?
  kubectl cpuwhy hpa api --since 7d --what-if target=60,request=400m
  kubectl cpuwhy hpa api --since 7d --tune

  # All HPAs, starting with those that need attention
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

func newNodeCommand(g *globals) *cobra.Command {
	o := newOptions(g)
	o.selection.clusterWide = true
	cmd := &cobra.Command{
		Use:     "node [NAME]...",
		Aliases: []string{"nodes", "no"},
		Short:   "Show whether a node is full, who uses it, and what still fits",
		Long: `Shows a node's CPU usage, requests and limits against its capacity and
allocatable, its biggest users, and the largest request that still fits.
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
	choiceFlag(cmd, &o.request.SortBy, "sort-by",
		"Order a list by name, or by the percentage that is used or requested", "name", "cpu", "request")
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

func newOptionsCommand(connection *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "options",
		Short: "List the connection flags that all commands take",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			connection.VisitAll(func(f *pflag.Flag) { f.Hidden = false })
			_, err := fmt.Fprint(cmd.OutOrStdout(), connection.FlagUsagesWrapped(100))
			return err
		},
	}
}

// releaseVersion is set by the linker in release builds and in "make krew-install".
var releaseVersion string

const platform = runtime.GOOS + "/" + runtime.GOARCH

// pluginVersion returns releaseVersion, or else the module version that "go install" records, or else "devel".
var pluginVersion = sync.OnceValue(func() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
})

func userAgent() string { return fmt.Sprintf("kubectl-cpuwhy/%s (%s)", pluginVersion(), platform) }

func addVersionCommand(root *cobra.Command) {
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := cmd.OutOrStdout()
			_, err := fmt.Fprintf(out, "kubectl-cpuwhy %s (%s, %s)\n", pluginVersion(), platform, runtime.Version())
			return err
		},
	})
}
