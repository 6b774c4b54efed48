package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Pods is the pod command's report, but for its findings. Unless whole, a list lacks the HPAs' replays, which its
// text does not show.
func Pods(s *check.Survey, since time.Duration, whole bool) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.Pending, r.OnlySettings = s.Cluster.Facts.Pending, onlySettings(s)
	if r.Pods = PodViews(s.Pods); r.Pods == nil {
		r.Pods = []report.Pod{}
	}
	if whole || len(s.Workloads) <= 1 {
		r.HPAs = HPAViews(s)
	}
	// A pod that was picked from among its replicas is no workload.
	namedPod := func(w check.Workload) bool { return w.Subject.Named && w.Subject.Kind == snapshot.PodKind.Kind }
	if !slices.ContainsFunc(s.Workloads, namedPod) {
		r.Workloads = workloadViews(s.Workloads)
	}
	switch len(s.Workloads) {
	case 0:
	case 1:
		w := s.Workloads[0]
		r.Answer = append([]string{workloadUse(w, s.Pods, r.CapturedAt)}, verdict(s, w)...)
		r.Recent = recentEvents(w.Subject.Recent, w.Subject.View.Replicas)
	default:
		r.Answer = listAnswer(s, r.Workloads)
	}
	r.Answer = append(r.Answer, Paragraphs(controlPlaneHint(s.Pods))...)
	g := GapsOf(s)
	g.pods(s.Pods)
	g.hpaInputs(s.HPAs)
	g.surroundings(s)
	g.history(s.Timelines, since)
	r.Gaps = g.List
	addPast(r, s, false)
	return r
}

// listAnswer counts workloads or, where pods were picked by name, pods and HPAs.
func listAnswer(s *check.Survey, workloads []report.Workload) []string {
	needy := PodsNeedingAttention(s.Pods, s.HPAs)
	if count := len(slicex.Filter(workloads, needsAttention)); count > 0 {
		needy = fmt.Sprintf("%d of %d workloads %s attention.",
			count, len(workloads), words.Pick(count, "needs", "need"))
	}
	coverage, use, onlyHPA := CoverageOf(s), TotalUsage(s.Pods), ""
	if len(s.HPAs) == 1 {
		onlyHPA = Decision("HPA "+s.HPAs[0].Subject.Name, s.HPAs[0])
	}
	pods := MeasuredOf(s.Pods)
	nodes := fullNodes(pods, kube.ObjectRef{})
	if needy == "" {
		needy = words.Sentences(mildProblems(s.Pods), stalled(pods))
	}
	if needy == "" {
		return Paragraphs(words.Sentences(use, nodes, coverage.AllClear("their")), onlyHPA)
	} else if onlyManifests(s.Pods) {
		use = ""
	}
	return Paragraphs(words.Sentences(use, needy, nodes), coverage.notChecked(), onlyHPA)
}

func PodViews(pods []check.Pod) (views []report.Pod) {
	views = slices.Grow(views, len(pods))
	for _, p := range pods {
		v := p.Subject.View
		v.Findings, v.Severity, v.Notes = p.IDs(), p.Worst(), podNotes(p.Subject)
		if p.Subject.Focus != "" {
			v.Containers = slicex.Filter(v.Containers, func(k report.Container) bool { return k.Name == p.Subject.Focus })
		}
		views = append(views, v)
	}
	return views
}

func podNotes(p *measure.Pod) (notes []string) {
	if p.Sandboxed() && p.View.Throttling != nil {
		notes = append(notes, "Runtime class "+p.RuntimeClass+" is a sandbox, so throttling is that of the whole pod.")
	}
	if t := p.View.Throttling; p.View.PodLevelLimit && !p.Sandboxed() && throttledAsAWhole(&p.View) {
		notes = append(notes, fmt.Sprintf("The pod-level limit throttles it in %s of its periods, "+
			"which its containers' own counters do not show.", words.Percent(t.PercentOfPeriods)))
	}
	for i := range p.Containers {
		c := &p.Containers[i]
		if noted := c.Adjusted; noted != nil && noted.VPA != "" && noted.Was != nil && p.InFocus(c.Name) {
			notes = append(notes, "VPA "+noted.VPA+" has boosted "+c.Name+" for its start-up.")
		}
		if p.Floored(c) && p.InFocus(c.Name) {
			notes = append(notes, fmt.Sprintf("The %s limit of %s acts as %s: the node's quota period is short, "+
				"and a quota is at least 1ms.", cpu.Format(*c.Limit), c.Name, cpu.Format(*cpu.ContainerLimit(c))))
		}
	}
	return notes
}

func throttledAsAWhole(v *report.Pod) bool {
	isContainers := func(k report.Container) bool { return k.Throttling == v.Throttling }
	return measure.Throttled(v.Figures) && !v.Throttling.SinceStart && !slices.ContainsFunc(v.Containers, isContainers)
}

