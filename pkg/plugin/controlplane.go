package plugin

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

type controlPlaneOptions struct {
	runner
	analysis analysis.Options
	reading  cluster.ControlPlaneOptions
}

func newControlPlaneCommand(g *globals) *cobra.Command {
	o := &controlPlaneOptions{runner: newRunner(g)}
	cmd := &cobra.Command{
		Use:     "control-plane [COMPONENT]",
		Aliases: []string{"controlplane"},
		Short:   "Show the control plane's CPU, and what each component is busy with",
		Long: `Measures kube-apiserver, etcd, kube-controller-manager and kube-scheduler over a
window from now: their CPU, the API server's busiest calls and clients, and the
controllers' work queues. The last two are read over a port-forward.`,
		Example: `  # All components, over 10 seconds
  kubectl cpuwhy control-plane

  # Who keeps the API server busy?
  kubectl cpuwhy control-plane apiserver --sample 30s

  # Every queue of the controller manager
  kubectl cpuwhy control-plane controller-manager -o wide`,
		ValidArgsFunction: cobra.FixedCompletions(componentNames(), cobra.ShellCompDirectiveNoFileComp),
		Args:              cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(args); err != nil {
				return err
			}
			return o.run(cmd.Context(), o.read)
		},
	}
	o.addFlags(cmd)
	addNodeCPUsFlag(cmd, &o.analysis)
	cmd.Flags().DurationVar(&o.reading.Sample, "sample", 10*time.Second, "How long to measure")
	cmd.Flags().BoolVar(&o.reading.ForwardToken, "insecure-forward-token", false,
		"Send your bearer token over the port-forward, to a server whose certificate cannot be verified")
	return cmd
}

func componentNames() (names []string) {
	for _, component := range snapshot.Components {
		names = append(names, string(component))
	}
	return names
}

func (o *controlPlaneOptions) complete(args []string) error {
	if len(args) == 1 {
		if o.reading.Only = snapshot.ComponentNamed(args[0]); o.reading.Only == "" {
			return fmt.Errorf("%q is not a component; use one of %s", args[0], strings.Join(componentNames(), ", "))
		}
	}
	return cmp.Or(o.runner.complete(), validateNodeCPUs(o.analysis), validateSample(o.reading.Sample))
}

func validateSample(window time.Duration) error {
	if window < time.Second || window > time.Hour {
		return fmt.Errorf("--sample=%s is not between 1s and 1h; try 30s", window)
	}
	return nil
}

func (o *controlPlaneOptions) read(ctx context.Context) (reading, error) {
	facts, err := o.source.read(ctx, func(client *cluster.Client) (*snapshot.Snapshot, error) {
		return client.ReadControlPlane(ctx, o.reading)
	})
	return reading{facts, func() (*report.Report, view, error) {
		r := analysis.ControlPlane(snapshot.NewIndex(facts), o.reading.Only, o.analysis)
		return r, view{draw: text.ControlPlane, unchecked: componentsUnchecked(r.Components)}, nil
	}}, err
}
