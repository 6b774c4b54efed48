package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Gaps collects the gaps of an answer: what is unknown, why, and how to find it out. A gap that a source recorded in
// the snapshot is listed only if the answer needs the missing data. Data that is missing with no recorded reason gets a
// gap too.
type Gaps struct {
	Facts *snapshot.Index
	List  []report.Gap
}

// NewGaps returns an empty list of gaps for the survey's snapshot.
func NewGaps(s *check.Survey) *Gaps { return &Gaps{s.Cluster.Facts, []report.Gap{}} }

// Add adds a gap unless the list already has it. what is the unknown thing, why is the reason, and next is what the
// user can do.
func (g *Gaps) Add(what, why, next string) {
	if gap := (report.Gap{What: what, Why: why, Next: next}); !slices.Contains(g.List, gap) {
		g.List = append(g.List, gap)
	}
}

// AddSourceGaps adds every gap that the sources recorded on a topic, and reports whether there was any.
func (g *Gaps) AddSourceGaps(topic snapshot.Topic) (added bool) {
	for _, gap := range g.Facts.Gaps {
		if gap.Topic == topic {
			g.Add(gap.What, gap.Why, gap.Next)
			added = true
		}
	}
	return added
}

// addWithCause adds a gap about what, with the reason and the next step from a source's gap on the topic. It adds
// nothing and returns false if no source recorded such a gap.
func (g *Gaps) addWithCause(what string, topic snapshot.Topic) bool {
	source := g.Facts.GapAbout(topic)
	if source != nil {
		g.Add(what, source.Why, source.Next)
	}
	return source != nil
}

// addNamespacePolicy adds the gaps about unread quotas, LimitRanges and other namespace policy. They matter only if
// there is an alarm to fix, or a workload lacks pods.
func (g *Gaps) addNamespacePolicy(s *check.Survey) {
	lacksPods := func(w check.Workload) bool { return w.Subject.Facts != nil && w.Subject.Facts.LacksPods() }
	if HasAlarm(s.Findings) || slices.ContainsFunc(s.Workloads, lacksPods) {
		g.AddSourceGaps(snapshot.TopicNamespacePolicy)
	}
}

// addSamplesHint is the next step for a gap about missing usage samples.
const addSamplesHint = `Run it on the cluster, or add the output of "kubectl get pods,podmetrics -o yaml".`

func (g *Gaps) addNoUsageInInput() { g.Add("CPU usage", "the input has no samples", addSamplesHint) }

// AddNoNodeInInput adds the gap for a node whose size is unknown because the input does not include the node.
func (g *Gaps) AddNoNodeInInput() {
	g.Add("the node's size, for top's Solaris mode", "the input does not have the node", "Pass --node-cpus N.")
}
