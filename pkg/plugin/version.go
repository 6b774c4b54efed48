package plugin

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// releaseVersion is set by the linker for a release and for "make krew-install".
var releaseVersion string

const platform = runtime.GOOS + "/" + runtime.GOARCH

// pluginVersion falls back on the module's version, which "go install" records.
func pluginVersion() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func userAgent() string { return fmt.Sprintf("kubectl-cpuwhy/%s (%s)", pluginVersion(), platform) }

func addVersionCommand(root *cobra.Command) {
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := cmd.OutOrStdout()
			_, err := fmt.Fprintf(out, "kubectl-cpuwhy %s (%s, %s)\n", pluginVersion(), platform, runtime.Version())
			return err
		},
	})
}
