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

const home = "https://github.com/cpuwhy/kubectl-cpuwhy"

var levels = map[report.Severity]string{report.Info: "note", report.Warning: "warning", report.Critical: "error"}

// Write has a result for each finding, those of a what-if too, and a notification for each gap. A file below the
// working directory gets a relative path, which is what a code host matches.
func Write(w io.Writer, r *report.Report, checks *check.Registry, version, workingDir string) error {
	run := sarif.NewRunWithInformationURI("kubectl-cpuwhy", home)
	run.Tool.Driver.Version = &version
	add := func(lead string, findings []report.Finding) {
		for _, f := range findings {
			run.AddResult(result(f, lead, workingDir).WithRuleIndex(ruleIndex(run.Tool.Driver, checks.Named(string(f.ID)))))
		}
	}
	if add("", r.Findings); r.WhatIf != nil {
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

// ruleIndex adds the rule if it is new.
func ruleIndex(tool *sarif.ToolComponent, c *check.Check) int {
	id := c.ID
	i := slices.IndexFunc(tool.Rules, func(rule *sarif.ReportingDescriptor) bool { return *rule.ID == string(id) })
	if i >= 0 {
		return i
	}
	text := func(s string) *sarif.MultiformatMessageString { return sarif.NewMultiformatMessageString().WithText(s) }
	doc, manual := c.Doc, home+"/blob/main/docs/findings.md#"+string(id)
	tool.AddRule(sarif.NewReportingDescriptor().WithID(string(id)).WithShortDescription(text(string(id))).
		WithFullDescription(text(doc)).WithHelp(text(doc)).WithHelpURI(manual))
	return len(tool.Rules) - 1
}

func result(f report.Finding, lead, workingDir string) *sarif.Result {
	name := f.Object.Title()
	var advice string
	if len(f.Advice) > 0 {
		advice = "Try: " + f.Advice[0].Text
	}
	location := sarif.NewLocation().AddLogicalLocation(sarif.NewLogicalLocation().WithName(name).WithKind("resource"))
	// GitHub refuses a whole log for one result with no file, so an object that is in none gets a path of its own.
	place := report.Place{File: path.Join(f.Object.Namespace, f.Object.Kind, f.Object.Name), Line: 1}
	if written := cmp.Or(f.Setting, f.Source); written.InFile() {
		place = *written
	}
	location.WithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewArtifactLocation().WithURI(uri(place.File, workingDir))).
		WithRegion(sarif.NewRegion().WithStartLine(place.Line)))
	return sarif.NewResult().WithRuleID(string(f.ID)).WithLevel(levels[f.Severity]).AddLocation(location).
		WithMessage(message(lead, name+":", f.Summary, advice))
}

// linkSyntax keeps a name from becoming a link.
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
		address.Scheme, address.Path = "file", "/"+strings.TrimPrefix(address.Path, "/")
	}
	return address.String()
}
