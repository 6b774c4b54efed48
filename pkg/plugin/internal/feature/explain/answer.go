package explain

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// answerPart is what the answer says about one kind of subject, with the findings that decide its position.
type answerPart struct {
	answer   []string
	findings check.Findings
}

// buildReport returns the report on a paste, except for its findings. The part with the worst alarm comes first. Parts
// that tie keep the order below, which starts with what is most likely to have surprised the user.
func buildReport(s *survey) *report.Report {
	facts, pasted := s.Cluster.Facts, s.pasted
	r := report.New(facts.CapturedAt)
	r.Recognised = pasted.Formats
	r.HPAs = narrate.HPAViews(s.Survey)
	r.Nodes = narrate.NodeViews(s.Nodes)
	r.Pods = narrate.PodViews(s.Pods)
	addListings(r, s.listings)
	for _, g := range s.cgroups {
		r.Cgroups = append(r.Cgroups, g.Subject.Cgroup)
	}
	if s.comparison != nil {
		r.Workloads = []report.Workload{s.comparison.view}
	}
	markGuesses(r, pasted.Guesses)

	listings := firstFew(s.listings)
	// An admission failure of a workload with an HPA is described with that HPA.
	admissionFailures := s.Findings.Where(func(f *check.Finding) bool { return isAdmissionFailure(f) && f.HPA == nil })
	var quotas []string
	if !slices.ContainsFunc(s.Findings, isAdmissionFailure) {
		quotas = quotasAnswer(facts.Quotas)
	}
	parts := []answerPart{
		{comparisonAnswer(s), nil},
		{pasted.Legends, nil},
		{quotas, nil},
		{slicex.Map(admissionFailures[:min(len(admissionFailures), 1)], openingSentence), admissionFailures},
		{hpasAnswer(s), check.All(s.HPAs)},
		{slicex.Map(listings, listingSentence), check.All(listings)},
		{cgroupsAnswer(s.cgroups), check.All(firstFew(s.cgroups))},
		{podsAnswer(s), check.All(s.Pods)},
		{nodesAnswer(s), check.All(s.Nodes)},
		{alertsAnswer(s), nil},
		{rolloutsAnswer(s), nil},
	}
	slices.SortStableFunc(parts, func(x, y answerPart) int { return check.ByAlarm(x.findings, y.findings) })
	for _, p := range parts {
		r.Answer = append(r.Answer, narrate.Paragraphs(slices.Clone(p.answer)...)...)
	}
	g := narrate.NewGaps(s.Survey)
	addGaps(g, s)
	if len(r.Answer) == 0 || countSubjects(r)+len(admissionFailures)+len(quotas) == 0 {
		r.Answer = append(r.Answer, primerSentence)
		r.Primer = primer
		g.Add("your own figures", "the text has none", "Paste the output of the commands above.")
	}
	if pasted.UnreadLines != "" {
		r.Answer = append(r.Answer, "This leaves out "+pasted.UnreadLines+", which could not be read.")
	}
	r.Gaps = g.List
	return r
}

func isAdmissionFailure(f *check.Finding) bool { return f.AdmissionFailure != nil }

// objectName names an object as in the middle of a sentence, such as "pod shop/api", or "the pod" if it has no name.
func objectName(kind string, key snapshot.Key) string {
	if key.Name == snapshot.Unnamed {
		return "the " + kind
	}
	return kind + " " + key.String()
}

// objectTitle is like objectName, for the start of a sentence.
func objectTitle(kind string, key snapshot.Key) string {
	return words.Capitalized(objectName(kind, key))
}

// openingSentence returns the sentence with which a finding opens an answer, or "" if the finding has none.
func openingSentence(f *check.Finding) string {
	predicate := f.Figures.Describe().Lead
	subject := objectTitle(f.Object.Kind, snapshot.Key{Namespace: f.Object.Namespace, Name: f.Object.Name})
	switch {
	case predicate == "" && f.AdmissionFailure != nil:
		predicate = narrate.Headline(f)
	case predicate == "":
		return ""
	case f.Pod != nil && f.Container != "" && f.Container != snapshot.Unnamed:
		subject = "Container " + f.Container + " of " + podName(f.Pod)
	case f.Pod != nil:
		subject = podTitle(f.Pod)
	case f.AdmissionFailure == nil:
		subject = objectTitle("HPA", f.HPA.Key)
	}
	return subject + " " + predicate + "."
}

// openingFinding returns the finding that opens the answer about a subject, or nil. That is the cause of the worst
// alarm or, if there is no alarm, the first finding with an opening sentence.
func openingFinding(findings check.Findings) *check.Finding {
	if causes := findings.Causes(); len(causes) > 0 {
		findings = causes[:1]
	}
	if i := slices.IndexFunc(findings, func(f *check.Finding) bool { return openingSentence(f) != "" }); i >= 0 {
		return findings[i]
	}
	return nil
}

// primerSentence and primer explain CPU percentages in general. They are the answer if the text has no figures.
const primerSentence = "Each tool shows CPU as a percentage of something different. " +
	"A pod that uses 500m, with a request of 250m and a limit of 1000m on a node of 4 CPUs, " +
	"is at 200% for its HPA, 50% in top and in an alert on the limit, and 12% of its node."

var primer = []report.PrimerEntry{
	{Where: "an HPA", Of: "the pods' request", Command: "kubectl describe hpa NAME"},
	{Where: "alerts, k9s %CPU/L", Of: "the limit", Command: "kubectl describe pod POD"},
	{Where: "kubectl top pod", Of: "no %: 1000m is a core", Command: "kubectl top pod --containers"},
	{Where: "top, ps, docker", Of: "one core", Command: "top -b -n 2"},
	{Where: "kubectl top node", Of: "the node's allocatable", Command: "kubectl top node"},
	{Where: "throttling", Of: "periods in which it ran", Command: "cat /sys/fs/cgroup/cpu.stat"},
}

// maxGuesses keeps the guesses about a long paste from burying the answer. The figures are marked regardless.
const maxGuesses = 20

// markGuesses lists the guesses in the report, and marks each figure that depends on a guess as assumed or inferred.
func markGuesses(r *report.Report, guesses []found.Guess) {
	type object struct{ kind, name string }
	fields := map[object]report.Basis{}
	for _, guess := range guesses {
		source := report.Inferred
		if guess.Assumed {
			source = report.Assumed
		}
		if len(r.Guesses) < maxGuesses {
			r.Guesses = append(r.Guesses, report.Guess{Basis: source, Text: guess.Text})
		}
		for _, name := range guess.Objects {
			for _, field := range guess.Fields {
				o := object{guess.Kind, name}
				fields[o] = fields[o].With(field, source)
			}
		}
	}
	mark := func(basis *report.Basis, o object) {
		for field, source := range fields[o] {
			*basis = basis.With(field, source)
		}
	}
	for i := range r.Pods {
		mark(&r.Pods[i].Basis, object{snapshot.PodKind.Kind, r.Pods[i].Name})
	}
	for _, hpa := range r.HPAs {
		for i := range hpa.Metrics {
			mark(&hpa.Metrics[i].Basis, object{snapshot.HPAKind.Kind, hpa.Name})
		}
	}
}
