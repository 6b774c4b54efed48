package paste

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// joiner turns blocks into a snapshot. It joins the blocks that name the same object, and guesses which object an
// unnamed block belongs to.
type joiner struct {
	*found.Blocks
	given Given
	facts *snapshot.Snapshot
	// hpas has one entry for each HPA, however many blocks describe it.
	hpas found.ObjectSet[joinedHPA]
	// defaultHPA gets the events that name no HPA. It may be nil.
	defaultHPA *joinedHPA
	// workloads is keyed by name and by namespace/name, because a paste seldom gives kinds and namespaces throughout.
	workloads map[string]*snapshot.Workload
	podsOf    map[*snapshot.Workload][]*found.Pod
	// firstTable holds the number of the first usage table that lists any of a workload's pods.
	firstTable map[*snapshot.Workload]int
}

func join(blocks *found.Blocks, given Given) (*snapshot.Snapshot, error) {
	facts, err := blocks.Objects.Snapshot()
	if err != nil {
		return nil, err
	}
	facts.Source = snapshot.PasteSource
	facts.Quotas = append(facts.Quotas, blocks.Quotas...)
	j := &joiner{
		Blocks:     blocks,
		given:      given,
		facts:      facts,
		hpas:       found.NewObjectSet(func(h *joinedHPA) *snapshot.Key { return &h.Key }),
		workloads:  map[string]*snapshot.Workload{},
		podsOf:     map[*snapshot.Workload][]*found.Pod{},
		firstTable: map[*snapshot.Workload]int{},
	}
	j.mergeObjects()
	j.groupHPABlocks()
	j.assignUnnamedUsage()
	j.applyEvents()
	j.findWorkloads()
	j.applyAdmissionFailures()
	j.dropDeletedPods()
	j.assignFragments()
	j.finishPods()
	j.finishHPAs()
	j.finishNodes()
	j.fillNamespaces()
	j.recordHistory()
	facts.Gaps = slices.Concat(facts.Gaps, blocks.Objects.Gaps(), blocks.Gaps)
	facts.Redact()
	return facts, facts.Validate()
}

// byElimination returns the guess that two things belong together because the text has no other candidate.
func byElimination(claim string) found.Guess {
	return found.Guess{Text: claim + ": the text has no other candidate."}
}

// mergeObjects joins the complete YAML and JSON objects with what tables say about them. A complete pod wins over the
// tables, which only fill in the fields that it lacks.
func (j *joiner) mergeObjects() {
	var templatePods []*snapshot.Pod
	for _, complete := range j.facts.Pods {
		if complete.From == snapshot.FromTemplate {
			templatePods = append(templatePods, complete)
			continue
		}
		pod := j.Pods.GetOrAdd(complete.Key)
		complete.Key = pod.Key
		complete.Phase = cmp.Or(complete.Phase, pod.Phase)
		complete.Ready = cmp.Or(complete.Ready, pod.Ready)
		complete.Node = cmp.Or(complete.Node, pod.Node)
		if len(complete.Containers) == 0 {
			complete.PodSpec = pod.PodSpec
		}
		complete.Rejection = pod.Rejection
		pod.Pod = *complete
	}
	j.facts.Pods = templatePods
	for _, complete := range j.facts.Nodes {
		j.Nodes.GetOrAdd(snapshot.Key{Name: complete.Name}).MergeFrom(complete)
	}
	for _, w := range j.facts.Workloads {
		j.workloads[w.Name] = w
	}
}

// unnamedWorkload stands for a workload whose name and kind the text does not give.
var unnamedWorkload = snapshot.Ref{Kind: "workload", Name: snapshot.Unnamed}

// workload returns the workload with that name, and adds it to the snapshot if it is new.
func (j *joiner) workload(namespace string, ref snapshot.Ref) *snapshot.Workload {
	w := j.workloads[ref.Name]
	qualifiedName := namespace + "/" + ref.Name
	if w == nil || w.Namespace != "" && namespace != "" && w.Namespace != namespace {
		w = j.workloads[qualifiedName]
	}
	if w == nil {
		w = &snapshot.Workload{Object: snapshot.Object{Ref: ref}, Origin: snapshot.Pasted}
		j.facts.Workloads = append(j.facts.Workloads, w)
		j.workloads[qualifiedName] = w
		j.workloads[ref.Name] = cmp.Or(j.workloads[ref.Name], w)
	}
	w.Namespace = cmp.Or(w.Namespace, namespace)
	return w
}

// findWorkloads links each HPA to its target, and each pod to the workload that its owner or its name points to.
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
		pod.Owner = cmp.Or(pod.Owner, &w.Ref)
		j.podsOf[w] = append(j.podsOf[w], pod)
		if pod.Labels == nil {
			// A selector cannot match a pod without labels, so the workload's pods are found by their owner.
			w.Selector = ""
		}
	}
}

// deploymentPod matches the name of a Deployment's pod, and captures the name of the Deployment.
var deploymentPod = lazyregexp.New(`^(.+)-[bcdfghjklmnpqrstvwxz2456789]{6,10}-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// ownerByName returns the workload that a pod's name points to, or nil.
func (j *joiner) ownerByName(name string) *snapshot.Ref {
	suffix := found.GeneratedName().FindString(name)
	parent := strings.TrimSuffix(name, suffix)
	if w := j.workloads[parent]; w != nil && suffix != "" && w.Kind != "Deployment" {
		return &w.Ref
	}
	if match := deploymentPod().FindStringSubmatch(name); match != nil {
		return &snapshot.Ref{Group: "apps", Kind: "Deployment", Name: match[1]}
	}
	// Old Kubernetes releases, and people who mask names, use other characters in the hash and the suffix.
	const suffixLength = 5
	if parts := strings.Split(name, "-"); len(parts) > 2 && len(parts[len(parts)-1]) == suffixLength {
		if w := j.workloads[strings.Join(parts[:len(parts)-2], "-")]; w != nil {
			return &w.Ref
		}
	}
	return nil
}

// fillNamespaces gives a workload and its pods, HPA, events and alerts the same namespace, whichever block named it.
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
