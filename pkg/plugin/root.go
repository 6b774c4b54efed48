// Package plugin is the kubectl cpuwhy command.
package plugin

import (
	"flag"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/kubeconfig"
)

// NewCommand returns the root command. It does not print the error that it returns; ExitCode does.
func NewCommand(streams genericiooptions.IOStreams) *cobra.Command {
	g := &globals{
		IOStreams:  streams,
		kubeconfig: kubeconfig.New(userAgent(), streams.ErrOut),
		progress:   &output.Progress{Out: streams.ErrOut},
		features:   features,
		checks:     allChecks(features),
	}

	root := &cobra.Command{
		Use:   "kubectl-cpuwhy [NAME | TYPE/NAME | TYPE NAME]",
		Short: "Explain what a CPU percentage is a percentage of",
		Long: `Shows one measured CPU figure against its request, its limit, the HPA's target,
one core and the node, replays the HPA's decision, and says what to do.
It only reads, and installs nothing in the cluster.

A name may be a workload's, a Service's, a pod's, an HPA's or a node's. It takes
every flag of the matching command: pod, hpa or node.`,
		Example: `  # Why is its CPU what it is?
  kubectl cpuwhy api

  # What needs attention in this namespace?
  kubectl cpuwhy -n shop

  # Why does this HPA scale, or not?
  kubectl cpuwhy hpa api

  # Try it without a cluster
  kubectl cpuwhy --demo checkout`,
		Annotations:       map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl cpuwhy"},
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			quietLogs(cmd)
			return refuseIneffectiveFlags(cmd, g.features)
		},
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		err = fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
		if cmd == root {
			return withCommandHint(root, root.Flags().Args(), err)
		}
		return err
	})
	const (
		helpTopics  = "{{if .HasHelpSubCommands}}"
		optionsHint = "\n\nAll of kubectl's connection flags work too; \"kubectl cpuwhy options\" lists them."
	)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), helpTopics, optionsHint+helpTopics, 1))

	acceptNames(root, g)
	connection := connectionFlags(g.kubeconfig)
	root.PersistentFlags().AddFlagSet(connection)
	root.AddCommand(newPodCommand(g), newHPACommand(g), newNodeCommand(g), newOptionsCommand(connection))
	for _, f := range g.features {
		if f.command != nil {
			root.AddCommand(f.command(g))
		}
	}
	addVersionCommand(root)
	addCompletions(root, g)
	return root
}

// globals are what all commands share.
type globals struct {
	genericiooptions.IOStreams
	kubeconfig *kubeconfig.Config
	progress   *output.Progress
	features   []feature
	// checks are those of the core and of all features.
	checks *check.Registry
}

// connectionFlags are kubectl's own, with all but the everyday ones hidden from help.
func connectionFlags(config *kubeconfig.Config) *pflag.FlagSet {
	flags := config.Flags
	logging := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(logging)
	flags.AddGoFlag(logging.Lookup("v"))
	flags.Lookup("v").Usage = "Log level; 6 shows each request"
	flags.Lookup("namespace").Usage = "The namespace to look in"
	flags.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "namespace" && f.Name != "context" })
	return flags
}

// quietLogs silences client-go unless -v asks for it: each of its errors reaches the user as a gap or an error.
func quietLogs(cmd *cobra.Command) {
	if !cmd.Flags().Changed("v") {
		klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	}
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
