package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// part is one family's share of the answer to a paste.
type part struct {
	answer   []string
	findings check.Findings
}

// Explain is the report on a paste, but for its findings. The most alarming family answers first, and among the
// calm ones that which is most likely to have surprised.
func Explain(s *check.Survey) *report.Report {
	facts, pasted := s.Cluster.Facts, s.Cluster.Facts.Terminal
	r := report.New(facts.CapturedAt)
	r.Recognised = pasted.Formats
	r.HPAs, r.Nodes, r.Pods = hpaViews(s), nodeViews(s.Nodes), podViews(s.Pods)
	addListings(r, s.Listings)
	for _, cgroup := range s.Cgroups {
		r.Cgroups = append(r.Cgroups, cgroup.Cgroup)
	}
	if s.Compared != nil {
		r.Workloads = []report.Workload{s.Compared.View}
	}
	markGuesses(r, pasted.Guesses)

	listings := check.Leading(s.Listings)
	refusals := s.Findings.Where(func(f *check.Finding) bool { return f.Supply != nil && f.HPA == nil })
	var quotas []string
	if !slices.ContainsFunc(s.Findings, func(f *check.Finding) bool { return f.Supply != nil }) {
		quotas = quotasAnswer(facts.Quotas)
	}
	parts := []part{
		{comparison(s), nil},
		{pasted.Legends, nil},
		{quotas, nil},
		{each(refusals[:min(len(refusals), 1)], lead), refusals},
		{pastedHPAsAnswer(s), check.All(s.HPAs)},
		{each(listings, listingSentence), check.All(listings)},
		{cgroupsAnswer(s.Cgroups), check.All(check.Leading(s.Cgroups))},
		{pastedPodsAnswer(s), check.All(s.Pods)},
		{pastedNodesAnswer(s), check.All(s.Nodes)},
		{alertsAnswer(s), nil},
		{rolloutsAnswer(s), nil},
	}
	slices.SortStableFunc(parts, func(x, y part) int { return check.ByAlarm(x.findings, y.findings) })
	for _, p := range parts {
		r.Answer = append(r.Answer, paragraphs(slices.Clone(p.answer)...)...)
	}
	g := gapsOf(s)
	g.paste(s)
	subjects := len(r.HPAs) + len(r.Pods) + len(r.Nodes) + len(r.Listings) + len(r.Cgroups)
	if len(r.Answer) == 0 || subjects+len(refusals)+len(quotas) == 0 {
		r.Answer, r.Primer = append(r.Answer, primerSentence), primer
		g.add("your own figures", "the text has none to go by", "Paste the output of the commands above.")
	}
	if pasted.Unread != "" {
		r.Answer = append(r.Answer, "This leaves out "+pasted.Unread+", which could not be read.")
	}
	r.Gaps = g.list
	return r
}

func each[T, U any](items []T, tell func(T) U) (told []U) {
	for _, item := range items {
		told = append(told, tell(item))
	}
	return told
}

// titled is "HPA shop/api", or "The HPA" for one that the text does not name.
func titled(kind string, key snapshot.Key) string {
	if key.Name == snapshot.Unnamed {
		return "The " + kind
	}
	return words.Capitalized(kind) + " " + key.String()
}

// lead is the sentence with which a finding opens an answer, or is empty.
func lead(f *check.Finding) string {
	predicate := f.Figures.Describe().Lead
	subject := titled(f.Object.Kind, snapshot.Key{Namespace: f.Object.Namespace, Name: f.Object.Name})
	switch {
	case predicate == "" && f.Supply != nil:
		predicate = headline(f)
	case predicate == "":
		return ""
	case f.Pod != nil && f.Container != "" && f.Container != snapshot.Unnamed:
		subject = "Container " + f.Container + " of " + lowered(podTitle(f.Pod))
	case f.Pod != nil:
		subject = podTitle(f.Pod)
	case f.Supply == nil:
		subject = titled("HPA", f.HPA.Key)
	}
	return subject + " " + predicate + "."
}

// leading is the finding that opens the answer about a subject: the cause of its worst alarm, or with no alarm the
// first that has something to open with. It may be nil.
func leading(findings check.Findings) *check.Finding {
	if causes := findings.Causes(); len(causes) > 0 {
		findings = causes[:1]
	}
	if i := slices.IndexFunc(findings, func(f *check.Finding) bool { return lead(f) != "" }); i >= 0 {
		return findings[i]
	}
	return nil
}
