// Package explain implements the explain command, which answers from pasted terminal output with no cluster. Package
// paste reads the text. This package measures and checks what only a paste shows, such as top or cpu.stat, and leaves
// pods, HPAs and nodes to package analysis.
package explain

import (
	"io"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// Given holds what the user's flags add to the pasted text.
type Given struct {
	Request, Limit *int64
	TopMode        report.TopMode
	// NeedsOutput makes it an error if the text is only a question. --fail-on sets it, so that such a text does not
	// pass.
	NeedsOutput bool
}

// ReadTexts reads the files at the paths. One path may stand for standard input.
func ReadTexts(paths []string, stdin io.Reader) ([]paste.Text, error) {
	contents, err := files.ReadTexts(paths, stdin, paste.MaxBytes)
	if err != nil {
		return nil, err
	}
	texts := make([]paste.Text, len(paths))
	for i, path := range paths {
		texts[i] = paste.Text{Name: files.DisplayName(path), Content: contents[i]}
	}
	return texts, nil
}

// Answer analyzes texts that are about the same cluster, and returns the report with its view.
func Answer(analyzer analysis.Analyzer, texts []paste.Text, given Given) (output.Answer, error) {
	if answer, found, err := answerProcesses(analyzer, texts, given); found {
		return answer, err
	}
	facts, pasted, err := paste.Read(texts, paste.Given{
		Request: given.Request, Limit: given.Limit, Given: analyzer.Given, NeedsOutput: given.NeedsOutput,
	})
	if err != nil {
		return output.Answer{}, err
	}
	s := newSurvey(analyzer, snapshot.NewIndex(facts), pasted, given)
	a := analyzer.Analyze(s.Survey)
	r := a.Report(func() *report.Report { return buildReport(s) })
	a.AddManifests(r, analyzer.SurveyAllPods)
	options := view.Options{Notice: analyzer.RulesNotice()}
	return output.Answer{Report: r, View: View, Options: options, Unchecked: unchecked(r)}, nil
}

// unchecked returns an error if the text showed nothing to check, so that --fail-on does not pass.
func unchecked(r *report.Report) error {
	if countSubjects(r) > 0 {
		return nil
	}
	return output.CheckedNothing("the text shows no pod, HPA, node, process or cgroup")
}

// countSubjects returns the number of pods, HPAs, nodes, process listings and cgroups in the report.
func countSubjects(r *report.Report) int {
	return len(r.Pods) + len(r.HPAs) + len(r.Nodes) + len(r.Listings) + len(r.Cgroups)
}
