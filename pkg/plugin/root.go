// Package plugin defines the commands and flags of kubectl cpuwhy.
package plugin

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/kubeconfig"
)

// NewCommand returns the root command. The command does not print its errors; pass them to ExitCode for that.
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
It changes nothing and installs nothing in the cluster. Only --processes runs
anything in a container: one fixed script, which reads /proc.

A name may be a workload's, a Service's, a pod's, an HPA's or a node's. It takes
every flag of the matching command: pod, hpa or node.

"kubectl cpuwhy help FINDING-ID" explains a finding, such as throttled.`,
		Example: `  # Why is its CPU what it is?
  kubectl cpuwhy api

  # Which process or thread uses it?
  kubectl cpuwhy api --processes

  # What needs attention in this namespace?
  kubectl cpuwhy -n shop

  # Why does this HPA scale, or not?
  kubectl cpuwhy hpa api

  # What happened last night? Write it up for the post-mortem
  kubectl cpuwhy api --since-time 02:00 --until 04:00 -o html > incident.html

  # Where can requests safely go down, and by how much?
  kubectl cpuwhy -A --tune

  # What would this manifest do to what runs?
  kubectl cpuwhy diff -f deploy.yaml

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

	addNameLookup(root, g)
	connection := connectionFlags(g.kubeconfig)
	root.PersistentFlags().AddFlagSet(connection)
	root.AddCommand(newPodCommand(g), newHPACommand(g), newNodeCommand(g), newOptionsCommand(connection))
	for _, f := range g.features {
		if f.command != nil {
			root.AddCommand(f.command(g))
		}
	}
	addVersionCommand(root)
	root.SetHelpCommand(newHelpCommand(g.checks))
	addCompletions(root, g)
	return root
}

// These are the exit codes of the plugin.
const (
	exitAnswered    = 0
	exitError       = 1
	exitFinding     = 3
	exitInterrupted = 130
)

// ExitCode returns the exit code for the error that the command returned. It writes a real failure to stderr, on one
// line.
func ExitCode(err error, stderr io.Writer) int {
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE):
		return exitAnswered
	case errors.Is(err, output.ErrFailOn):
		return exitFinding
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	_, _ = fmt.Fprintln(stderr, "error:", strings.Join(strings.Fields(report.Printable(err.Error())), " "))
	return exitError
}

// globals holds the state that all commands share.
type globals struct {
	genericiooptions.IOStreams
	kubeconfig *kubeconfig.Config
	progress   *output.Progress
	features   []feature
	// checks holds the checks of the core and of all features.
	checks *check.Registry
}

// connectionFlags returns kubectl's connection flags and -v. Help shows only --namespace and --context.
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

// quietLogs silences client-go's logging unless the user gave -v. Nothing is lost, because each of its errors also
// reaches the user as a gap or as an error.
func quietLogs(cmd *cobra.Command) {
	if !cmd.Flags().Changed("v") {
		klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	}
}
