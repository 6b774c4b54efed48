package plugin

import "github.com/spf13/cobra"

func userAgent() string { return "kubectl-cpuwhy" }

func addVersionCommand(*cobra.Command) {}
