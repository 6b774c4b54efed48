package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// AddInput adds the summary of the input files to the report, and puts the gaps about unchecked input before all other
// gaps. Each such gap names only its first few items, unless listAll is true.
func AddInput(r *report.Report, facts *snapshot.Index, listAll bool) {
	if in := facts.Input; in != nil {
		r.Input = &report.Input{
			Files: in.Files, Used: in.Used, Unrelated: in.Unrelated, NotChecked: in.NotChecked,
			UnrelatedKinds: slices.Clone(in.UnrelatedKinds),
		}
	}
	list := words.List
	if listAll {
		list = func(things []string) string { return words.All(things, "and") }
	}
	for i, gap := range facts.Unchecked(list) {
		r.Gaps = slices.Insert(r.Gaps, i, report.Gap{What: gap.What, Why: gap.Why, Next: gap.Next})
	}
}

// AddIgnored adds the ignored findings to the report. It also adds a gap for each object whose ignore annotation has an
// unknown finding id.
func AddIgnored(r *report.Report, s *check.Survey, checks *check.Registry) {
	r.Ignored = FindingsWithoutFixes(s.Cluster.Facts, s.Ignored())
	for _, object := range s.Cluster.Facts.Ignoring() {
		unknown := slicex.Filter(object.Ignores, func(id string) bool { return checks.Named(id) == nil })
		if len(unknown) > 0 {
			r.Gaps = append(r.Gaps, report.Gap{
				What: "what " + snapshot.IgnoreAnnotation + " on " + object.String() + " is meant to ignore",
				Why:  "no finding has the id " + words.List(unknown),
				Next: "Correct the annotation.",
			})
		}
	}
}

// NoCommandsGap explains why the advice has no kubectl commands: the input is a saved snapshot, and a command might
// reach a different cluster from the one that was saved.
var NoCommandsGap = report.Gap{
	What: "the commands for this advice",
	Why:  "the file names no context that leads to the API server which it was read from",
	Next: "Pass the --kubeconfig, --context or --server with which it was saved.",
}
