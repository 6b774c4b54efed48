package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// explainFeature adds the explain command and its checks.
var explainFeature = feature{command: newExplainCommand, checks: explain.Checks}

func newExplainCommand(g *globals) *cobra.Command {
	o := newOptions(g)
	var given explain.Given
	cmd := &cobra.Command{
		Use:   "explain [FILE | -]...",
		Short: "Answer from pasted terminal output, with no cluster",
		Long: `Reads text as people paste it into a ticket or a chat, and gives the same views
and findings as a live run. It reads top, ps, mpstat, iostat, docker stats,
crictl stats, k9s, kube-capacity, kubectl top, get and describe of pods, HPAs and
nodes, describe quota, events, alerts, Grafana's CPU table, cpu.stat, cAdvisor's
counters, YAML and JSON, in any mix and with prose around them. It names each
line with figures that it cannot read. It also reads the output of the kubectl
debug command that --processes gives for an image without a shell.`,
		Example: `  # From the clipboard, or from a file
  pbpaste | kubectl cpuwhy explain
  kubectl cpuwhy explain ticket.txt

  # Add what the text lacks
  kubectl cpuwhy explain top.txt --node-cpus 4 --cpu-limit 500m`,
		RunE: func(cmd *cobra.Command, args []string) error { return runExplain(cmd.Context(), o, given, args) },
	}
	o.addCommonFlags(cmd)
	o.addBudgetFlag(cmd)
	addCPUFlag(cmd, &given.Request, "cpu-request", "The CPU request, if the text lacks it")
	addCPUFlag(cmd, &given.Limit, "cpu-limit", "The CPU limit, if the text lacks it")
	choiceFlag(cmd, &given.TopMode, "top-mode", "top's mode, if its figures do not show it",
		report.Irix, report.Solaris)
	return cmd
}

func runExplain(ctx context.Context, o *options, given explain.Given, paths []string) error {
	if err := cmp.Or(o.printer.Validate(), o.validateNodeCPUs()); err != nil {
		return err
	}
	if given.Request != nil && given.Limit != nil && *given.Request > *given.Limit {
		return errors.New("--cpu-request is above --cpu-limit, which Kubernetes does not allow")
	}
	given.NeedsOutput = o.printer.FailOn != ""
	if len(paths) == 0 {
		paths = []string{files.Stdin}
	}
	if slices.Contains(paths, files.Stdin) {
		promptForPaste(o.IOStreams)
	}
	answer, err := interrupt.Run(ctx, func() (output.Answer, error) {
		texts, err := explain.ReadTexts(paths, o.In)
		if err != nil {
			return output.Answer{}, err
		}
		return explain.Answer(o.analyzer(), texts, given)
	})
	if err != nil {
		return err
	}
	return o.printer.Finish(ctx, answer)
}

// promptForPaste tells the user how to end the input, if standard input is a terminal.
func promptForPaste(streams genericiooptions.IOStreams) {
	file, isFile := streams.In.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return
	}
	end := "Ctrl-D"
	if runtime.GOOS == "windows" {
		end = "Ctrl-Z and Enter"
	}
	_, _ = fmt.Fprintf(streams.ErrOut, "Paste the text, then press Enter and %s.\n", end)
}
