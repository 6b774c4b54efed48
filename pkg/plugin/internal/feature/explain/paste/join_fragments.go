package paste

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// placeFragments gives unnamed settings to the object whose command showed them, or else to the only one that
// lacks them.
func (j *joiner) placeFragments() {
	hasTemplate := func(w *snapshot.Workload) bool { return w.Template != nil }
	lacking := slices.DeleteFunc(slices.Clone(j.facts.Workloads), hasTemplate)
	accountedFor := func(p *found.Pod) bool { return p.Owner != nil || len(p.Containers) > 0 }
	bare := slices.DeleteFunc(slices.Clone(j.Pods.All), accountedFor)
	j.dropQuotedFragments()
	for i, f := range j.Fragments {
		var w *snapshot.Workload
		var pod *found.Pod
		by := f.ShownBy
		switch kind, isWorkload := snapshot.BuiltInNamed(by.Kind); {
		case by.Name != "" && snapshot.PodKind.Named(by.Kind):
			pod = j.Pods.Get(snapshot.Key{Namespace: by.Namespace, Name: by.Name})
		case by.Name != "" && isWorkload:
			w = j.workload(by.Namespace, snapshot.Ref{Group: kind.Group, Kind: kind.Kind, Name: by.Name})
		case len(j.Fragments) == 1 && len(lacking) == 0 && len(bare) > 1 && j.areReplicas(bare):
			for _, replica := range bare {
				replica.PodSpec = *f.Clone()
			}
			j.inferOwner("the "+strconv.Itoa(len(bare))+" pods of "+j.stemOf(bare[0].Name), bare)
			continue
		case len(j.Fragments) > 1 || len(lacking)+len(bare) > 1:
		case len(lacking) == 1:
			w = lacking[0]
			j.inferOwner(w.String(), j.podsOf[w])
		case len(bare) == 1:
			pod = bare[0]
			j.inferOwner(strings.Replace("pod "+pod.Name, "pod "+snapshot.Unnamed, "the unnamed pod", 1), bare)
		case len(j.hpas.All) == 1 && j.hpas.All[0].workload == nil:
			h := j.hpas.All[0]
			h.Target = unnamedWorkload
			w = j.workload(h.Namespace, h.Target)
			h.workload = w
			j.inferOwner("the HPA's pods", nil)
		}
		switch {
		case w != nil:
			w.Template = &snapshot.Template{PodSpec: f.PodSpec}
			j.facts.Pods = append(j.facts.Pods, w.StandIn(w.Template))
		case pod != nil:
			pod.PodSpec = f.PodSpec
		default:
			name := snapshot.Unnamed
			if len(j.Fragments) > 1 {
				name = fmt.Sprintf("(unnamed-%d)", i+1)
			}
			pod = j.Pods.Get(snapshot.Key{Name: name})
			pod.Origin, pod.PodSpec = snapshot.Manifest, f.PodSpec
			if len(lacking)+len(bare) > 0 {
				const next = "Paste them with their metadata.name, or pass --cpu-request and --cpu-limit."
				j.Gap("whose the unnamed resources are", "more than one thing in the text could have them", next)
			}
		}
	}
}

// dropQuotedFragments keeps the settings in a sentence only if no block gives any.
func (j *joiner) dropQuotedFragments() {
	inBlocks := slices.ContainsFunc(j.Fragments, func(f found.Fragment) bool { return !f.Quoted }) ||
		slices.ContainsFunc(j.facts.Workloads, func(w *snapshot.Workload) bool { return w.Template != nil }) ||
		slices.ContainsFunc(j.Pods.All, func(p *found.Pod) bool { return len(p.Containers) > 0 })
	j.Fragments = slices.DeleteFunc(j.Fragments, func(f found.Fragment) bool {
		if f.Quoted && inBlocks {
			j.Assume("The settings that a sentence quotes are not the present ones.")
		}
		return f.Quoted && inBlocks
	})
}

// areReplicas reports whether the pods' names show them to be of one workload.
func (j *joiner) areReplicas(pods []*found.Pod) bool {
	return !slices.ContainsFunc(pods, func(pod *found.Pod) bool {
		return pod.Namespace != pods[0].Namespace || j.stemOf(pod.Name) != j.stemOf(pods[0].Name)
	})
}

// staticPod is the name of a usual static pod, which goes on with that of its node.
var staticPod = lazyregexp.New(`^(kube-(apiserver|controller-manager|scheduler|proxy|vip)|etcd)-`)

// stemOf is a pod's name without what tells it from its replicas: a generated suffix, a number or its node's name.
func (j *joiner) stemOf(name string) string {
	if component := staticPod().FindStringSubmatch(name); component != nil {
		return component[1]
	}
	for i, r := range name {
		if r == '-' && j.Nodes.Find(snapshot.Key{Name: name[i+1:]}) != nil {
			return name[:i]
		}
	}
	return strings.TrimRight(found.GeneratedName().ReplaceAllString(name, ""), "-0123456789")
}

// placeNamelessUse gives a sample without a name to the only pod that lacks one.
func (j *joiner) placeNamelessUse() {
	var nameless, lacking []*found.Pod
	for _, pod := range j.Pods.All {
		if pod.Name == "" {
			nameless = append(nameless, pod)
		} else if len(pod.Reading()) == 0 && pod.Latest() == nil {
			lacking = append(lacking, pod)
		}
	}
	for i, sample := range nameless {
		var pod *found.Pod
		switch {
		case len(nameless) > 1:
			pod = j.Pods.Get(snapshot.Key{Name: fmt.Sprintf("(sample-%d)", i+1)})
		case len(lacking) == 1:
			pod = lacking[0]
			j.Guess(byElimination("The unnamed sample is of pod " + pod.Name))
		default:
			pod = j.Pods.Get(snapshot.Key{Name: snapshot.Unnamed})
			if len(j.facts.Workloads) == 1 {
				pod.Owner = &j.facts.Workloads[0].Ref
				j.Guess(byElimination("The unnamed sample is of a pod of " + pod.Owner.String()))
			}
		}
		pod.Total, pod.ByContainer, pod.Window, pod.Before = sample.Total, sample.ByContainer, sample.Window,
			sample.Before
	}
	j.Pods.All = slices.DeleteFunc(j.Pods.All, func(pod *found.Pod) bool { return pod.Name == "" })
}

func (j *joiner) inferOwner(owner string, pods []*found.Pod) {
	g := byElimination("The unnamed resources are those of " + owner)
	g.Kind, g.Fields = snapshot.PodKind.Kind, []string{"requestMillicores", "limitMillicores"}
	for _, pod := range pods {
		g.Objects = append(g.Objects, pod.Name)
	}
	j.Guess(g)
}
