// Package output writes reports to a terminal or a pipe: once, as a preview, or as the frames of a watch. Each of its
// subpackages renders a report in one format.
package output

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/sarif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Printer writes answers in the format that the user asked for, and applies --fail-on.
type Printer struct {
	Out, ErrOut io.Writer
	Format      string
	Color       string
	NoHeaders   bool
	FailOn      report.Severity
	// Version and Checks are the plugin's version and its checks. Only the SARIF format uses them.
	Version  string
	Checks   *check.Registry
	Progress *Progress

	// resourcePrinter is kubectl's own printer for yaml, jsonpath and go-template. It is nil for the other formats.
	resourcePrinter printers.ResourcePrinter
}

// Answer is a report together with the view and the options that render it as text.
type Answer struct {
	Report  *report.Report
	View    text.View
	Options text.Options
	// Notice is printed above the view. Empty is set if nothing was found, and is printed to stderr.
	Notice, Empty string
	// Unchecked is the error for --fail-on if the answer checked nothing. Otherwise it is nil.
	Unchecked error
}

// Formats are the values of -o.
var Formats = []string{"wide", "json", "yaml", "sarif", "jsonpath=", "go-template="}

func (p *Printer) isText() bool { return p.Format == "" || p.Format == "wide" }

// ShownFindings returns the largest number of findings that the output format shows, or zero if it shows all.
func (p *Printer) ShownFindings() int {
	if p.Format == "" {
		return text.MaxFindings
	}
	return 0
}

// Validate returns an error for an invalid output format, and sets up the printer for a valid format. Call it before
// reading anything, so that a typo fails quickly.
func (p *Printer) Validate() (err error) {
	switch {
	case p.isText(), p.Format == "json", p.Format == "sarif":
	case p.Format == "yaml":
		p.resourcePrinter = &printers.YAMLPrinter{}
	default:
		p.resourcePrinter, err = genericclioptions.NewKubeTemplatePrintFlags().ToPrinter(p.Format)
		if genericclioptions.IsNoCompatiblePrinterError(err) {
			return fmt.Errorf("unknown output format %q; use one of %s", p.Format, strings.Join(Formats, ", "))
		}
	}
	return err
}

// Finish writes the report and applies --fail-on.
func (p *Printer) Finish(ctx context.Context, a Answer) error {
	write := func() (struct{}, error) { return struct{}{}, p.write(p.Out, a) }
	if _, err := interrupt.Run(ctx, write); err != nil {
		return err
	}
	return p.CheckFailOn(a)
}

func (p *Printer) write(w io.Writer, a Answer) error {
	r := a.Report
	r.Sanitize()
	switch {
	case p.Format == "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	case p.Format == "sarif":
		workingDir, _ := os.Getwd() // If this fails, absolute paths simply stay absolute.
		return sarif.Write(w, r, p.Checks, p.Version, workingDir)
	case p.resourcePrinter != nil:
		return p.printAsResource(w, r)
	case a.Empty != "":
		_, _ = fmt.Fprintln(p.ErrOut, report.Printable(a.Empty))
	case a.Notice != "" && !p.NoHeaders:
		notice := text.Wrap(a.Notice, p.renderOptions(a.Options).Width)
		if _, err := fmt.Fprintf(w, "%s\n\n", strings.Join(notice, "\n")); err != nil {
			return err
		}
	}
	if p.NoHeaders {
		for _, gap := range r.Gaps {
			_, _ = fmt.Fprintf(p.ErrOut, "unknown: %s: %s\n", gap.What, gap.Why)
		}
		for _, skipped := range ptr.Deref(r.WhatIf, report.WhatIf{}).Skipped {
			_, _ = fmt.Fprintf(p.ErrOut, "skipped: %s: %s\n", skipped.Object.Title(), skipped.Why)
		}
	}
	return a.View(w, r, p.renderOptions(a.Options))
}

func (p *Printer) printAsResource(w io.Writer, r *report.Report) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(data); err != nil {
		return err
	}
	// A failing template dumps the whole report, both to its output and into its error. Keep both from the user.
	var printed bytes.Buffer
	if err := p.resourcePrinter.PrintObj(&object, &printed); err != nil {
		first, _, _ := strings.Cut(err.Error(), "Printing more information")
		return fmt.Errorf("-o: %s", first)
	}
	_, err = printed.WriteTo(w)
	return err
}

// renderOptions completes the options of the text view from the output flags and the terminal.
func (p *Printer) renderOptions(options text.Options) text.Options {
	columns, isTerminal := terminalWidth(p.Out)
	options.Terminal, options.Columns = isTerminal, columns
	options.Width = min(cmp.Or(columns, text.DefaultWidth), text.DefaultWidth)
	options.Wide = p.Format == "wide"
	options.NoHeaders = p.NoHeaders
	options.Color = p.Color == "always" || p.Color == "auto" && printers.AllowsColorOutput(p.Out)
	options.Unicode = understandsUTF8()
	return options
}
