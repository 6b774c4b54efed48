// Package output writes reports to a terminal or a pipe: once, as a preview, or as the frames of a watch. Each of its
// subpackages renders a report in one format.
package output

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/csv"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/html"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/markdown"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/sarif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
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

// Answer is a report together with the view and the options that show it to a person.
type Answer struct {
	Report  *report.Report
	View    view.View
	Options view.Options
	// Empty is set if nothing was found, and is printed to stderr.
	Empty string
	// Unchecked is the error for --fail-on if the answer checked nothing. Otherwise it is nil.
	Unchecked error
	// OnlyChange is true if the report has only the findings that a change brings, and the view lists them.
	OnlyChange bool
}

// Formats are the values of -o.
var Formats = []string{"wide", "markdown", "html", "json", "yaml", "csv", "sarif", "jsonpath=", "go-template="}

func (p *Printer) isText() bool { return p.Format == "" || p.Format == "wide" }

// IsDocument reports whether a format is a view to share with other people.
func IsDocument(format string) bool { return format == "markdown" || format == "html" }

// Zone returns the time zone for the times in the answer. People get local time, and programs get UTC.
func (p *Printer) Zone() *time.Location {
	if p.isText() || IsDocument(p.Format) {
		return time.Local
	}
	return time.UTC
}

// ShownFindings returns the largest number of findings that the output format shows, or zero if it shows all.
func (p *Printer) ShownFindings() int {
	if p.Format == "" || IsDocument(p.Format) {
		return view.MaxFindings
	}
	return 0
}

// Validate returns an error for an invalid output format, and sets up the printer for a valid format. Call it before
// reading anything, so that a typo fails quickly.
func (p *Printer) Validate() (err error) {
	switch {
	case p.isText(), IsDocument(p.Format), p.Format == "json", p.Format == "csv", p.Format == "sarif":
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
	write := func() (struct{}, error) { return struct{}{}, p.write(p.Out, a, p.screen()) }
	if _, err := interrupt.Run(ctx, write); err != nil {
		return err
	}
	return p.CheckFailOn(a)
}

// write writes the answer in the printer's format. The screen matters only for text.
func (p *Printer) write(w io.Writer, a Answer, screen text.Screen) error {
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
	case p.Format == "csv":
		p.writeOmissions(r)
		return csv.Write(w, r, !p.NoHeaders)
	case p.resourcePrinter != nil:
		return p.printAsResource(w, r)
	case IsDocument(p.Format):
		return p.writeDocument(w, a)
	case a.Empty != "":
		_, _ = fmt.Fprintln(p.ErrOut, report.Printable(a.Empty))
		a.Options.Notice = ""
	}
	if p.NoHeaders {
		p.writeOmissions(r)
	}
	return text.Write(w, a.View, r, p.viewOptions(a.Options, screen), screen)
}

// writeOmissions writes the gaps and the skipped workloads to stderr, for a format that has only rows.
func (p *Printer) writeOmissions(r *report.Report) {
	for _, gap := range r.Gaps {
		_, _ = fmt.Fprintf(p.ErrOut, "unknown: %s: %s\n", gap.What, gap.Why)
	}
	for _, skipped := range ptr.Deref(r.WhatIf, report.WhatIf{}).Skipped {
		_, _ = fmt.Fprintf(p.ErrOut, "skipped: %s: %s\n", skipped.Object.Title(), skipped.Why)
	}
}

// writeDocument writes the view as Markdown or HTML. If nothing was found, the document says so.
func (p *Printer) writeDocument(w io.Writer, a Answer) error {
	options := p.viewOptions(a.Options, text.Screen{})
	options.Notice = words.Sentences(options.Notice, report.Printable(a.Empty))
	if p.Format == "html" {
		return html.Write(w, a.View.Document(a.Report, options), p.Version)
	}
	return markdown.WriteFirstThatFits(w, a.View.Versions(a.Report, options))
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

// viewOptions completes the options of a view from the output flags and the screen.
func (p *Printer) viewOptions(options view.Options, screen text.Screen) view.Options {
	switch {
	case IsDocument(p.Format):
		options.Medium = view.Shared
	case screen.Terminal:
		options.Medium = view.Terminal
	}
	options.Width = screen.ProseWidth()
	options.Wide = p.Format == "wide"
	options.NoHeaders = p.NoHeaders
	options.Zone = p.Zone()
	return options
}

// screen describes the printer's output as it is now.
func (p *Printer) screen() text.Screen {
	columns, isTerminal := terminalWidth(p.Out)
	return text.Screen{
		Terminal: isTerminal,
		Columns:  columns,
		Color:    p.Color == "always" || p.Color == "auto" && printers.AllowsColorOutput(p.Out),
		Unicode:  understandsUTF8(),
	}
}
