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

// assignFragments gives each fragment of settings to the object that the preceding command names, or else to the only
// workload or pod that lacks settings. Any other fragment becomes an unnamed pod.
func (j *joiner) assignFragments() {
	hasTemplate := func(w *snapshot.Workload) bool { return w.Template != nil }
	bareWorkloads := slices.DeleteFunc(slices.Clone(j.facts.Workloads), hasTemplate)
	accountedFor := func(p *found.Pod) bool { return p.Owner != nil || len(p.Containers) > 0 }
	barePods := slices.DeleteFunc(slices.Clone(j.Pods.All), accountedFor)
	j.dropQuotedFragments()
	for i, f := range j.Fragments {
		var w *snapshot.Workload
		var pod *found.Pod
		named := f.CommandObject
		kind, isWorkload := snapshot.BuiltInNamed(named.Kind)
		switch {
		case named.Name != "" && snapshot.PodKind.Named(named.Kind):
			pod = j.Pods.GetOrAdd(snapshot.Key{Namespace: named.Namespace, Name: named.Name})
		case named.Name != "" && isWorkload:
			w = j.workload(named.Namespace, snapshot.Ref{Group: kind.Group, Kind: kind.Kind, Name: named.Name})
		case len(j.Fragments) == 1 && len(bareWorkloads) == 0 && len(barePods) > 1 && j.areReplicas(barePods):
			for _, replica := range barePods {
				replica.PodSpec = *f.Clone()
			}
			j.guessOwner("the "+strconv.Itoa(len(barePods))+" pods of "+j.baseName(barePods[0].Name), barePods)
			continue
		case len(j.Fragments) > 1 || len(bareWorkloads)+len(barePods) > 1:
		case len(bareWorkloads) == 1:
			w = bareWorkloads[0]
			j.guessOwner(w.String(), j.podsOf[w])
		case len(barePods) == 1:
			pod = barePods[0]
			owner := "pod " + pod.Name
			if pod.Name == snapshot.Unnamed {
				owner = "the unnamed pod"
			}
			j.guessOwner(owner, barePods)
		case len(j.hpas.All) == 1 && j.hpas.All[0].workload == nil:
			h := j.hpas.All[0]
			h.Target = unnamedWorkload
			w = j.workload(h.Namespace, h.Target)
			h.workload = w
			j.guessOwner("the HPA's pods", nil)
		}
		switch {
		case w != nil:
			w.Template = &snapshot.Template{PodSpec: f.PodSpec}
			j.facts.Pods = append(j.facts.Pods, w.TemplatePod(w.Template))
		case pod != nil:
			pod.PodSpec = f.PodSpec
		default:
			name := snapshot.Unnamed
			if len(j.Fragments) > 1 {
				name = fmt.Sprintf("(unnamed-%d)", i+1)
			}
			pod = j.Pods.GetOrAdd(snapshot.Key{Name: name})
			pod.Origin = snapshot.Manifest
			pod.PodSpec = f.PodSpec
			if len(bareWorkloads)+len(barePods) > 0 {
				const next = "Paste them with their metadata.name, or pass --cpu-request and --cpu-limit."
				j.AddGap("the owner of the unnamed resources", "they could belong to several objects in the text", next)
			}
		}
	}
}

// dropQuotedFragments drops the settings that a sentence quotes if any other block gives settings.
func (j *joiner) dropQuotedFragments() {
	inBlocks := slices.ContainsFunc(j.Fragments, func(f found.Fragment) bool { return !f.Quoted }) ||
		slices.ContainsFunc(j.facts.Workloads, func(w *snapshot.Workload) bool { return w.Template != nil }) ||
		slices.ContainsFunc(j.Pods.All, func(p *found.Pod) bool { return len(p.Containers) > 0 })
	j.Fragments = slices.DeleteFunc(j.Fragments, func(f found.Fragment) bool {
		if f.Quoted && inBlocks {
			j.Assume("Settings that are quoted in a sentence are not the current ones.")
		}
		return f.Quoted && inBlocks
	})
}

// areReplicas reports whether the pods' names suggest that they belong to one workload.
func (j *joiner) areReplicas(pods []*found.Pod) bool {
	return !slices.ContainsFunc(pods, func(pod *found.Pod) bool {
		return pod.Namespace != pods[0].Namespace || j.baseName(pod.Name) != j.baseName(pods[0].Name)
	})
}

// staticPod matches the names of the usual static pods, which end in the name of their node.
var staticPod = lazyregexp.New(`^(kube-(apiserver|controller-manager|scheduler|proxy|vip)|etcd)-`)

// baseName returns a pod's name without the part that differs between replicas: a generated suffix, an ordinal or the
// node's name.
func (j *joiner) baseName(name string) string {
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

// assignUnnamedUsage gives a usage sample without a pod name to the only pod that has no sample. If that is ambiguous,
// each such sample becomes an unnamed pod.
func (j *joiner) assignUnnamedUsage() {
	var unnamed, unsampled []*found.Pod
	for _, pod := range j.Pods.All {
		if pod.Name == "" {
			unnamed = append(unnamed, pod)
		} else if len(pod.LatestUsage()) == 0 && pod.Latest() == nil {
			unsampled = append(unsampled, pod)
		}
	}
	for i, sample := range unnamed {
		var pod *found.Pod
		switch {
		case len(unnamed) > 1:
			pod = j.Pods.GetOrAdd(snapshot.Key{Name: fmt.Sprintf("(sample-%d)", i+1)})
		case len(unsampled) == 1:
			pod = unsampled[0]
			j.AddGuess(byElimination("The unnamed sample belongs to pod " + pod.Name))
		default:
			pod = j.Pods.GetOrAdd(snapshot.Key{Name: snapshot.Unnamed})
			if len(j.facts.Workloads) == 1 {
				pod.Owner = &j.facts.Workloads[0].Ref
				j.AddGuess(byElimination("The unnamed sample belongs to a pod of " + pod.Owner.String()))
			}
		}
		pod.Total, pod.ByContainer = sample.Total, sample.ByContainer
		pod.Window, pod.Earlier = sample.Window, sample.Earlier
	}
	j.Pods.All = slices.DeleteFunc(j.Pods.All, func(pod *found.Pod) bool { return pod.Name == "" })
}

// guessOwner records the guess that an unnamed fragment gives the request and limit of these pods.
func (j *joiner) guessOwner(owner string, pods []*found.Pod) {
	g := byElimination("The unnamed resources belong to " + owner)
	g.Kind = snapshot.PodKind.Kind
	g.Fields = []string{"requestMillicores", "limitMillicores"}
	for _, pod := range pods {
		g.Objects = append(g.Objects, pod.Name)
	}
	j.AddGuess(g)
}
