package paste

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// placeFragments gives unnamed settings to the object whose command showed them, or else to the only one that
// lacks them.
func (l *linker) placeFragments() {
	hasTemplate := func(w *snapshot.Workload) bool { return w.Template != nil }
	lacking := slices.DeleteFunc(slices.Clone(l.facts.Workloads), hasTemplate)
	accountedFor := func(p *pastedPod) bool { return p.Owner != nil || len(p.Containers) > 0 }
	bare := slices.DeleteFunc(slices.Clone(l.pods.all), accountedFor)
	for i, f := range l.fragments {
		var w *snapshot.Workload
		var pod *pastedPod
		by := f.shownBy
		switch kind, isWorkload := snapshot.BuiltInNamed(by.kind); {
		case by.name != "" && snapshot.PodKind.Named(by.kind):
			pod = l.pods.get(snapshot.Key{Namespace: by.namespace, Name: by.name})
		case by.name != "" && isWorkload:
			w = l.workload(by.namespace, snapshot.Ref{Group: kind.Group, Kind: kind.Kind, Name: by.name})
		case len(l.fragments) > 1 || len(lacking)+len(bare) > 1:
		case len(lacking) == 1:
			w = lacking[0]
			l.inferOwner(w.String(), l.podsOf[w])
		case len(bare) == 1:
			pod = bare[0]
			l.inferOwner("pod "+pod.Name, bare)
		case len(l.hpas.all) == 1 && l.hpas.all[0].workload == nil:
			h := l.hpas.all[0]
			h.Target = snapshot.Ref{Kind: "workload", Name: unnamed}
			w = l.workload(h.Namespace, h.Target)
			h.workload = w
			l.inferOwner("the HPA's pods", nil)
		}
		switch {
		case w != nil:
			w.Template = &snapshot.Template{PodSpec: f.PodSpec}
			l.facts.Pods = append(l.facts.Pods, &snapshot.Pod{
				Key:     snapshot.Key{Namespace: w.Namespace, Name: strings.ToLower(w.Kind) + "/" + w.Name},
				Origin:  snapshot.FromTemplate,
				Owner:   &w.Ref,
				PodSpec: f.PodSpec,
			})
		case pod != nil:
			pod.PodSpec = f.PodSpec
		default:
			name := unnamed
			if len(l.fragments) > 1 {
				name = fmt.Sprintf("(unnamed-%d)", i+1)
			}
			l.pods.get(snapshot.Key{Name: name}).PodSpec = f.PodSpec
			if len(lacking)+len(bare) > 0 {
				const next = "Paste them with their metadata.name, or pass --cpu-request and --cpu-limit."
				l.gap("whose the unnamed resources are", "more than one thing in the text could have them", next)
			}
		}
	}
}

func (l *linker) inferOwner(owner string, pods []*pastedPod) {
	g := snapshot.Guess{
		Text:   "The unnamed resources are those of " + owner + ", the only candidate.",
		Kind:   snapshot.PodKind.Kind,
		Fields: []string{"requestMillicores", "limitMillicores"},
	}
	for _, pod := range pods {
		g.Objects = append(g.Objects, pod.Name)
	}
	l.guess(g)
}
