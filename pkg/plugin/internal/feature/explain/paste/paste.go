// Package paste turns pasted terminal output into a snapshot. Package read finds the blocks in the text, and this
// package joins the blocks that describe the same object.
package paste

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/read"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// MaxBytes limits the size of the input. It is far above what anyone pastes.
const MaxBytes = 64 << 20

// knownFormats lists what Read recognises, for its error message.
const knownFormats = "top, ps, mpstat, iostat, docker stats, crictl stats, k9s, kube-capacity, kubectl top, " +
	"get and describe of pods, HPAs and nodes, describe quota, events, alerts, Grafana's CPU table, cpu.stat, " +
	"cAdvisor's counters, YAML and JSON"

// Given holds what the user's flags add to the text.
type Given struct {
	Request, Limit *int64
	snapshot.Given
	// NeedsOutput makes it an error if the text is only a question, with no terminal output. --fail-on sets it.
	NeedsOutput bool
}

func (g Given) hasSettings() bool { return g.Request != nil || g.Limit != nil }

// Text is one paste.
type Text = read.Text

// Read turns texts about the same cluster into a snapshot, and into the facts that a snapshot cannot hold. A question
// about CPU with no terminal output in it gives an empty snapshot.
func Read(texts []Text, given Given) (*snapshot.Snapshot, *found.Pasted, error) {
	blocks := read.All(texts, given.Given)
	if len(blocks.Pasted.Formats) == 0 && (given.NeedsOutput || !isQuestion(texts)) {
		problem := "nothing in the text was recognised"
		if len(blocks.Gaps) > 0 {
			problem = blocks.Gaps[0].What + " could not be read: " + blocks.Gaps[0].Why
		}
		return nil, nil, fmt.Errorf("%s; explain reads %s", problem, knownFormats)
	}
	facts, err := join(blocks, given)
	return facts, &blocks.Pasted, err
}

// isQuestion reports whether any of the texts mentions CPU or a related topic, and contains a sentence.
func isQuestion(texts []Text) bool {
	const searchedBytes = 64 << 10
	topic := regexp.MustCompile(`(?i)cpu|\bhpas?\b|autoscal|throttl|\b(milli)?cores?\b|\btop\b|\blimits?\b|` +
		`\brequests?\b`)
	sentence := regexp.MustCompile(`[?？]|\p{Han}|\b[A-Za-z]+ [a-z]+ [A-Za-z]+\b`)
	return slices.ContainsFunc(texts, func(t Text) bool {
		head := t.Content[:min(len(t.Content), searchedBytes)]
		return topic.MatchString(head) && sentence.MatchString(head)
	})
}
