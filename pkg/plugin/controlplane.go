package plugin

import "github.com/spf13/cobra"

func addControlPlaneCommand(*cobra.Command, *globals) {}
