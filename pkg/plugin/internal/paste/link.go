package paste

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// linker joins the blocks: those that name the same object, and those that belong together though they do not say so.
type linker struct {
	*scanner
	facts *snapshot.Snapshot
	// workloads are by name, because a paste seldom gives kinds and namespaces throughout.
	workloads map[string]*snapshot.Workload
	podsOf    map[*snapshot.Workload][]*pastedPod
}

func (s *scanner) link(given Given) (*snapshot.Snapshot, error) {
	facts, err := s.objects.Snapshot()
	if err != nil {
		return nil, err
	}
	l := &linker{
		scanner:   s,
		facts:     facts,
		workloads: map[string]*snapshot.Workload{},
		podsOf:    map[*snapshot.Workload][]*pastedPod{},
	}
	l.mergeObjects()
	l.applyEvents()
	l.findWorkloads()
	l.placeFragments()
	l.finishPods(given)
	l.finishHPAs(given)
	l.finishNodes()
	l.fillNamespaces()
	facts.Gaps, facts.Terminal = append(facts.Gaps, s.gaps...), &s.terminal
	return facts, facts.Validate()
}

// mergeObjects lets a whole object stand in place of what tables said of it, apart from what it lacks.
func (l *linker) mergeObjects() {
	var standIns []*snapshot.Pod
	for _, whole := range l.facts.Pods {
		if whole.Origin == snapshot.FromTemplate {
			standIns = append(standIns, whole)
			continue
		}
		pod := l.pods.get(whole.Key)
		whole.Key = pod.Key
		whole.Phase = cmp.Or(whole.Phase, pod.Phase)
		whole.Ready = cmp.Or(whole.Ready, pod.Ready)
		whole.Node = cmp.Or(whole.Node, pod.Node)
		if len(whole.Containers) == 0 {
			whole.PodSpec = pod.PodSpec
		}
		pod.Pod = *whole
	}
	l.facts.Pods = standIns
	for _, whole := range l.facts.HPAs {
		h := l.hpas.get(whole.Key)
		for i := range whole.Metrics {
			m := &whole.Metrics[i]
			// kubectl prints the metrics in the order of the spec.
			unlabelled := len(h.Metrics) == len(whole.Metrics) && h.Metrics[i].Name == ""
			if unlabelled && reflect.DeepEqual(h.Metrics[i].Target, m.Target) {
				h.Metrics[i].Name = m.Name
			}
			row := slices.IndexFunc(h.Metrics, func(row snapshot.Metric) bool { return row.Name == m.Name })
			if row >= 0 && h.Status != nil {
				m.Reported = h.Metrics[row].Reported
			}
		}
		if slices.ContainsFunc(h.Metrics, func(row snapshot.Metric) bool { return row.Name == "" }) {
			whole.Metrics = h.Metrics
		}
		whole.Key, whole.Status = h.Key, cmp.Or(h.Status, whole.Status)
		h.HPA, h.hasMin = *whole, true
	}
	for _, whole := range l.facts.Nodes {
		l.nodes.get(snapshot.Key{Name: whole.Name}).Absorb(whole)
	}
	for _, w := range l.facts.Workloads {
		l.workloads[w.Name] = w
	}
}

func (l *linker) applyEvents() {
	// A refusal that names no pod is about the only one that could be waiting.
	refused := snapshot.Key{Name: unnamed}
	if waiting := slices.DeleteFunc(slices.Clone(l.pods.all), func(p *pastedPod) bool {
		return p.Node != "" || p.total != nil || p.Phase != "" && p.Phase != snapshot.Pending
	}); len(waiting) == 1 {
		refused = waiting[0].Key
	}
	for _, e := range l.events {
		key := snapshot.Key{Namespace: e.Namespace, Name: e.Object.Name}
		if key.Name == "" && e.Reason == "FailedScheduling" {
			key = refused
		}
		switch pod := l.pods.find(key); {
		case e.Object.Kind == snapshot.HPAKind.Kind:
			l.applyHPAEvent(key, e)
		case e.Object.Kind != snapshot.PodKind.Kind || key.Name == "":
		case e.Reason == "FailedScheduling" && (pod == nil || pod.Node == "" && pod.Phase != snapshot.Running):
			pod = l.pods.get(key)
			pod.Phase = snapshot.Pending
			pod.Unschedulable = &snapshot.Condition{Status: "False", Reason: "Unschedulable", Message: e.Message}
		case pod == nil:
		case e.Reason == "Scheduled" && pod.Unschedulable != nil:
			pod.Phase, pod.Unschedulable = "", nil
		case e.Reason == "Started":
			pod.age = cmp.Or(pod.age, e.ago)
		}
		e.Last = l.facts.CapturedAt.Add(-e.ago)
		l.facts.Events = append(l.facts.Events, e.Event)
	}
}

