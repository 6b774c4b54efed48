package plugin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/sarif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// output is how the report is written, and what it means for the exit code.
type output struct {
	*globals
	format    string
	color     string
	noHeaders bool
	failOn    report.Severity
	// printer is cli-runtime's, for the formats that it has.
	printer printers.ResourcePrinter
}

// view is one command's way to draw a report.
type view struct {
	draw    func(io.Writer, *report.Report, text.Options) error
	options text.Options
	// notice goes above the view, and empty to stderr in place of one.
	notice, empty string
	// unchecked, unless nil, says why the answer must not pass --fail-on.
	unchecked error
}

var outputFormats = []string{"wide", "json", "yaml", "sarif", "jsonpath=", "go-template="}

func (o *output) addFlags(cmd *cobra.Command) {
	o.color = "auto"
	cmd.Flags().StringVarP(&o.format, "output", "o", "",
		"Output `format`: wide, json, yaml, sarif, jsonpath=..., go-template=...")
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(outputFormats, directive)))
	cmd.Flags().BoolVar(&o.noHeaders, "no-headers", false, "Print only the rows of the list")
	choiceFlag(cmd, &o.color, "color", "When to use colour", "auto", "always", "never")
	severities := []report.Severity{report.Warning, report.Critical}
	choiceFlag(cmd, &o.failOn, "fail-on", "Exit with 3 on a finding this severe or worse", severities...)
}

func (o *output) isText() bool { return o.format == "" || o.format == "wide" }

// shownFindings is zero for all.
func (o *output) shownFindings() int {
	if o.format == "" {
		return text.MaxFindings
	}
	return 0
}

// complete finds a wrong format before anything is read.
func (o *output) complete() (err error) {
	switch {
	case o.isText(), o.format == "json", o.format == "sarif":
	case o.format == "yaml":
		o.printer = &printers.YAMLPrinter{}
	default:
		o.printer, err = genericclioptions.NewKubeTemplatePrintFlags().ToPrinter(o.format)
		if genericclioptions.IsNoCompatiblePrinterError(err) {
			return fmt.Errorf("unknown output format %q; use one of %s", o.format, strings.Join(outputFormats, ", "))
		}
	}
	return err
}

// finish writes the report and applies --fail-on.
func (o *output) finish(ctx context.Context, r *report.Report, v view) error {
	if _, err := interruptible(ctx, func() (struct{}, error) { return struct{}{}, o.write(o.Out, r, v) }); err != nil {
		return err
	}
	return o.verdict(r, v)
}

func (o *output) write(w io.Writer, r *report.Report, v view) error {
	r.Sanitize()
	switch {
	case o.format == "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	case o.format == "sarif":
		workingDir, _ := os.Getwd() // without it an absolute path stays so
		return sarif.Write(w, r, pluginVersion(), workingDir)
	case o.printer != nil:
		return o.print(w, r)
	case v.empty != "":
		_, _ = fmt.Fprintln(o.ErrOut, report.Printable(v.empty))
	case v.notice != "" && !o.noHeaders:
		notice := text.Wrap(v.notice, o.renderOptions(v.options).Width)
		if _, err := fmt.Fprintf(w, "%s\n\n", strings.Join(notice, "\n")); err != nil {
			return err
		}
	}
	if o.noHeaders {
		for _, gap := range r.Gaps {
			_, _ = fmt.Fprintf(o.ErrOut, "unknown: %s: %s\n", gap.What, gap.Why)
		}
		for _, skipped := range ptr.Deref(r.WhatIf, report.WhatIf{}).Skipped {
			_, _ = fmt.Fprintf(o.ErrOut, "skipped: %s: %s\n", skipped.Object.Title(), skipped.Why)
		}
	}
	return v.draw(w, r, o.renderOptions(v.options))
}

func (o *output) print(w io.Writer, r *report.Report) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(data); err != nil {
		return err
	}
	// A failing template writes the whole report as a debugging aid, both to its output and in its error.
	var printed bytes.Buffer
	if err := o.printer.PrintObj(&object, &printed); err != nil {
		first, _, _ := strings.Cut(err.Error(), "Printing more information")
		return fmt.Errorf("-o: %s", first)
	}
	_, err = printed.WriteTo(w)
	return err
}

func (o *output) renderOptions(options text.Options) text.Options {
	columns, isTerminal := terminalWidth(o.Out)
	options.Terminal, options.Columns = isTerminal, columns
	options.Width = min(cmp.Or(columns, text.DefaultWidth), text.DefaultWidth)
	options.Wide, options.NoHeaders = o.format == "wide", o.noHeaders
	options.Color = o.color == "always" || o.color == "auto" && printers.AllowsColorOutput(o.Out)
	options.Unicode = understandsUTF8()
	return options
}

func terminalWidth(w io.Writer) (columns int, isTerminal bool) {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, false
	}
	columns, _, _ = term.GetSize(int(file.Fd())) // zero if the size is unknown
	return columns, true
}

func understandsUTF8() bool {
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	if locale == "" {
		return os.Getenv("WT_SESSION") != ""
	}
	return strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
}
