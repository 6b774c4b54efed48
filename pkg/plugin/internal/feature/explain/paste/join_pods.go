package paste

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// finishPods adds the pasted pods to the snapshot. A pod without settings of its own gets them from its workload's
// template, from a table's sums or from the flags.
func (j *joiner) finishPods() {
	hasPods := map[string]bool{}
	for _, w := range j.facts.Workloads {
		for _, pod := range j.podsOf[w] {
			hasPods[w.String()] = true
			if len(pod.Containers) == 0 && w.Template != nil {
				pod.PodSpec = w.Template.PodSpec
				pod.Containers = slices.Clone(pod.Containers)
			}
		}
	}
	// A pod that stands in for a template is not needed if the text shows real pods of that workload.
	needless := func(standIn *snapshot.Pod) bool { return hasPods[standIn.Owner.String()] }
	if slices.ContainsFunc(j.facts.Pods, needless) {
		j.facts.Manifests = j.Objects.Manifests()
	}
	j.facts.Pods = slices.DeleteFunc(j.facts.Pods, needless)
	for _, alert := range j.Pasted.Alerts {
		pod := j.Pods.Find(alert.Pod)
		hasOneUnnamedContainer := pod != nil && len(pod.Containers) == 1 && pod.Containers[0].Name == snapshot.Unnamed
		if hasOneUnnamedContainer && alert.Container != "" {
			pod.Containers[0].Name = alert.Container
		}
	}
	for _, pod := range j.Pods.All {
		if pod.Truncated {
			j.AddTooManyContainersGap()
		}
		j.matchContainers(pod)
		addSamples(pod)
		pod.From = snapshot.FromPod
		if len(pod.Containers) == 0 {
			pod.From = snapshot.FromUsage
			j.setPodLevelResources(pod)
		}
		if pod.Latest() != nil && pod.From == snapshot.FromPod {
			pod.Phase = cmp.Or(pod.Phase, snapshot.Running) // Only a running pod has a sample.
		}
		if pod.Origin != snapshot.Manifest || pod.Phase != "" {
			pod.Origin = snapshot.Pasted
		}
		if pod.Age > 0 && pod.StartedAt.IsZero() {
			pod.StartedAt = j.facts.CapturedAt.Add(-pod.Age)
			for _, c := range pod.LongRunning() {
				c.StartedAt = pod.StartedAt
			}
		}
		j.facts.Pods = append(j.facts.Pods, &pod.Pod)
	}
}

// matchContainers gives a pod's only, unnamed container the name that kubectl top shows. It adds a gap if the
// containers with settings cannot be matched with the containers with usage.
func (j *joiner) matchContainers(pod *found.Pod) {
	undescribed := func(c snapshot.ContainerUsage) bool { return pod.Container(c.Name) == nil }
	switch {
	case len(pod.ByContainer) == 0 || len(pod.Containers) == 0:
	case len(pod.Containers) == 1 && pod.Containers[0].Name == snapshot.Unnamed && len(pod.ByContainer) == 1:
		pod.Containers[0].Name = pod.ByContainer[0].Name
	case pod.Containers[0].Name == snapshot.Unnamed:
		pod.PodSpec = snapshot.PodSpec{}
		const why = "the pod has several, and the block names none"
		j.AddGap("which container the resources belong to", why, found.PasteDescribePod)
	case slices.ContainsFunc(pod.ByContainer, undescribed):
		const why = "kubectl top shows more containers than are described, so the pod's request may be higher"
		j.AddGap("the settings of some containers", why, found.PasteDescribePod)
	}
}

// addSamples turns the pod's pasted usage into samples. If the pod has one container, that container gets the total.
func addSamples(p *found.Pod) {
	usage := p.LatestUsage()
	if running := p.LongRunning(); len(running) == 1 && len(p.ByContainer) == 0 && len(usage) > 0 {
		usage[0].Name = running[0].Name
	}
	if len(usage) > 0 && p.Latest() == nil {
		p.Usage = slices.Concat(p.Earlier, []snapshot.Sample{{Containers: usage, Window: p.Window}})
	}
}

// setPodLevelResources sets the request and limit of a pod whose containers are unknown, from a table's sums or from
// the flags.
func (j *joiner) setPodLevelResources(pod *found.Pod) {
	var r snapshot.Resources
	addGuess := func(assumed bool, text string, fields ...string) {
		j.AddGuess(found.Guess{
			Assumed: assumed, Text: text, Kind: snapshot.PodKind.Kind, Objects: []string{pod.Name}, Fields: fields,
		})
	}
	if summed := pod.Summed; summed != nil && (!summed.Inferred || !j.given.hasSettings()) {
		r = summed.Resources
		if r.Limit != nil && pod.Latest() != nil {
			addGuess(true, "A limit in "+summed.Format+" covers all of the pod's containers.", "limitMillicores")
		}
		if summed.Inferred && r != (snapshot.Resources{}) {
			addGuess(false,
				"The request and the limit are calculated from the truncated percentages of "+summed.Format+".",
				"requestMillicores", "limitMillicores")
		}
	} else if j.given.hasSettings() {
		r = snapshot.Resources{Request: j.given.Request, Limit: j.given.Limit}
		j.AddGuess(j.given.guess(snapshot.PodKind.Kind, pod.Name))
	}
	if r != (snapshot.Resources{}) {
		pod.PodLevel = &snapshot.PodLevel{Resources: r, HasRequests: r.Request != nil}
	}
}

// guess returns the assumption that a pod, or each pod of an HPA, has the request and limit that the flags give.
func (g Given) guess(kind, name string) found.Guess {
	guess := found.Guess{Assumed: true, Kind: kind, Objects: []string{name}}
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
	guess.Text = whose + " has " + strings.Join(parts, " and ") + ", from your flags."
	return guess
}
