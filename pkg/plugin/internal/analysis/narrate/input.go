package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// AddInput adds the account of the files, and puts what was not checked first among the gaps. Unless inFull, a gap
// names the first few things that it is about.
func AddInput(r *report.Report, facts *snapshot.Index, inFull bool) {
	if in := facts.Input; in != nil {
		r.Input = &report.Input{
			Files: in.Files, Used: in.Used, Unrelated: in.Unrelated, NotChecked: in.NotChecked,
			UnrelatedKinds: slices.Clone(in.UnrelatedKinds),
		}
	}
	list := words.List
	if inFull {
		list = func(things []string) string { return words.All(things, "and") }
	}
	for i, gap := range facts.Unchecked(list) {
		r.Gaps = slices.Insert(r.Gaps, i, report.Gap{What: gap.What, Why: gap.Why, Next: gap.Next})
	}
}

// AddIgnored adds the findings that were set aside, and a gap for each id in an annotation that no finding has.
func AddIgnored(r *report.Report, s *check.Survey, checks *check.Registry) {
	r.Ignored = Untried(s.Cluster.Facts, s.Ignored())
	for _, i := range s.Cluster.Facts.Ignoring() {
		unknown := slicex.Filter(i.Ignores, func(id string) bool { return checks.Named(id) == nil })
		if len(unknown) > 0 {
			r.Gaps = append(r.Gaps, report.Gap{
				What: "what " + snapshot.IgnoreAnnotation + " on " + i.String() + " is meant to ignore",
				Why:  "no finding has the id " + words.List(unknown),
				Next: "Correct the annotation.",
			})
		}
	}
}

// sourceOf is where the finding's object is written or, without that, the pod that has its figures. It may be nil.
func sourceOf(f *check.Finding, facts *snapshot.Index) *report.Place {
	container := f.Container
	if f.AdmissionFailure != nil {
		container = f.AdmissionFailure.Refusal.Container
	}
	objects := []kube.ObjectRef{f.Object}
	if f.Pod != nil {
		objects = append(objects, f.Pod.ID())
	}
	for _, o := range objects {
		if place, known := facts.PlaceOf(o, container); known {
			return &report.Place{File: place.File, Line: place.Line}
		}
	}
	return nil
}

// NoCommands is the gap of a snapshot whose cluster a command cannot be sure to reach.
var NoCommands = report.Gap{
	What: "the commands for this advice",
	Why:  "the file names no context that leads to the API server which it was read from",
	Next: "Pass the --kubeconfig, --context or --server with which it was saved.",
}
