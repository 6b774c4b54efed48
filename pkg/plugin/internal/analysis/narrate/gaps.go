package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// gaps is what an answer lacks. A source's gap appears only where its fact is really missed, and a fact that is
// missing without one still gets a gap.
type gaps struct {
	facts *snapshot.Index
	list  []report.Gap
}

func gapsOf(s *check.Survey) *gaps { return &gaps{s.Cluster.Facts, []report.Gap{}} }

func (g *gaps) add(what, why, next string) {
	if gap := (report.Gap{What: what, Why: why, Next: next}); !slices.Contains(g.list, gap) {
		g.list = append(g.list, gap)
	}
}

// addAll adds the sources' gaps on a topic.
func (g *gaps) addAll(topic snapshot.Topic) (added bool) {
	for _, gap := range g.facts.Gaps {
		if gap.Topic == topic {
			g.add(gap.What, gap.Why, gap.Next)
			added = true
		}
	}
	return added
}

// addWithCause adds a gap with a source's cause, and reports whether a source has one.
func (g *gaps) addWithCause(what string, topic snapshot.Topic) bool {
	source := g.facts.GapAbout(topic)
	if source != nil {
		g.add(what, source.Why, source.Next)
	}
	return source != nil
}

// surroundings matter only where there is something to mend.
func (g *gaps) surroundings(s *check.Survey) {
	lacksPods := func(w check.Workload) bool { return w.Facts != nil && w.Facts.LacksPods() }
	if alarmed(s.Findings) || slices.ContainsFunc(s.Workloads, lacksPods) {
		g.addAll(snapshot.TopicSurroundings)
	}
}

const addSamples = `Run it on the cluster, or add the output of "kubectl get pods,podmetrics -o yaml".`

func (g *gaps) noUsageInInput() { g.add("CPU use", "the input has no samples", addSamples) }

func (g *gaps) noNodeInInput() {
	g.add("the node's size, for top's Solaris mode", "the input does not have the node", "Pass --node-cpus N.")
}
