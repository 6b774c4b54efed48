// Package sarif writes a report as a SARIF 2.1.0 log, which code hosts show on a pull request.
package sarif

import (
	"cmp"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const projectURL = "https://github.com/cpuwhy/kubectl-cpuwhy"

var levels = map[report.Severity]string{report.Info: "note", report.Warning: "warning", report.Critical: "error"}

// Write writes a log with a result for each finding, including those of a what-if, and a notification for each gap.
// Files below the working directory get relative paths, because code hosts match files by relative path.
func Write(w io.Writer, r *report.Report, checks *check.Registry, version, workingDir string) error {
	run := sarif.NewRunWithInformationURI("kubectl-cpuwhy", projectURL)
	run.Tool.Driver.Version = &version
	add := func(prefix string, findings []report.Finding) {
		for _, f := range findings {
			rule := ruleIndex(run.Tool.Driver, checks.Named(string(f.ID)))
			run.AddResult(result(f, prefix, workingDir).WithRuleIndex(rule))
		}
	}
	add("", r.Findings)
	if r.WhatIf != nil {
		add("With the change:", r.WhatIf.Findings)
	}
	invocation := sarif.NewInvocation().WithExecutionSuccessful(true)
	for _, gap := range r.Gaps {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("note").
			WithMessage(message(words.Unknown(gap.What, gap.Why, gap.Next))))
	}
	if err := sarif.NewReport().AddRun(run.AddInvocation(invocation)).PrettyWrite(w); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

// ruleIndex returns the index of the check's rule in the tool's rules. It adds the rule if it is not there yet.
func ruleIndex(tool *sarif.ToolComponent, c *check.Check) int {
	id := c.ID
	i := slices.IndexFunc(tool.Rules, func(rule *sarif.ReportingDescriptor) bool { return *rule.ID == string(id) })
	if i >= 0 {
		return i
	}
	text := func(s string) *sarif.MultiformatMessageString { return sarif.NewMultiformatMessageString().WithText(s) }
	tool.AddRule(sarif.NewReportingDescriptor().WithID(string(id)).
		WithShortDescription(text(words.Capitalized(c.Doc.Brief) + ".")).
		WithFullDescription(text(c.Doc.Meaning)).
		WithHelp(text(helpText(c.Doc))).
		WithHelpURI(projectURL + "/blob/main/docs/findings.md#" + string(id)))
	return len(tool.Rules) - 1
}

// helpText returns the whole of a finding's documentation, with an empty line between paragraphs.
func helpText(doc check.Doc) string {
	paragraphs := []string{doc.Meaning}
	for _, section := range doc.Sections() {
		paragraphs = append(paragraphs, section.Title+":")
		paragraphs = append(paragraphs, section.Paragraphs...)
	}
	return strings.Join(paragraphs, "\n\n")
}

func result(f report.Finding, prefix, workingDir string) *sarif.Result {
	name := f.Object.Title()
	var advice string
	if len(f.Advice) > 0 {
		advice = "Try: " + f.Advice[0].Text
	}
	location := sarif.NewLocation().AddLogicalLocation(sarif.NewLogicalLocation().WithName(name).WithKind("resource"))
	// GitHub rejects the whole log if any result has no file. An object that is not from a file therefore gets an
	// artificial path.
	place := report.Place{File: path.Join(f.Object.Namespace, f.Object.Kind, f.Object.Name), Line: 1}
	if written := cmp.Or(f.Setting, f.Source); written.InFile() {
		place = *written
	}
	location.WithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewArtifactLocation().WithURI(uri(place.File, workingDir))).
		WithRegion(sarif.NewRegion().WithStartLine(place.Line)))
	return sarif.NewResult().WithRuleID(string(f.ID)).WithLevel(levels[f.Severity]).AddLocation(location).
		WithMessage(message(prefix, name+":", f.Summary, advice))
}

// linkSyntax escapes brackets, so that a name in a message is not rendered as a link.
var linkSyntax = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

func message(sentences ...string) *sarif.Message {
	return sarif.NewMessage().WithText(linkSyntax.Replace(words.Sentences(sentences...)))
}

func uri(file, workingDir string) string {
	if relative, err := filepath.Rel(workingDir, file); err == nil && filepath.IsLocal(relative) {
		file = relative
	}
	address := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		address.Scheme = "file"
		address.Path = "/" + strings.TrimPrefix(address.Path, "/")
	}
	return address.String()
}
