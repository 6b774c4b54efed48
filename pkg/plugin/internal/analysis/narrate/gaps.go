package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Gaps is what an answer lacks. A source's gap appears only where its fact is really missed, and a fact that is
// missing without one still gets a gap.
type Gaps struct {
	Facts *snapshot.Index
	List  []report.Gap
}

func GapsOf(s *check.Survey) *Gaps { return &Gaps{s.Cluster.Facts, []report.Gap{}} }

func (g *Gaps) Add(what, why, next string) {
	if gap := (report.Gap{What: what, Why: why, Next: next}); !slices.Contains(g.List, gap) {
		g.List = append(g.List, gap)
	}
}

// AddAll adds the sources' gaps on a topic.
func (g *Gaps) AddAll(topic snapshot.Topic) (added bool) {
	for _, gap := range g.Facts.Gaps {
		if gap.Topic == topic {
			g.Add(gap.What, gap.Why, gap.Next)
			added = true
		}
	}
	return added
}

// addWithCause adds a gap with a source's cause, and reports whether a source has one.
func (g *Gaps) addWithCause(what string, topic snapshot.Topic) bool {
	source := g.Facts.GapAbout(topic)
	if source != nil {
		g.Add(what, source.Why, source.Next)
	}
	return source != nil
}

// surroundings matter only where there is something to mend.
func (g *Gaps) surroundings(s *check.Survey) {
	lacksPods := func(w check.Workload) bool { return w.Subject.Facts != nil && w.Subject.Facts.LacksPods() }
	if HasAlarm(s.Findings) || slices.ContainsFunc(s.Workloads, lacksPods) {
		g.AddAll(snapshot.TopicNamespacePolicy)
	}
}

const addSamples = `Run it on the cluster, or add the output of "kubectl get pods,podmetrics -o yaml".`

func (g *Gaps) noUsageInInput() { g.Add("CPU use", "the input has no samples", addSamples) }

func (g *Gaps) AddNoNodeInInput() {
	g.Add("the node's size, for top's Solaris mode", "the input does not have the node", "Pass --node-cpus N.")
}
