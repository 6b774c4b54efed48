package plugin

import (
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// features are all that the plugin has beside its core. Each is registered in a file of its own in this directory.
var features = []feature{
	controlPlaneFeature,
	explainFeature,
	backtestFeature,
}

// feature is what a directory under internal/feature adds to the command line. Every field is optional.
type feature struct {
	// command returns a command of its own.
	command func(*globals) *cobra.Command
	// extendWorkloads adds flags to a command that answers about pods or HPAs. The function that it returns is called
	// once the flags are parsed, to add the feature to the runner.
	extendWorkloads func(*cobra.Command) extension
	// checks are its findings.
	checks check.Family
	// flagRules say when one of its flags would have no effect, or would leave another with none.
	flagRules func(givenFlags) []flagRule
	// historyFlags are those of its flags that read the history, as --since does.
	historyFlags []string
}

// extension adds a feature to the runner of one request. It returns an error if the flags do not go together.
type extension func(*options, *runner.Runner) error

// allChecks returns the core's checks and those of every feature.
func allChecks(features []feature) *check.Registry {
	return check.Core.With(slicex.Map(features, func(f feature) check.Family { return f.checks })...)
}
