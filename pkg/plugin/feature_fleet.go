package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/fleet"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
)

// fleetFeature makes --tune work for many workloads, and adds --group-by, --patches and -o csv to it.
var fleetFeature = feature{
	extendWorkloads: addFleetFlags,
	flagRules: func(given givenFlags) []flagRule {
		notTuning, isCSV := !given.has("tune"), given.value("output") == "csv"
		return []flagRule{
			{"group-by", notTuning, "needs --tune"},
			{"patches", notTuning, "needs --tune"},
			{"output", notTuning && isCSV, "csv needs --tune; --no-headers prints a list's rows"},
		}
	},
}

func addFleetFlags(cmd *cobra.Command) extension {
	groupBy := cmd.Flags().String("group-by", "", "Add up the savings of --tune by this `label`, and not by namespace")
	patches := cmd.Flags().String("patches", "", "Write the advice of --tune to this `directory`, as kustomize patches")
	cobra.CheckErr(cmd.MarkFlagDirname("patches"))
	return func(o *options, r *runner.Runner) error {
		switch {
		case cmd.Flags().Changed("group-by") && len(validation.IsQualifiedName(*groupBy)) > 0:
			return fmt.Errorf("--group-by=%s is not the key of a label, like team", *groupBy)
		case cmd.Flags().Changed("patches") && *patches == "":
			return errors.New("--patches needs the name of a directory")
		case !r.Analyzer.Recommend:
			return nil
		}
		r.Analyzer.GroupBy = *groupBy
		options := fleet.Options{Patches: *patches, AsList: o.printer.Format == "csv"}
		o.answer = func(ctx context.Context) error { return fleet.Run(ctx, r, options) }
		return nil
	}
}
