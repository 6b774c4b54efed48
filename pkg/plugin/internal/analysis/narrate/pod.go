package narrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Pods returns the report of the pod command, without its findings. A report on several workloads has the HPAs'
// replays only if complete is true, because the text view does not show them.
func Pods(s *check.Survey, asked timeline.Options, complete bool) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.Pending = s.Cluster.Facts.Pending
	r.OnlySettings = onlySettings(s)
	r.Pods = PodViews(s.Pods)
	if r.Pods == nil {
		r.Pods = []report.Pod{}
	}
	if complete || len(s.Workloads) <= 1 {
		r.HPAs = HPAViews(s)
	}
	// A pod that the user asked for by name is reported as a pod, not as a workload.
	namedPod := func(w check.Workload) bool { return w.Subject.Named && w.Subject.Kind == snapshot.PodKind.Kind }
	if !slices.ContainsFunc(s.Workloads, namedPod) {
		r.Workloads = workloadViews(s.Workloads)
	}
	present := s.Present()
	switch len(s.Workloads) {
	case 0:
	case 1:
		w := s.Workloads[0]
		usage := workloadUsage(w.Subject, s.Pods, r.CapturedAt)
		r.Answer = append([]string{usage}, workloadVerdict(present, w.Subject)...)
		r.Recent = recentEvents(w.Subject.Recent, w.Subject.View.Replicas)
	default:
		r.Answer = listAnswer(present, r.Workloads)
	}
	r.Answer = append(r.Answer, Paragraphs(controlPlaneHint(s.Pods))...)
	g := NewGaps(s)
	g.addPods(s.Pods)
	g.addHPAInputs(s.HPAs)
	g.addNamespacePolicy(s)
	g.AddHistory(s.Timelines, asked)
	r.Gaps = g.List
	addHistory(r, s, asked, false)
	return r
}

// listAnswer returns the opening paragraphs about several workloads: their total usage, and how many need attention. If
// the user named pods, it counts pods and HPAs instead of workloads.
func listAnswer(s *check.Survey, workloads []report.Workload) []string {
	problems := PodsNeedingAttention(s.Pods, s.HPAs)
	if count := len(slicex.Filter(workloads, needsAttention)); count > 0 {
		problems = fmt.Sprintf("%d of %d workloads %s attention.",
			count, len(workloads), words.Pick(count, "needs", "need"))
	}
	coverage := CoverageOf(s)
	usage := TotalUsage(s.Pods)
	var onlyHPA string
	if len(s.HPAs) == 1 {
		onlyHPA = DescribeDecision("HPA "+s.HPAs[0].Subject.Name, s.HPAs[0])
	}
	pods := MeasuredPods(s.Pods)
	nodes := describeFullNodes(pods, kube.ObjectRef{})
	if problems == "" {
		problems = words.Sentences(mildProblems(s.Pods), describePressure(pods))
	}
	if problems == "" {
		return Paragraphs(words.Sentences(usage, nodes, coverage.AllClear("their")), onlyHPA)
	}
	if onlyManifests(s.Pods) {
		usage = ""
	}
	return Paragraphs(words.Sentences(usage, problems, nodes), coverage.notChecked(), onlyHPA)
}

// PodViews returns the report form of each pod, with its finding ids, worst severity and notes. If the user asked about
// one container, the others are left out.
func PodViews(pods []check.Pod) (views []report.Pod) {
	views = slices.Grow(views, len(pods))
	for _, p := range pods {
		pod := p.Subject
		v := pod.View
		v.Findings, v.Severity = p.IDs(), p.Worst()
		v.Notes = podNotes(pod)
		if pod.Focus != "" {
			v.Containers = slicex.Filter(v.Containers, func(c report.Container) bool { return c.Name == pod.Focus })
		}
		views = append(views, v)
	}
	return views
}

// podNotes returns the notes that help to read a pod's figures: a sandbox, throttling by a pod-level limit, a VPA's
// start-up boost, or a limit below the smallest CFS quota.
func podNotes(p *measure.Pod) (notes []string) {
	if p.Sandboxed() && p.View.Throttling != nil {
		notes = append(notes, "Runtime class "+p.RuntimeClass+" is a sandbox, so throttling is that of the whole pod.")
	}
	if p.View.PodLevelLimit && !p.Sandboxed() && throttledAtPodLevel(&p.View) {
		notes = append(notes, fmt.Sprintf("The pod-level limit throttles it in %s of its periods, "+
			"which its containers' own counters do not show.", words.Percent(p.View.Throttling.PercentOfPeriods)))
	}
	for i := range p.Containers {
		c := &p.Containers[i]
		adjusted := c.Adjusted
		if adjusted != nil && adjusted.VPA != "" && adjusted.Was != nil && p.InFocus(c.Name) {
			notes = append(notes, "VPA "+adjusted.VPA+" has boosted "+c.Name+" for its start-up.")
		}
		if p.LimitRaisedToMinQuota(c) && p.InFocus(c.Name) {
			notes = append(notes, fmt.Sprintf("The %s limit of %s acts as %s: the node's quota period is short, "+
				"and a quota is at least 1ms.", cpu.Format(*c.Limit), c.Name, cpu.Format(*cpu.ContainerLimit(c))))
		}
	}
	return notes
}

