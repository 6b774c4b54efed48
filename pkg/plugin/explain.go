package plugin

import "github.com/spf13/cobra"

func addExplainCommand(*cobra.Command, *globals) {}
