package plugin

import (
	"errors"
	"regexp"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
)

// nodeBudget is the value of --node-budget.
type nodeBudget struct {
	// millicores is nil without the flag.
	millicores *int64
}

func (b *nodeBudget) addFlag(cmd *cobra.Command) {
	cmd.Flags().Var(b, "node-budget", "The most CPU that a node's requests may add up to, like 3 or 2500m")
}

func (b *nodeBudget) Type() string { return "quantity" }

func (b *nodeBudget) String() string {
	if b.millicores == nil {
		return ""
	}
	return cpu.Format(*b.millicores)
}

// budgetSyntax is narrower than a quantity, where 3M and 3Gi are valid amounts of CPU.
var budgetSyntax = regexp.MustCompile(`^[0-9.]+m?$`)

func (b *nodeBudget) Set(text string) error {
	errBudget := errors.New("give an amount of CPU above zero, like 3 or 2500m")
	if !budgetSyntax.MatchString(text) {
		return errBudget
	}
	q, err := resource.ParseQuantity(text)
	if err != nil || q.Sign() <= 0 || q.CmpInt64(maxNodeCPUs) > 0 {
		return errBudget
	}
	b.millicores = new(q.MilliValue())
	return nil
}
