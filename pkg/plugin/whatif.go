package plugin

import (
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
)

// whatIfFlag may be given more than once.
type whatIfFlag struct{ change **whatif.Change }

func addWhatIfFlag(cmd *cobra.Command, analysis *analysis.Options) {
	const usage = "Replay with a change, like request=200m,target=60; also limit, replicas, load, min, max, " +
		"up-window and down-window. With --since, a backtest"
	cmd.Flags().Var(whatIfFlag{&analysis.WhatIf}, "what-if", usage)
}

func (whatIfFlag) Type() string { return "settings" }

func (whatIfFlag) String() string { return "" }

func (f whatIfFlag) Set(text string) error {
	if *f.change == nil {
		*f.change = &whatif.Change{}
	}
	return (*f.change).Parse(text)
}
