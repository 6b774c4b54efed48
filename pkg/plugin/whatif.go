package plugin

import (
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
)

func addWhatIfFlag(*cobra.Command, *diagnose.Options) {}
