package plugin

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/processes"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
)

// processesFeature adds --processes and its checks, and suggests the flag in other answers.
var processesFeature = feature{
	extendPods: addProcessesFlag,
	analyze:    processes.Suggest,
	checks:     processes.Checks,
	flagRules: func(given givenFlags) (rules []flagRule) {
		const because = "looks into one container once, so it cannot go with --"
		others := []string{"watch", "sample", "what-if", "tune", "sort-by", "containers"}
		for _, other := range slices.Concat(others, windowFlags) {
			isGiven := given.cmd.Flags().Changed(other) && given.cmd.Flag(other).Value.String() != "false"
			rules = append(rules, flagRule{"processes", isGiven, because + other})
		}
		return rules
	},
}

func addProcessesFlag(cmd *cobra.Command) extension {
	asked := cmd.Flags().Bool("processes", false,
		"Show the busiest pod's processes and threads. This runs a script in its container")
	return func(o *options, r *runner.Runner) error {
		switch {
		case !*asked:
			return nil
		case o.live() && r.Analyzer.Query.IsWhole():
			return errors.New("--processes runs a script in a container, so name a workload or a pod, or use -l")
		}
		r.Analyzer.Processes = true
		o.answer = func(ctx context.Context) error { return processes.Run(ctx, r) }
		return nil
	}
}
