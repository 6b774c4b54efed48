package plugin

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/backtest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
)

// backtestFeature adds --tune, and makes --what-if with --since run a backtest.
var backtestFeature = feature{
	extendWorkloads: addTuneFlag,
	historyFlags:    []string{"tune"},
	flagRules: func(given givenFlags) []flagRule {
		format := given.value("output")
		return []flagRule{
			{"tune", given.has("no-headers") && format != "csv", "has no rows for --no-headers; use -o csv"},
			{"tune", format == "sarif", "cannot go with -o sarif, which holds only findings; use -o json"},
			{"sort-by", given.has("tune"), "has no list to order with --tune"},
		}
	},
}

// tuneHistory is how much history --tune reads without --since. From a file it uses all the history that is there.
const tuneHistory = 7 * 24 * time.Hour

func addTuneFlag(cmd *cobra.Command) extension {
	tune := cmd.Flags().Bool("tune", false, "Find better settings by backtesting the history (7 days by default)")
	return func(o *options, r *runner.Runner) error {
		analyzer := &r.Analyzer
		if *tune && analyzer.WhatIf != nil {
			return errors.New("use one of --tune and --what-if")
		}
		analyzer.Recommend = *tune
		if *tune && !o.fromFiles() && !analyzer.Window.From.IsSet() {
			analyzer.Window.Since = cmp.Or(analyzer.Window.Since, tuneHistory)
		}
		analyzer.Extensions = append(analyzer.Extensions, backtest.Extension(o.progress.Show))
		r.ViewOptions.Custom = append(r.ViewOptions.Custom, backtest.View)
		return nil
	}
}
