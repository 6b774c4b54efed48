package plugin

import "github.com/spf13/cobra"

func addNodeCommand(*cobra.Command, *globals) {}
