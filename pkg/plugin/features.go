package plugin

import (
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// features lists the optional parts of the plugin. Each is declared in its own feature_*.go file. To remove a feature,
// delete that file and its line here.
var features = []feature{
	controlPlaneFeature,
	explainFeature,
	backtestFeature,
	fleetFeature,
	processesFeature,
	diffFeature,
}

// feature describes what a package under internal/feature adds to the command line. Every field is optional.
type feature struct {
	// command returns the feature's own subcommand.
	command func(*globals) *cobra.Command
	// extendWorkloads adds flags to a command that answers about pods or HPAs. The function that it returns is called
	// once the flags are parsed, to add the feature to the runner.
	extendWorkloads func(*cobra.Command) extension
	// extendPods is like extendWorkloads, for only the commands that answer about pods.
	extendPods func(*cobra.Command) extension
	// analyze takes part in every answer about pods or HPAs, whatever the flags are.
	analyze analysis.Extension
	// checks are the checks that produce the feature's findings.
	checks check.Family
	// flagRules returns the rules that reject a flag which would have no effect. They cover the feature's own flags,
	// and other flags that those make ineffective.
	flagRules func(givenFlags) []flagRule
	// historyFlags names the feature's flags that read the history, as --since does.
	historyFlags []string
}

// extension adds a feature to the runner of one request. It returns an error if the flags conflict.
type extension func(*options, *runner.Runner) error

// allChecks returns the core's checks and those of every feature.
func allChecks(features []feature) *check.Registry {
	return check.Core.With(slicex.Map(features, func(f feature) check.Family { return f.checks })...)
}
