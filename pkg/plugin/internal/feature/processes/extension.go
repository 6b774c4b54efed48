package processes

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// inspected adds a container's processes to the answer about its pod.
type inspected struct {
	*snapshot.Inspection
	// candidates is the number of pods from which that pod was chosen.
	candidates int
}

// extend is an analysis.Extension for a survey of only the inspected pod.
func (in inspected) extend(a *analysis.Analysis) func(*report.Report) error {
	survey := a.Survey
	pod := survey.Pods[0].Subject
	c := Measure(in.Sample, settingsOf(pod, in.Container), survey.Cluster.Machine(pod.Node))
	c.view.Pod, c.view.Container = new(pod.ID()), in.Container
	c.name = "container " + in.Container
	if c.hasThreads() && !c.isIdle() {
		survey.Retract(func(f *check.Finding) bool { return f.Container == in.Container && guessesAtThreads(f) })
	}
	own := c.Findings()
	for _, f := range own {
		f.Pod = pod // The annotation that ignores a finding is on the pod's workload.
	}
	own = survey.DropIgnored(own)
	survey.Findings = check.Merge(survey.Findings, own)
	return func(r *report.Report) error {
		if pod.Focused().Usage == nil {
			r.Answer[0] = "The metrics API, which an HPA reads, gives no usage of pod " + pod.String() + "."
		}
		r.Answer[0] = words.Sentences(r.Answer[0], in.choice(pod))
		c.AddTo(r, own)
		c.adviseOnHotReplica(r, a, pod)
		return nil
	}
}

// settingsOf returns a container's figures. If the pod alone has a limit or an HPA target, the container gets that.
func settingsOf(pod *measure.Pod, container string) report.Figures {
	v := pod.View
	f := pod.ContainerView(container).Figures
	if f.Request == nil && v.PodLevelRequest {
		f.Request = v.Request
	}
	if f.Limit == nil && v.PodLevelLimit {
		f.Limit = v.Limit
	}
	if f.HPATarget == nil && v.HPA != nil && v.HPA.Container == "" {
		f.HPATarget = v.HPATarget
	}
	return f
}

// guessesAtThreads reports whether a finding infers from a container's totals what its threads do.
func guessesAtThreads(f *check.Finding) bool {
	threads, isAboutThreads := f.Figures.(check.Threads)
	return f.Check == check.SingleCore || isAboutThreads && threads.Runtime == nil
}

// choice says why this pod was looked into. It returns "" if there was no other.
func (in inspected) choice(pod *measure.Pod) string {
	switch {
	case in.candidates < 2:
		return ""
	case pod.Focused().Usage == nil:
		return fmt.Sprintf("It is the first of %d pods, since the busiest is not known.", in.candidates)
	}
	return fmt.Sprintf("It is the busiest of %d pods.", in.candidates)
}

// adviseOnHotReplica replaces the general advice for a hot replica, which assumes that it gets more of the traffic.
func (c *Container) adviseOnHotReplica(r *report.Report, a *analysis.Analysis, pod *measure.Pod) {
	i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.ID == check.HotReplica.ID })
	if i < 0 || c.isIdle() {
		return
	}
	f := &r.Findings[i]
	f.Advice = slices.Insert(f.Advice, 0, report.Advice{
		Text: "Start with " + c.consumers()[0].title + ". If the other replicas run no such work, find out what " +
			"started it. If they do, look for long-lived connections, sticky sessions, a hot key or a leader's work.",
	})
	isTypical := func(other *snapshot.Pod) bool {
		usage := measure.Usage(other)
		return a.Survey.Cluster.Peers(other) == pod.Peers && usage != nil && *usage == pod.Peers.Typical()
	}
	if typical := slicex.Filter(a.Survey.Cluster.Facts.Pods, isTypical); len(typical) > 0 {
		f.Investigate = suggestion(a, "Compare it with --processes in a typical replica.", typical[0], c.view.Container)
	}
}