// throttledAtPodLevel reports whether the pod is throttled now according to its pod-level cgroup, rather than according
// to one of its containers.
func throttledAtPodLevel(v *report.Pod) bool {
	isSource := func(c report.Container) bool { return c.Throttling == v.Throttling }
	return measure.Throttled(v.Figures) && !v.Throttling.SinceStart && !slices.ContainsFunc(v.Containers, isSource)
}

// onlyManifests reports whether there are pods and all of them come from manifests.
func onlyManifests(pods []check.Pod) bool {
	exists := func(p check.Pod) bool { return p.Subject.Origin != snapshot.Manifest }
	return len(pods) > 0 && !slices.ContainsFunc(pods, exists)
}

// TotalUsage states the total CPU usage of the pods, or that there is none to show.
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
			return "There are no pods, and so no CPU usage to show."
		}
		return fmt.Sprintf("There is no CPU usage to show for these %d pods.", len(pods))
	case len(pods):
		return fmt.Sprintf("%s %s %s together.",
			words.Count(len(pods), "pod"), words.Pick(len(pods), "uses", "use"), cpu.Format(total))
	}
	return partialUsage("pods", len(pods), len(measured), total) + "."
}

// PodsNeedingAttention counts the pods and HPAs that have an alarm, such as "2 pods and 1 HPA need attention." It
// returns "" if none has.
func PodsNeedingAttention(pods []check.Pod, hpas []check.HPA) string {
	var counts []string
	alarmedPods, alarmedHPAs := CountAlarmed(pods), CountAlarmed(hpas)
	if alarmedPods > 0 {
		counts = append(counts, words.Count(alarmedPods, "pod"))
	}
	if alarmedHPAs > 0 {
		counts = append(counts, words.Count(alarmedHPAs, "HPA"))
	}
	if len(counts) == 0 {
		return ""
	}
	return words.List(counts) + words.Pick(alarmedPods+alarmedHPAs, " needs", " need") + " attention."
}

// PodUsage states the CPU usage of a pod, or of the container that the user asked about, or explains why there is none.
// subject names the pod as in the middle of a sentence. A pod that stands in for a template is named after its workload
// instead.
func PodUsage(p check.Pod, subject string) string {
	return words.Capitalized(podUsageClause(p, subject))
}

// podUsageClause is like PodUsage, for the middle of a sentence.
func podUsageClause(p check.Pod, subject string) string {
	pod := p.Subject
	if pod.View.Template && pod.Owner != nil {
		subject = pod.Owner.Kind + " " + snapshot.Key{Namespace: pod.Namespace, Name: pod.Owner.Name}.String()
	}
	if pod.Focus != "" {
		subject = "container " + pod.Focus + " of " + subject
	}
	usage := pod.Focused().Usage
	switch {
	case usage != nil:
		when := sampleClause(pod.View.WindowSeconds, pod.View.Timestamp, pod.Now)
		return subject + " uses " + cpu.Format(*usage) + when + "."
	case pod.Finished():
		return fmt.Sprintf("%s has ended (%s): it uses no CPU, and its request is released.", subject, pod.Phase)
	case pod.Phase == snapshot.Pending:
		return subject + " is Pending, so it has no CPU usage to show."
	case pod.Origin == snapshot.Manifest:
		return subject + " is only a manifest here, so its CPU usage is unknown."
	}
	return "the CPU usage of " + subject + " is unknown."
}

// UsageVsRequestAndLimit returns the sentence that follows PodUsage for a pod with a sample and no alarm. It compares
// the usage with the request and the limit.
func UsageVsRequestAndLimit(p check.Pod) string {
	pod := p.Subject
	sentence := "That is " + PercentClause(pod.Focused().PercentOf)
	unlimited := !pod.View.SpecUnknown && pod.Focused().Limit == nil && pod.Unlimited()
	holdsBack := func(f *check.Finding) bool { return f.Check.HidesDemand }
	if unlimited && !slices.ContainsFunc(p.Findings, holdsBack) {
		return sentence + ", and it has no limit to hold it back."
	}
	return sentence + "."
}

// PercentClause formats a usage as "50% of its request and 20% of its limit". With neither a request nor a limit, it
// gives the percentage of one core.
func PercentClause(of report.PercentOf) string {
	var percentages []string
	if of.Request != nil {
		percentages = append(percentages, words.Percent(*of.Request)+" of its request")
	}
	if of.Limit != nil {
		percentages = append(percentages, words.Percent(*of.Limit)+" of its limit")
	}
	return cmp.Or(words.List(percentages), words.Percent(*of.Core)+" of one core")
}

// notCountedByHPA explains why the pod's HPA does not count its usage. It returns "" if the HPA counts it, or computed
// no replica count.
func notCountedByHPA(p *measure.Pod) string {
	if p.HPA == nil || p.HPA.Decision.Outcome != autoscale.Computed {
		return ""
	}
	if member := p.HPA.SetsAside(p.Pod); member != nil {
		return "It does not count this pod's usage: " + notCountedReasons[member.Cause] + "."
	}
	return ""
}

// controlPlaneHint suggests the control-plane command if all the pods belong to the control plane, and otherwise
// returns "". It names the component if there is only one.
func controlPlaneHint(pods []check.Pod) string {
	if len(pods) == 0 {
		return ""
	}
	only := pods[0].Subject.Component()
	for _, p := range pods {
		component := p.Subject.Component()
		switch {
		case component == "":
			return ""
		case component != only:
			only = ""
		}
	}
	return words.Sentences("See what the control plane is busy with: kubectl cpuwhy control-plane", string(only))
}
