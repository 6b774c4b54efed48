package paste

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// joiner joins the blocks: those that name the same object, and those that belong together though they do not say so.
type joiner struct {
	*found.Blocks
	given Given
	facts *snapshot.Snapshot
	// hpas are one for each HPA. nameless is the one that takes what names none, or nil.
	hpas     found.Register[joinedHPA]
	nameless *joinedHPA
	// workloads are by name, because a paste seldom gives kinds and namespaces throughout.
	workloads map[string]*snapshot.Workload
	podsOf    map[*snapshot.Workload][]*found.Pod
	// firstList is the first whole table of use that has any of a workload's pods.
	firstList map[*snapshot.Workload]int
}

func join(blocks *found.Blocks, given Given) (*snapshot.Snapshot, error) {
	facts, err := blocks.Objects.Snapshot()
	if err != nil {
		return nil, err
	}
	facts.Source, facts.Quotas = snapshot.PasteSource, append(facts.Quotas, blocks.Quotas...)
	j := &joiner{
		Blocks:    blocks,
		given:     given,
		facts:     facts,
		hpas:      found.NewRegister(func(h *joinedHPA) *snapshot.Key { return &h.Key }),
		workloads: map[string]*snapshot.Workload{},
		podsOf:    map[*snapshot.Workload][]*found.Pod{},
		firstList: map[*snapshot.Workload]int{},
	}
	j.mergeObjects()
	j.gatherHPAs()
	j.placeNamelessUse()
	j.applyEvents()
	j.findWorkloads()
	j.applyRefusals()
	j.dropEarlierPods()
	j.placeFragments()
	j.finishPods()
	j.finishHPAs()
	j.finishNodes()
	j.fillNamespaces()
	j.keepHistory()
	facts.Gaps = slices.Concat(facts.Gaps, blocks.Objects.Gaps(), blocks.Gaps)
	facts.Redact()
	return facts, facts.Validate()
}

// byElimination is the guess that two things belong together because nothing else in the text could.
func byElimination(claim string) found.Guess {
	return found.Guess{Text: claim + ", the only candidate."}
}

// mergeObjects lets a whole object stand in place of what tables said of it, apart from what it lacks.
func (j *joiner) mergeObjects() {
	var standIns []*snapshot.Pod
	for _, whole := range j.facts.Pods {
		if whole.From == snapshot.FromTemplate {
			standIns = append(standIns, whole)
			continue
		}
		pod := j.Pods.Get(whole.Key)
		whole.Key = pod.Key
		whole.Phase = cmp.Or(whole.Phase, pod.Phase)
		whole.Ready = cmp.Or(whole.Ready, pod.Ready)
		whole.Node = cmp.Or(whole.Node, pod.Node)
		if len(whole.Containers) == 0 {
			whole.PodSpec = pod.PodSpec
		}
		whole.Rejection = pod.Rejection
		pod.Pod = *whole
	}
	j.facts.Pods = standIns
	for _, whole := range j.facts.Nodes {
		j.Nodes.Get(snapshot.Key{Name: whole.Name}).Absorb(whole)
	}
	for _, w := range j.facts.Workloads {
		j.workloads[w.Name] = w
	}
}

var deploymentPod = lazyregexp.New(`^(.+)-[bcdfghjklmnpqrstvwxz2456789]{6,10}-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

func (j *joiner) workload(namespace string, ref snapshot.Ref) *snapshot.Workload {
	w := j.workloads[ref.Name]
	if w == nil || w.Namespace != "" && namespace != "" && w.Namespace != namespace {
		unseen := &snapshot.Workload{Object: snapshot.Object{Ref: ref}, Origin: snapshot.Pasted}
		w = cmp.Or(j.workloads[namespace+"/"+ref.Name], unseen)
		if j.workloads[namespace+"/"+ref.Name] == nil {
			j.facts.Workloads, j.workloads[namespace+"/"+ref.Name] = append(j.facts.Workloads, w), w
			j.workloads[ref.Name] = cmp.Or(j.workloads[ref.Name], w)
		}
	}
	w.Namespace = cmp.Or(w.Namespace, namespace)
	return w
}

// findWorkloads gives each pod the workload that its name points to.
func (j *joiner) findWorkloads() {
	for _, h := range j.hpas.All {
		if h.Target.Name != "" {
			h.workload = j.workload(h.Namespace, h.Target)
		}
	}
	for _, pod := range j.Pods.All {
		ref := pod.Workload()
		if ref == nil {
			ref = j.ownerByName(pod.Name)
		}
		if ref == nil {
			continue
		}
		w := j.workload(pod.Namespace, *ref)
		pod.Owner, j.podsOf[w] = cmp.Or(pod.Owner, &w.Ref), append(j.podsOf[w], pod)
		if pod.Labels == nil {
			w.Selector = "" // ownership has to stand in for labels
		}
	}
}

func (j *joiner) ownerByName(name string) *snapshot.Ref {
	suffix := found.GeneratedName().FindString(name)
	parent := strings.TrimSuffix(name, suffix)
	if w := j.workloads[parent]; w != nil && suffix != "" && w.Kind != "Deployment" {
		return &w.Ref
	}
	if match := deploymentPod().FindStringSubmatch(name); match != nil {
		return &snapshot.Ref{Group: "apps", Kind: "Deployment", Name: match[1]}
	}
	// Older releases, and people who hide names, use other letters.
	if parts := strings.Split(name, "-"); len(parts) > 2 && len(parts[len(parts)-1]) == 5 {
		if w := j.workloads[strings.Join(parts[:len(parts)-2], "-")]; w != nil {
			return &w.Ref
		}
	}
	return nil
}

// fillNamespaces puts a workload and all that belongs to it in one namespace, whichever block gave it.
func (j *joiner) fillNamespaces() {
	for w, pods := range j.podsOf {
		for _, pod := range pods {
			pod.Namespace = w.Namespace
		}
	}
	namespaces := map[snapshot.Ref]string{}
	for _, h := range j.hpas.All {
		if h.workload != nil {
			h.Namespace, h.Target = h.workload.Namespace, h.workload.Ref
		}
		namespaces[snapshot.Ref{Kind: snapshot.HPAKind.Kind, Name: h.Name}] = h.Namespace
		for _, i := range h.events {
			j.facts.Events[i].Namespace, j.facts.Events[i].Object.Name = h.Namespace, h.Name
		}
	}
	for _, w := range j.facts.Workloads {
		namespaces[snapshot.Ref{Kind: w.Kind, Name: w.Name}] = w.Namespace
	}
	for _, pod := range j.facts.Pods {
		if pod.From == snapshot.FromTemplate {
			pod.Namespace = cmp.Or(pod.Namespace, namespaces[snapshot.Ref{Kind: pod.Owner.Kind, Name: pod.Owner.Name}])
		}
	}
	for i, alert := range j.Pasted.Alerts {
		if pod := j.Pods.Find(alert.Pod); pod != nil && alert.Pod.Name != "" {
			j.Pasted.Alerts[i].Pod = pod.Key
		}
	}
	for i := range j.facts.Events {
		e := &j.facts.Events[i]
		e.Namespace = cmp.Or(e.Namespace, namespaces[e.Object])
	}
}
