// Command kubectl-cpuwhy is a kubectl plugin that explains CPU percentages.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth"

	_ "github.com/cpuwhy/kubectl-cpuwhy/cmd/kubectl-cpuwhy/internal/collector"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // This restores the default handlers, so a second signal ends the process at once.
	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	cmd := plugin.NewCommand(streams)
	// kubectl completes a plugin's arguments by running kubectl_complete-NAME. This binary answers to that name, so a
	// symlink to it is enough to turn on completion.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		cmd.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	os.Exit(plugin.ExitCode(cmd.ExecuteContext(ctx), streams.ErrOut))
}
