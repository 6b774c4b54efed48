package fleet

import (
	"context"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
)

// histories gives the history of one workload at a time, from a store or from a saved file.
type histories struct {
	// store is nil if the histories are saved, or if there are none.
	store *prometheus.Store
	saved map[kube.ObjectRef]*snapshot.Subject
	// window is the time that the histories cover. It has no subjects.
	window snapshot.History
	// missing says why a workload has no history if there is no store.
	missing snapshot.Gap
}

func (f *fleet) openHistory(ctx context.Context, from source.Source) {
	facts := f.cluster.Facts.Snapshot
	store, gap := from.OpenStore(ctx, facts, objectsOf(f.workloads))
	switch {
	case store != nil:
		f.store = store
		f.window.From, f.window.To = f.analyzer.Window.Resolve(facts.CapturedAt)
	case gap != nil:
		f.missing = *gap
	default:
		f.missing = snapshot.Gap{
			What: prometheus.PastUsage, Why: "the input has no history of it",
			Next: "Run it on the cluster; --save keeps the histories.",
		}
	}
	if facts.History == nil {
		return
	}
	f.window = snapshot.History{From: facts.History.From, To: facts.History.To, Step: facts.History.Step}
	f.saved = map[kube.ObjectRef]*snapshot.Subject{}
	for i, subject := range facts.History.Subjects {
		f.saved[subject.ID()] = &facts.History.Subjects[i]
	}
}

func gapOf(g snapshot.Gap) report.Gap { return report.Gap{What: g.What, Why: g.Why, Next: g.Next} }

// historyOf returns a workload's history, and the gaps in it. If there is none, the last gap says why.
func (f *fleet) historyOf(ctx context.Context, facts *snapshot.Index, w *workload) (*snapshot.Subject, []snapshot.Gap) {
	if f.store == nil {
		if saved := f.saved[w.ID()]; saved != nil {
			return saved, nil
		}
		return nil, []snapshot.Gap{f.missing}
	}
	read := f.store.History(ctx, facts, w.Object, f.window.From, f.window.To)
	if len(read.Runs) == 0 {
		return nil, read.Gaps
	}
	f.analyzer.Judge(facts).MarkHistory(&read.Subject)
	return &read.Subject, read.Gaps
}

// savesHistories reports whether the histories that are read have to be kept for --save.
func (f *fleet) savesHistories() bool { return f.store != nil && f.analyzer.SavePath != "" }

// maxSavedContainers limits --save, which has to hold all histories in memory. A week of that many containers is about
// half of the largest file that -f opens.
const maxSavedContainers = 2000

// checkSavable returns an error if the histories are to be saved, and there are too many for that.
func (f *fleet) checkSavable() error {
	var containers int
	for _, w := range f.workloads {
		containers += w.containers()
	}
	if f.savesHistories() && containers > maxSavedContainers {
		return fmt.Errorf("--save keeps the histories of up to %d containers, and there are %d; "+
			"select fewer, or keep the answer with -o json", maxSavedContainers, containers)
	}
	return nil
}

// keepHistories adds the histories that were kept for --save to the snapshot, with their gaps.
func (f *fleet) keepHistories() {
	all := f.window
	for _, w := range f.workloads {
		if kept := w.outcome.history; kept != nil {
			all.Subjects = append(all.Subjects, kept.Subject)
			all.Step = max(all.Step, kept.Step)
			f.cluster.Facts.Gaps = append(f.cluster.Facts.Gaps, kept.Gaps...)
		}
	}
	if len(all.Subjects) > 0 {
		f.cluster.Facts.History, f.cluster.Facts.Prometheus = &all, f.store.Label
	}
}