func onlyManifests(pods []check.Pod) bool {
	exists := func(p check.Pod) bool { return p.Subject.Origin != snapshot.Manifest }
	return len(pods) > 0 && !slices.ContainsFunc(pods, exists)
}

func TotalUsage(pods []check.Pod) string {
	if onlyManifests(pods) {
		return fmt.Sprintf("These %d workloads are only manifests here.", len(pods))
	}
	var total int64
	measured := slicex.Filter(pods, func(p check.Pod) bool { return p.Subject.Focused().Usage != nil })
	for _, p := range measured {
		total += *p.Subject.Focused().Usage
	}
	switch len(measured) {
	case 0:
		if len(pods) == 0 {
			return "There are no pods, and so no CPU use to show."
		}
		return fmt.Sprintf("There is no CPU use to show for these %d pods.", len(pods))
	case len(pods):
		return fmt.Sprintf("%s %s %s together.",
			words.Count(len(pods), "pod"), words.Pick(len(pods), "uses", "use"), cpu.Format(total))
	}
	return someUse("pods", len(pods), len(measured), total) + "."
}

// PodsNeedingAttention is empty if none has an alarm.
func PodsNeedingAttention(pods []check.Pod, hpas []check.HPA) string {
	var needy []string
	troubledPods, troubledHPAs := CountAlarmed(pods), CountAlarmed(hpas)
	if troubledPods > 0 {
		needy = append(needy, words.Count(troubledPods, "pod"))
	}
	if troubledHPAs > 0 {
		needy = append(needy, words.Count(troubledHPAs, "HPA"))
	}
	if len(needy) == 0 {
		return ""
	}
	return words.List(needy) + words.Pick(troubledPods+troubledHPAs, " needs", " need") + " attention."
}

func CountAlarmed[S check.Subject](subjects []check.Result[S]) (count int) {
	for _, s := range subjects {
		if HasAlarm(s.Findings) {
			count++
		}
	}
	return count
}

func PodUsage(p check.Pod, subject string) string {
	if p.Subject.View.Template && p.Subject.Owner != nil {
		subject = p.Subject.Owner.Kind + " " + snapshot.Key{Namespace: p.Subject.Namespace, Name: p.Subject.Owner.Name}.String()
	}
	opening := subject
	if p.Subject.Focus != "" {
		subject = "container " + p.Subject.Focus + " of " + subject
		opening = words.Capitalized(subject)
	}
	switch usage := p.Subject.Focused().Usage; {
	case usage != nil:
		when := sampleClause(p.Subject.View.WindowSeconds, p.Subject.View.Timestamp, p.Subject.Now)
		return opening + " uses " + cpu.Format(*usage) + when + "."
	case p.Subject.Finished():
		return fmt.Sprintf("%s has ended (%s): it uses no CPU, and its request is released.", opening, p.Subject.Phase)
	case p.Subject.Phase == snapshot.Pending:
		return opening + " is Pending, so it has no CPU use to show."
	case p.Subject.Origin == snapshot.Manifest:
		return opening + " is only a manifest here, so its CPU use is unknown."
	}
	return "The CPU use of " + subject + " is unknown."
}

// CalmPod is for a pod with a sample and no alarm.
func CalmPod(p check.Pod) string {
	verdict := "That is " + PercentClause(p.Subject.Focused().PercentOf)
	holdsBack := func(f *check.Finding) bool { return f.Check.HoldsBack }
	if !p.Subject.View.SpecUnknown && p.Subject.Focused().Limit == nil && p.Subject.Unlimited() && !slices.ContainsFunc(p.Findings, holdsBack) {
		return verdict + ", and it has no limit to hold it back."
	}
	return verdict + "."
}

func PercentClause(of report.PercentOf) string {
	var shares []string
	if of.Request != nil {
		shares = append(shares, words.Percent(*of.Request)+" of its request")
	}
	if of.Limit != nil {
		shares = append(shares, words.Percent(*of.Limit)+" of its limit")
	}
	return cmp.Or(words.List(shares), words.Percent(*of.Core)+" of one core")
}

func notCounted(p check.Pod) string {
	if p.Subject.HPA == nil || p.Subject.HPA.Decision.Outcome != autoscale.Computed {
		return ""
	}
	if member := p.Subject.HPA.SetsAside(p.Subject.Pod); member != nil {
		return "It does not count this pod's use: " + causes[member.Cause] + "."
	}
	return ""
}

// controlPlaneHint points from a view of control plane pods to the command that explains them.
func controlPlaneHint(pods []check.Pod) string {
	if len(pods) == 0 {
		return ""
	}
	only := pods[0].Subject.Component()
	for _, p := range pods {
		switch kind := p.Subject.Component(); {
		case kind == "":
			return ""
		case kind != only:
			only = ""
		}
	}
	return words.Sentences("This is the control plane, where use above the request is normal.",
		"See what it is busy with: kubectl cpuwhy control-plane", string(only))
}
