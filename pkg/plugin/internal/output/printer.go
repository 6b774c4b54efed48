// Package output writes reports to the terminal or a pipe: once, as a preview, or as the frames of a watch. The packages
// below it draw a report in one format each.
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

	"golang.org/x/term"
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
	// Version is the plugin's and Checks are its findings, both for SARIF.
	Version  string
	Checks   *check.Registry
	Progress *Progress

	// printer is cli-runtime's, for the formats that it has.
	printer printers.ResourcePrinter
}

// Answer is a report with the way to draw it.
type Answer struct {
	Report  *report.Report
	View    text.View
	Options text.Options
	// Notice goes above the view. Empty goes to stderr where there is nothing to show.
	Notice, Empty string
	// Unchecked says why the answer must not pass --fail-on. It is nil if something was checked.
	Unchecked error
}

// Formats are the values of -p.
var Formats = []string{"wide", "json", "yaml", "sarif", "jsonpath=", "go-template="}

func (p *Printer) isText() bool { return p.Format == "" || p.Format == "wide" }

// ShownFindings is zero for all.
func (p *Printer) ShownFindings() int {
	if p.Format == "" {
		return text.MaxFindings
	}
	return 0
}

// Validate finds a wrong format before anything is read.
func (p *Printer) Validate() (err error) {
	switch {
	case p.isText(), p.Format == "json", p.Format == "sarif":
	case p.Format == "yaml":
		p.printer = &printers.YAMLPrinter{}
	default:
		p.printer, err = genericclioptions.NewKubeTemplatePrintFlags().ToPrinter(p.Format)
		if genericclioptions.IsNoCompatiblePrinterError(err) {
			return fmt.Errorf("unknown output format %q; use one of %s", p.Format, strings.Join(Formats, ", "))
		}
	}
	return err
}

// Finish writes the report and applies --fail-on.
func (p *Printer) Finish(ctx context.Context, a Answer) error {
	if _, err := interrupt.Run(ctx, func() (struct{}, error) { return struct{}{}, p.write(p.Out, a) }); err != nil {
		return err
	}
	return p.Verdict(a)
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
		workingDir, _ := os.Getwd() // without it an absolute path stays so
		return sarif.Write(w, r, p.Checks, p.Version, workingDir)
	case p.printer != nil:
		return p.print(w, r)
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

func (p *Printer) print(w io.Writer, r *report.Report) error {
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
	if err := p.printer.PrintObj(&object, &printed); err != nil {
		first, _, _ := strings.Cut(err.Error(), "Printing more information")
		return fmt.Errorf("-o: %s", first)
	}
	_, err = printed.WriteTo(w)
	return err
}

func (p *Printer) renderOptions(options text.Options) text.Options {
	columns, isTerminal := terminalWidth(p.Out)
	options.Terminal, options.Columns = isTerminal, columns
	options.Width = min(cmp.Or(columns, text.DefaultWidth), text.DefaultWidth)
	options.Wide, options.NoHeaders = p.Format == "wide", p.NoHeaders
	options.Color = p.Color == "always" || p.Color == "auto" && printers.AllowsColorOutput(p.Out)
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
