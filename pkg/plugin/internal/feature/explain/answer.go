package explain

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// part is one family's share of the answer to a paste.
type part struct {
	answer   []string
	findings check.Findings
}

// tell is the report on a paste, but for its findings. The most alarming family answers first, and among the
// calm ones that which is most likely to have surprised.
func tell(s *survey) *report.Report {
	facts, pasted := s.Cluster.Facts, s.pasted
	r := report.New(facts.CapturedAt)
	r.Recognised = pasted.Formats
	r.HPAs, r.Nodes, r.Pods = narrate.HPAViews(s.Survey), narrate.NodeViews(s.Nodes), narrate.PodViews(s.Pods)
	addListings(r, s.Listings)
	for _, cgroup := range s.Cgroups {
		r.Cgroups = append(r.Cgroups, cgroup.Subject.Cgroup)
	}
	if s.Compared != nil {
		r.Workloads = []report.Workload{s.Compared.View}
	}
	markGuesses(r, pasted.Guesses)

	listings := firstFew(s.Listings)
	refusals := s.Findings.Where(func(f *check.Finding) bool { return f.AdmissionFailure != nil && f.HPA == nil })
	var quotas []string
	if !slices.ContainsFunc(s.Findings, func(f *check.Finding) bool { return f.AdmissionFailure != nil }) {
		quotas = quotasAnswer(facts.Quotas)
	}
	parts := []part{
		{comparison(s), nil},
		{pasted.Legends, nil},
		{quotas, nil},
		{slicex.Map(refusals[:min(len(refusals), 1)], lead), refusals},
		{pastedHPAsAnswer(s), check.All(s.HPAs)},
		{slicex.Map(listings, listingSentence), check.All(listings)},
		{cgroupsAnswer(s.Cgroups), check.All(firstFew(s.Cgroups))},
		{pastedPodsAnswer(s), check.All(s.Pods)},
		{pastedNodesAnswer(s), check.All(s.Nodes)},
		{alertsAnswer(s), nil},
		{rolloutsAnswer(s), nil},
	}
	slices.SortStableFunc(parts, func(x, y part) int { return check.ByAlarm(x.findings, y.findings) })
	for _, p := range parts {
		r.Answer = append(r.Answer, narrate.Paragraphs(slices.Clone(p.answer)...)...)
	}
	g := narrate.GapsOf(s.Survey)
	addGaps(g, s)
	subjects := len(r.HPAs) + len(r.Pods) + len(r.Nodes) + len(r.Listings) + len(r.Cgroups)
	if len(r.Answer) == 0 || subjects+len(refusals)+len(quotas) == 0 {
		r.Answer, r.Primer = append(r.Answer, primerSentence), primer
		g.Add("your own figures", "the text has none to go by", "Paste the output of the commands above.")
	}
	if pasted.Unread != "" {
		r.Answer = append(r.Answer, "This leaves out "+pasted.Unread+", which could not be read.")
	}
	r.Gaps = g.List
	return r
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
	case predicate == "" && f.AdmissionFailure != nil:
		predicate = narrate.Headline(f)
	case predicate == "":
		return ""
	case f.Pod != nil && f.Container != "" && f.Container != snapshot.Unnamed:
		subject = "Container " + f.Container + " of " + lowered(podTitle(f.Pod))
	case f.Pod != nil:
		subject = podTitle(f.Pod)
	case f.AdmissionFailure == nil:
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

const primerSentence = "A CPU percentage depends on what it is a percentage of, and tools differ in that. " +
	"A pod that uses 500m, with a request of 250m and a limit of 1000m on a node of 4 CPUs, " +
	"is at 200% for its HPA, 50% in top and in an alert on the limit, and 12% of its node."

var primer = []report.Meaning{
	{Where: "an HPA", Of: "the pods' request", Command: "kubectl describe hpa NAME"},
	{Where: "alerts, k9s %CPU/L", Of: "the limit", Command: "kubectl describe pod POD"},
	{Where: "kubectl top pod", Of: "no share: 1000m a core", Command: "kubectl top pod --containers"},
	{Where: "top, ps, docker", Of: "one core", Command: "top -b -n 2"},
	{Where: "kubectl top node", Of: "the node's allocatable", Command: "kubectl top node"},
	{Where: "throttling", Of: "the periods that it ran", Command: "cat /sys/fs/cgroup/cpu.stat"},
}
