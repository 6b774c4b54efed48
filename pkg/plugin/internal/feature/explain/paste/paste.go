// Package paste turns pasted terminal output into a snapshot. Package read finds its blocks, and this one joins
// them.
package paste

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/read"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// MaxBytes is far above what anyone pastes.
const MaxBytes = 64 << 20

// Formats are what Read recognises, for a message.
const Formats = "top, ps, mpstat, iostat, docker stats, crictl stats, k9s, kube-capacity, kubectl top, " +
	"get and describe of pods, HPAs and nodes, describe quota, events, alerts, Grafana's CPU table, cpu.stat, " +
	"cAdvisor's counters, YAML and JSON"

// Given is what the user adds to the text.
type Given struct {
	Request, Limit *int64
	snapshot.Given
	// NeedsOutput says that a mere question is an error, as it is for a gate.
	NeedsOutput bool
}

func (g Given) hasSettings() bool { return g.Request != nil || g.Limit != nil }

// Text is one paste.
type Text = read.Text

// Read reads texts that are about the same cluster. A question about CPU with no output in it gives an empty
// snapshot.
func Read(texts []Text, given Given) (*snapshot.Snapshot, *found.Pasted, error) {
	blocks := read.All(texts, given.Given)
	if len(blocks.Pasted.Formats) == 0 && (given.NeedsOutput || !isQuestion(texts)) {
		problem := "nothing in the text was recognised"
		if len(blocks.Gaps) > 0 {
			problem = blocks.Gaps[0].What + " could not be read: " + blocks.Gaps[0].Why
		}
		return nil, nil, fmt.Errorf("%s; explain reads %s", problem, Formats)
	}
	facts, err := join(blocks, given)
	return facts, &blocks.Pasted, err
}

// isQuestion reports whether a text is about CPU, and has a sentence.
func isQuestion(texts []Text) bool {
	topic := regexp.MustCompile(`(?i)cpu|\bhpas?\b|autoscal|throttl|\b(milli)?cores?\b|\btop\b|\blimits?\b|` +
		`\brequests?\b`)
	sentence := regexp.MustCompile(`[?？]|\p{Han}|\b[A-Za-z]+ [a-z]+ [A-Za-z]+\b`)
	return slices.ContainsFunc(texts, func(t Text) bool {
		head := t.Content[:min(len(t.Content), 1<<16)]
		return topic.MatchString(head) && sentence.MatchString(head)
	})
}
