package plugin

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
)

// cpuAmount is a flag that takes an amount of CPU. It stays nil without the flag.
type cpuAmount struct{ millicores **int64 }

func addCPUFlag(cmd *cobra.Command, millicores **int64, name, usage string) {
	cmd.Flags().Var(cpuAmount{millicores}, name, usage)
}

func addBudgetFlag(cmd *cobra.Command, millicores **int64) {
	addCPUFlag(cmd, millicores, "node-budget", "The most CPU that a node's requests may add up to, like 3 or 2500m")
}

func (cpuAmount) Type() string { return "quantity" }

func (cpuAmount) String() string { return "" }

func (a cpuAmount) Set(text string) error {
	if *a.millicores = cpu.Parse(text); *a.millicores == nil || **a.millicores == 0 {
		return errors.New("give an amount of CPU above zero, like 3 or 250m")
	}
	return nil
}
