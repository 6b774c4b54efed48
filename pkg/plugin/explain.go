package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

type explainOptions struct {
	output
	analysis analysis.Options
	given    analysis.Pasted
	rules    snapshot.Given
}

func newExplainCommand(g *globals) *cobra.Command {
	o := &explainOptions{output: output{globals: g}}
	cmd := &cobra.Command{
		Use:   "explain [FILE | -]...",
		Short: "Answer from pasted terminal output, with no cluster",
		Long: `Reads text as people paste it into a ticket or a chat, and gives the same views
and findings as a live run. It knows top, ps, mpstat, iostat, docker stats,
crictl stats, k9s, kube-capacity, kubectl top, get and describe of pods, HPAs and
nodes, describe quota, events, alerts, Grafana's CPU table, cpu.stat, cAdvisor's
counters, YAML and JSON, in any mix and with prose around them. It names each
line with figures that it cannot read.`,
		Example: `  # From the clipboard, or from a file
  pbpaste | kubectl cpuwhy explain
  kubectl cpuwhy explain ticket.txt

  # Add what the text lacks
  kubectl cpuwhy explain top.txt --node-cpus 4 --cpu-limit 500m`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(o.complete(), validateNodeCPUs(o.analysis)); err != nil {
				return err
			}
			if o.given.Request != nil && o.given.Limit != nil && *o.given.Request > *o.given.Limit {
				return errors.New("--cpu-request is above --cpu-limit, which Kubernetes does not allow")
			}
			r, err := interruptible(cmd.Context(), func() (*report.Report, error) { return o.explain(args) })
			if err != nil {
				return err
			}
			v := view{draw: text.Explain, notice: rulesNotice(o.rules), unchecked: pasteUnchecked(r)}
			return o.finish(cmd.Context(), r, v)
		},
	}
	o.addFlags(cmd)
	addGivenFlags(cmd, &o.rules)
	addNodeCPUsFlag(cmd, &o.analysis)
	addBudgetFlag(cmd, &o.given.Budget)
	addCPUFlag(cmd, &o.given.Request, "cpu-request", "The request, where the text lacks it")
	addCPUFlag(cmd, &o.given.Limit, "cpu-limit", "The limit, where the text lacks it")
	modes := []report.TopMode{report.Irix, report.Solaris}
	choiceFlag(cmd, &o.given.TopMode, "top-mode", "top's mode, where its figures do not show it", modes...)
	return cmd
}

func (o *explainOptions) explain(paths []string) (*report.Report, error) {
	if len(paths) == 0 {
		paths = []string{files.Stdin}
	}
	if file, ok := o.In.(*os.File); ok && slices.Contains(paths, files.Stdin) && term.IsTerminal(int(file.Fd())) {
		end := "Ctrl-D"
		if runtime.GOOS == "windows" {
			end = "Ctrl-Z and Enter"
		}
		_, _ = fmt.Fprintf(o.ErrOut, "Paste the text, then press Enter and %s.\n", end)
	}
	contents, err := files.ReadTexts(paths, o.In, paste.MaxBytes)
	if err != nil {
		return nil, err
	}
	texts := make([]paste.Text, len(paths))
	for i, path := range paths {
		texts[i] = paste.Text{Name: files.DisplayName(path), Content: contents[i]}
	}
	facts, err := paste.Read(texts, paste.Given{
		Request: o.given.Request, Limit: o.given.Limit, Given: o.rules, NeedsOutput: o.failOn != "",
	})
	if err != nil {
		return nil, err
	}
	return analysis.Explain(snapshot.NewIndex(facts), o.analysis, o.given), nil
}