// applyHPAEvent lets a failure stand in for the condition that it would have set.
func (l *linker) applyHPAEvent(key snapshot.Key, e pastedEvent) {
	h := l.hpas.find(key)
	if !strings.HasPrefix(e.Reason, "FailedGet") || !strings.HasSuffix(e.Reason, "Metric") {
		return
	}
	if h == nil {
		// Every rollout logs the other failures, so alone they show nothing.
		if !strings.Contains(e.Message, "missing request") {
			return
		}
		h = l.hpas.get(key)
	}
	if status := h.status(); status.ScalingActive == nil || h.failureAgo > 0 && e.ago <= h.failureAgo {
		status.ScalingActive = &snapshot.Condition{Status: "False", Reason: e.Reason, Message: e.Message}
		h.failureAgo = max(e.ago, 1)
	}
}

var deploymentPod = regexp.MustCompile(`^(.+)-[bcdfghjklmnpqrstvwxz2456789]{6,10}-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

func (l *linker) workload(namespace string, ref snapshot.Ref) *snapshot.Workload {
	w := l.workloads[ref.Name]
	if w == nil || w.Namespace != "" && namespace != "" && w.Namespace != namespace {
		w = cmp.Or(l.workloads[namespace+"/"+ref.Name], &snapshot.Workload{Ref: ref})
		if l.workloads[namespace+"/"+ref.Name] == nil {
			l.facts.Workloads, l.workloads[namespace+"/"+ref.Name] = append(l.facts.Workloads, w), w
			l.workloads[ref.Name] = cmp.Or(l.workloads[ref.Name], w)
		}
	}
	w.Namespace = cmp.Or(w.Namespace, namespace)
	return w
}

// findWorkloads gives each pod the workload that its name points to.
func (l *linker) findWorkloads() {
	for _, h := range l.hpas.all {
		if h.Target.Name != "" {
			h.workload = l.workload(h.Namespace, h.Target)
		}
	}
	for _, pod := range l.pods.all {
		ref := pod.Workload()
		if ref == nil {
			ref = l.ownerByName(pod.Name)
		}
		if ref == nil {
			continue
		}
		w := l.workload(pod.Namespace, *ref)
		pod.Owner, l.podsOf[w] = cmp.Or(pod.Owner, &w.Ref), append(l.podsOf[w], pod)
		if pod.Labels == nil {
			w.Selector = "" // ownership has to stand in for labels
		}
	}
}

func (l *linker) ownerByName(name string) *snapshot.Ref {
	suffix := generatedName.FindString(name)
	parent := strings.TrimSuffix(name, suffix)
	if w := l.workloads[parent]; w != nil && suffix != "" && w.Kind != "Deployment" {
		return &w.Ref
	}
	if match := deploymentPod.FindStringSubmatch(name); match != nil {
		return &snapshot.Ref{Group: "apps", Kind: "Deployment", Name: match[1]}
	}
	// Older releases, and people who hide names, use other letters.
	if parts := strings.Split(name, "-"); len(parts) > 2 && len(parts[len(parts)-1]) == 5 {
		if w := l.workloads[strings.Join(parts[:len(parts)-2], "-")]; w != nil {
			return &w.Ref
		}
	}
	return nil
}

// fillNamespaces puts a workload and all that belongs to it in one namespace, whichever block gave it.
func (l *linker) fillNamespaces() {
	for w, pods := range l.podsOf {
		for _, pod := range pods {
			pod.Namespace = w.Namespace
		}
	}
	namespaces := map[snapshot.Ref]string{}
	for _, h := range l.hpas.all {
		if h.workload != nil {
			h.Namespace, h.Target = h.workload.Namespace, h.workload.Ref
		}
		namespaces[snapshot.Ref{Kind: snapshot.HPAKind.Kind, Name: h.Name}] = h.Namespace
	}
	for _, w := range l.facts.Workloads {
		namespaces[snapshot.Ref{Kind: w.Kind, Name: w.Name}] = w.Namespace
	}
	for _, pod := range l.facts.Pods {
		if pod.Origin == snapshot.FromTemplate {
			pod.Namespace = cmp.Or(pod.Namespace, namespaces[snapshot.Ref{Kind: pod.Owner.Kind, Name: pod.Owner.Name}])
		}
	}
	for i := range l.facts.Events {
		e := &l.facts.Events[i]
		e.Namespace = cmp.Or(e.Namespace, namespaces[e.Object])
	}
}
