package plugin

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/controlplane"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// controlPlaneFeature adds the control-plane command and its checks.
var controlPlaneFeature = feature{
	command: newControlPlaneCommand,
	checks:  controlplane.Checks,
	flagRules: func(given givenFlags) []flagRule {
		return []flagRule{{"insecure-forward-token", given.offline(), needsCluster}}
	},
}

func newControlPlaneCommand(g *globals) *cobra.Command {
	o := newOptions(g)
	var opts controlplane.Options
	cmd := &cobra.Command{
		Use:     "control-plane [COMPONENT]",
		Aliases: []string{"controlplane"},
		Short:   "Show the control plane's CPU, and what each component is busy with",
		Long: `Measures kube-apiserver, etcd, kube-controller-manager and kube-scheduler for a
short time: their CPU, the API server's busiest calls and clients, and the work
queues. The controller manager and the scheduler are read over a port-forward.`,
		Example: `  # All components, over 10 seconds
  kubectl cpuwhy control-plane

  # Who keeps the API server busy?
  kubectl cpuwhy control-plane apiserver --sample 30s

  # Every queue of the controller manager
  kubectl cpuwhy control-plane controller-manager -o wide`,
		ValidArgsFunction: cobra.FixedCompletions(componentNames(), cobra.ShellCompDirectiveNoFileComp),
		Args:              cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				opts.Only = snapshot.ComponentNamed(args[0])
				if opts.Only == "" {
					names := strings.Join(componentNames(), ", ")
					return fmt.Errorf("%q is not a component; use one of %s", args[0], names)
				}
			}
			r, err := o.newRunner()
			if err := cmp.Or(err, validateSample(opts.Sample)); err != nil {
				return err
			}
			return controlplane.Run(cmd.Context(), r, opts)
		},
	}
	o.addSourceFlags(cmd)
	o.addCommonFlags(cmd)
	cmd.Flags().DurationVar(&opts.Sample, "sample", 10*time.Second, "How long to measure")
	cmd.Flags().BoolVar(&opts.ForwardToken, "insecure-forward-token", false,
		"Send your bearer token over the port-forward, to a server whose certificate cannot be verified")
	return cmd
}

func componentNames() (names []string) {
	for _, component := range snapshot.Components {
		names = append(names, string(component))
	}
	return names
}
