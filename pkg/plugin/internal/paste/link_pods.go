package paste

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// finishPods turns each pasted pod into facts, with its workload's template or the flags where it has no
// settings of its own.
func (l *linker) finishPods(given Given) {
	hasPods := map[string]bool{}
	for _, w := range l.facts.Workloads {
		for _, pod := range l.podsOf[w] {
			hasPods[w.String()] = true
			if len(pod.Containers) == 0 && w.Template != nil {
				pod.PodSpec = w.Template.PodSpec
				pod.Containers = slices.Clone(pod.Containers)
			}
		}
	}
	needless := func(standIn *snapshot.Pod) bool { return hasPods[standIn.Owner.String()] }
	l.facts.Pods = slices.DeleteFunc(l.facts.Pods, needless)
	for _, pod := range l.pods.all {
		l.nameLoneContainer(pod)
		pod.addSample()
		pod.Origin = snapshot.FromPod
		if len(pod.Containers) == 0 {
			pod.Origin = snapshot.FromUsage
			l.giveResources(pod, given)
		}
		if pod.Latest() != nil && pod.Origin == snapshot.FromPod {
			pod.Phase = cmp.Or(pod.Phase, snapshot.Running) // only a running pod has a sample
		}
		if pod.age > 0 && pod.StartedAt.IsZero() {
			pod.StartedAt = l.facts.CapturedAt.Add(-pod.age)
			for _, c := range pod.LongRunning() {
				c.StartedAt = pod.StartedAt
			}
		}
		l.facts.Pods = append(l.facts.Pods, &pod.Pod)
	}
}

// nameLoneContainer matches a block of resources with the container that kubectl top names.
func (l *linker) nameLoneContainer(pod *pastedPod) {
	undescribed := func(c snapshot.ContainerUsage) bool { return pod.Container(c.Name) == nil }
	switch {
	case len(pod.containers) == 0 || len(pod.Containers) == 0:
	case len(pod.Containers) == 1 && pod.Containers[0].Name == unnamed && len(pod.containers) == 1:
		pod.Containers[0].Name = pod.containers[0].Name
	case pod.Containers[0].Name == unnamed:
		pod.PodSpec = snapshot.PodSpec{}
		const why = "the pod has several, and the block names none"
		l.gap("which container the resources belong to", why, pasteDescribePod)
	case slices.ContainsFunc(pod.containers, undescribed):
		const why = "kubectl top shows more than the text describes, so the pod's request may be too low"
		l.gap("the settings of some containers", why, pasteDescribePod)
	}
}

// addSample prefers containers' rows to the pod's total, and gives the total to a pod's only container.
func (p *pastedPod) addSample() {
	usage := p.containers
	if len(usage) == 0 && p.total != nil {
		usage = []snapshot.ContainerUsage{*p.total}
		if running := p.LongRunning(); len(running) == 1 {
			usage[0].Name = running[0].Name
		}
	}
	if len(usage) > 0 && p.Latest() == nil {
		p.Usage = []snapshot.Sample{{Containers: usage}}
	}
}

// giveResources sets figures for the pod as a whole, since its containers are unknown.
func (l *linker) giveResources(pod *pastedPod, given Given) {
	var r snapshot.Resources
	if pod.summed != nil {
		above0 := func(amount *int64) *int64 {
			if amount == nil || *amount == 0 {
				return nil
			}
			return amount
		}
		r = snapshot.Resources{Request: above0(pod.summed.Request), Limit: above0(pod.summed.Limit)}
		if r.Limit != nil && pod.Latest() != nil {
			l.guess(snapshot.Guess{
				Assumed: true,
				Text:    "A limit in describe node covers all of the pod's containers.",
				Kind:    snapshot.PodKind.Kind,
				Objects: []string{pod.Name},
				Fields:  []string{"limitMillicores"},
			})
		}
	} else if given.hasSettings() {
		r = snapshot.Resources{Request: given.Request, Limit: given.Limit}
		l.guess(given.guess(snapshot.PodKind.Kind, pod.Name))
	}
	if r != (snapshot.Resources{}) {
		pod.PodLevel = &snapshot.PodLevel{Resources: r, HasRequests: r.Request != nil}
	}
}

func (g Given) guess(kind, name string) snapshot.Guess {
	guess := snapshot.Guess{Assumed: true, Kind: kind, Objects: []string{name}}
	var parts []string
	if g.Request != nil {
		parts = append(parts, "a request of "+cpu.Format(*g.Request))
		guess.Fields = append(guess.Fields, "requestMillicores")
	}
	if g.Limit != nil {
		parts = append(parts, "a limit of "+cpu.Format(*g.Limit))
		guess.Fields = append(guess.Fields, "limitMillicores")
	}
	whose := "Each pod"
	if kind == snapshot.HPAKind.Kind {
		whose = "Each of the HPA's pods"
	}
	guess.Text = whose + " has " + strings.Join(parts, " and ") + ", as the flags say."
	return guess
}
