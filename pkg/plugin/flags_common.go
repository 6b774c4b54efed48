package plugin

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxNodeCPUs bounds --node-cpus. It is far more than any machine has, and far too small to cause an overflow.
const maxNodeCPUs = 100_000

// addCommonFlags adds the flags of every command that prints a report: the output flags, and the flags that change how
// the facts are judged.
func (o *options) addCommonFlags(cmd *cobra.Command) {
	o.addOutputFlags(cmd)
	flags := cmd.Flags()
	flags.Int64Var(&o.request.NodeCPUs, "node-cpus", 0, "The node's number of CPUs, if it cannot be read")
	flags.Var(ignoreFlag{&o.request.Given.Ignores, o.checks}, "ignore",
		"Findings to hide and not fail on, like no-request; or use the annotation "+snapshot.IgnoreAnnotation)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("ignore",
		cobra.FixedCompletions(o.checks.IDs(), cobra.ShellCompDirectiveNoFileComp)))
	flags.Var((*versionFlag)(&o.request.Given.Minor), "kubernetes-version",
		fmt.Sprintf("The version to assume for files and pastes (default: a snapshot's own, or 1.%d)",
			snapshot.NewestMinor))
}

func (o *options) validateNodeCPUs() error {
	if cpus := o.request.NodeCPUs; cpus < 0 || cpus > maxNodeCPUs {
		return fmt.Errorf("--node-cpus=%d is not a number of CPUs; nproc on the node prints it", cpus)
	}
	return nil
}

func (o *options) addOutputFlags(cmd *cobra.Command) {
	o.printer.Color = "auto"
	cmd.Flags().StringVarP(&o.printer.Format, "output", "o", "",
		"Output `format`: wide, markdown, html, json, yaml, csv, sarif, jsonpath=..., go-template=...")
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(output.Formats, directive)))
	cmd.Flags().BoolVar(&o.printer.NoHeaders, "no-headers", false, "Print only the rows of the list")
	choiceFlag(cmd, &o.printer.Color, "color", "When to use colour", "auto", "always", "never")
	severities := []report.Severity{report.Warning, report.Critical}
	choiceFlag(cmd, &o.printer.FailOn, "fail-on", "Exit with 3 on a finding this severe or worse", severities...)
}

func (o *options) addWatchFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "Keep refreshing the view, with a sparkline for each pod")
	cmd.Flags().DurationVar(&o.interval, "interval", 15*time.Second, "How often -w reads the cluster")
}

func (o *options) validateWatch() error {
	switch {
	case !o.watch:
	case !o.live():
		return errors.New("-w needs a cluster; a file does not change")
	case o.interval < time.Second:
		return errors.New("--interval must be at least 1s")
	}
	return nil
}

func (o *options) addBudgetFlag(cmd *cobra.Command) {
	addCPUFlag(cmd, &o.request.NodeBudget, "node-budget",
		"The most CPU that a node's requests may add up to, like 3 or 2500m")
}

func validateSample(window time.Duration) error {
	if window < time.Second || window > time.Hour {
		return fmt.Errorf("--sample=%s is not between 1s and 1h; try 30s", window)
	}
	return nil
}
