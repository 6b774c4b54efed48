package plugin

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/diff"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// diffFeature adds the diff command and its check, and makes pod and hpa point to that command.
var diffFeature = feature{
	command: newDiffCommand,
	checks:  diff.Checks,
	analyze: diff.SuggestForMixedInput,
	flagRules: func(given givenFlags) (rules []flagRule) {
		if given.cmd.Name() != "diff" {
			return nil
		}
		rules = append(rules, flagRule{"no-headers", true, "has no list to print in diff; use -o json"})
		for _, flag := range prometheusFlags {
			rules = append(rules, flagRule{flag, !slices.ContainsFunc(windowFlags, given.has), "needs --since"})
		}
		return rules
	},
}

func newDiffCommand(g *globals) *cobra.Command {
	o := newOptions(g)
	manifests := files.Input{ToApply: true}
	cmd := &cobra.Command{
		Use:   "diff (-f FILE | -k DIR)",
		Short: "Show what applying manifests would do to the CPU of what runs",
		Long: `Pairs the workloads, autoscalers, quotas and LimitRanges in the files with the
live ones. For each workload that changes, it shows the replicas that it would
settle at, the CPU that it would request, and the findings that the change
brings or ends. It applies nothing, and reads only the files' namespaces.`,
		Example: `  # What would this change do at the present load?
  kubectl cpuwhy diff -f deploy.yaml

  # And at last week's peak? Fail if it brings a warning
  kubectl cpuwhy diff -k overlays/prod --since 7d --fail-on warning

  # A comment for a pull request, in a pipeline that cannot reach the cluster
  kubectl cpuwhy pod -n shop --save shop.json
  helm template shop chart/ | kubectl cpuwhy diff -f - --base shop.json -o markdown`,
		Annotations: map[string]string{offlineFlagAnnotation: "base"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := validateManifests(&manifests, o.input, args); err != nil {
				return err
			}
			r, err := o.newRunner()
			if err != nil {
				return err
			}
			if err := o.configureRunner(r); err != nil {
				return err
			}
			if err := o.validateWindow(r.Analyzer.Window); err != nil {
				return err
			}
			return diff.Run(cmd.Context(), r, func(namespace string) source.Source {
				manifests.Namespace = namespace
				return o.filesSource(manifests)
			})
		},
	}
	flags := cmd.Flags()
	addInputFlags(flags, &manifests, "The manifests to compare: a file, a directory or -")
	flags.StringArrayVar(&o.input.Paths, "base", nil,
		"Compare with this `file` instead of the cluster: a snapshot, or \"kubectl get -o yaml\" output")
	flags.StringVar(&o.request.SavePath, "save", "", "Also write what runs to this `file`, for --base")
	o.addCommonFlags(cmd)
	o.addWindowFlags(cmd)
	addPrometheusFlags(flags, &o.prometheus)
	return cmd
}

// validateManifests takes the arguments that a shell has expanded from -f, and checks the flags that name the files.
func validateManifests(manifests *files.Input, base files.Input, args []string) error {
	names := takeGlobbed(manifests, args)
	switch {
	case len(names) > 0:
		return fmt.Errorf("diff takes no names, but got %q; give the manifests with -f or -k", names[0])
	case !namesFiles(*manifests):
		return errors.New("diff needs the manifests to compare: -f FILE, -f DIRECTORY or -k DIRECTORY")
	case slices.Contains(manifests.Paths, files.Stdin) && slices.Contains(base.Paths, files.Stdin):
		return errors.New("only one of -f and --base can be standard input")
	}
	return validateInput(*manifests)
}
