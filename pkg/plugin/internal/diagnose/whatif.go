package diagnose

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// addWhatIf tries the change on the workload of each pod, or of each HPA.
func (a *analysis) addWhatIf(r *report.Report, pods []*snapshot.Pod, hpas []*snapshot.HPA) error {
	if a.options.WhatIf == nil || len(pods)+len(hpas) == 0 {
		return nil
	}
	change := *a.options.WhatIf
	change.Container = a.options.Container
	w := &report.WhatIf{Findings: []report.Finding{}}
	add := func(object report.Object, scene whatif.Scene, asked map[string]bool) error {
		t, err := a.try(scene, change)
		if err != nil {
			return fmt.Errorf("--what-if on %s %s: %w", object.Kind, object.Name, err)
		}
		then := t.then.report(asked, a.options.Container)
		if !reflect.DeepEqual(t.now.Scene, t.then.Scene) {
			forgetController(then.HPAs)
		}
		w.Pods, w.HPAs, w.Findings = append(w.Pods, then.Pods...), append(w.HPAs, then.HPAs...), append(w.Findings, then.Findings...)
		outcome := a.outcome(object, t)
		w.Outcomes, w.Answer = append(w.Outcomes, outcome), append(w.Answer, t.sentence(&change, outcome))
		for _, assumption := range t.assumptions() {
			if !slices.Contains(w.Assumptions, assumption) {
				w.Assumptions = append(w.Assumptions, assumption)
			}
		}
		return nil
	}

	byKey := map[snapshot.Key]*snapshot.HPA{}
	for _, hpa := range hpas {
		byKey[hpa.Key] = hpa
	}
	for _, shown := range r.HPAs {
		if hpa := byKey[snapshot.Key{Namespace: shown.Namespace, Name: shown.Name}]; hpa != nil {
			if err := add(shown.Target, a.replay(hpa).scene(), nil); err != nil {
				return err
			}
		}
	}
	var order []report.Object
	first, asked := map[report.Object]*snapshot.Pod{}, map[report.Object]map[string]bool{}
	for _, pod := range pods {
		object := valueOr(workloadOf(pod), report.Object{Kind: snapshot.PodKind.Kind, Namespace: pod.Namespace, Name: pod.Name})
		if change.Container != "" && pod.Container(change.Container) == nil {
			continue
		} else if first[object] == nil {
			order, first[object], asked[object] = append(order, object), pod, map[string]bool{}
		}
		asked[object][pod.Name] = true
	}
	for _, object := range order {
		if err := add(object, a.sceneOfPod(first[object]), asked[object]); err != nil {
			return err
		}
	}
	sortFindings(w.Findings)
	r.WhatIf = w
	return nil
}

// report is the pod command's on the asked pods, or with none asked the hpa command's.
func (s stage) report(asked map[string]bool, container string) *report.Report {
	if asked == nil {
		return s.hpasReport(s.HPAs)
	}
	pods := slices.DeleteFunc(slices.Clone(s.Own), func(pod *snapshot.Pod) bool { return !asked[pod.Name] })
	if len(pods) == 0 || len(asked) > 1 && len(s.Own) > len(pods) && s.Own[len(s.Own)-1].Node == "" {
		pods = s.Own // the count has changed
	}
	s.options.Container = container
	defer func() { s.options.Container = "" }()
	return s.podsReport(pods)
}

// forgetController drops the comparison with a status that is about the real workload.
func forgetController(hpas []report.HPA) {
	for i := range hpas {
		h := &hpas[i]
		h.Reported, h.Agreement = nil, ""
		h.Notes = slices.DeleteFunc(h.Notes, func(note report.Step) bool { return note.Title == controllerNote })
	}
}

func (a *analysis) outcome(object report.Object, t *trial) report.Outcome {
	o := report.Outcome{Object: object, Now: t.now.view(), Then: t.then.view()}
	if t.settled != nil {
		o.Settled = new(t.settled.view())
	}
	for _, move := range t.moves {
		o.Moves = append(o.Moves, report.Move{AfterSeconds: move.After.Seconds(), Replicas: move.Replicas})
	}
	before, after := t.now.findingIDs(true), t.last().findingIDs(true)
	o.Gained = without(after, before)
	o.Fits, o.Fit = a.fit(t)
	for _, id := range without(before, after) {
		stillLimited := id == report.Throttled && slices.ContainsFunc(t.last().podCases(t.last().Own), (*podCase).throttlingUnknown)
		if stillLimited || id == report.Starved || id == report.Unschedulable && !valueOr(o.Fits, false) {
			o.Undecided = append(o.Undecided, id)
		} else {
			o.Lost = append(o.Lost, id)
		}
	}
	return o
}

func (s stage) view() report.Stage {
	v := report.Stage{Replicas: s.Replicas()}
	spec := s.Spec()
	if s.hpa != nil {
		if m := s.hpa.podMetric(); m != nil {
			metric := s.hpa.metricView(m)
			v.Reading, v.HPATarget = metric.Display, metric.Target
			v.PercentOf.HPATarget = cpu.Percent(roundedOrNil(metric.Usage), metric.Target)
		}
	}
	if spec == nil {
		return v
	}
	v.Request, v.Limit = cpu.Request(spec), cpu.Limit(spec)
	if reserved := cpu.SchedulerRequest(&snapshot.Pod{PodSpec: *spec}); reserved != nil {
		v.TotalRequested = new(int64(min(float64(*reserved)*float64(v.Replicas), snapshot.MaxFigure)))
	}
	if sampled := slices.DeleteFunc(s.Serving(), func(pod *snapshot.Pod) bool { return latestUsage(pod) == nil }); len(sampled) > 0 {
		v.Usage = new(roundedUp(float64(cpu.Total(sampled, latestUsage)) / float64(len(sampled))))
		machine, ofTarget := &podCase{Pod: sampled[0], analysis: s.analysis}, v.PercentOf.HPATarget
		machine.measureNode()
		machine.divide(&v.Figures)
		v.PercentOf.HPATarget = ofTarget
	}
	return v
}

func roundedOrNil(millicores *float64) *int64 {
	if millicores == nil {
		return nil
	}
	return new(roundedUp(*millicores))
}

func (t *trial) sentence(change *whatif.Change, o report.Outcome) string {
	subject := o.Object.Kind + " " + snapshot.Key{Namespace: o.Object.Namespace, Name: o.Object.Name}.String()
	sentence := fmt.Sprintf("With %s, ", change)
	switch then := o.Then; {
	case t.then.hpa != nil:
		sentence += "the HPA of " + subject + " would " + t.hpaClause() + "."
	case then.PercentOf.Request != nil:
		sentence += fmt.Sprintf("%s would use %s a pod, %s of its request. No HPA scales it.", subject, cpu.Format(*then.Usage), words.Percent(*then.PercentOf.Request))
	default:
		sentence += fmt.Sprintf("%s would request %s in all.", subject, amountOrNone(then.TotalRequested))
	}
	return words.Sentences(sentence, t.newAlarms())
}

func (t *trial) newAlarms() string {
	var ids []string
	for _, id := range without(t.last().findingIDs(false), t.now.findingIDs(false)) {
		ids = append(ids, string(id))
	}
	if len(ids) == 0 {
		return ""
	}
	return "That would bring " + words.Pick(len(ids), "the warning ", "the warnings ") + words.List(ids) + "."
}

func (t *trial) assumptions() []string {
	assumptions := []string{"Total demand is the present use, times any load, and spreads evenly over the replicas up to their limits."}
	if hpa := t.then.hpa; hpa != nil && len(t.moves) > 0 {
		assumptions = append(assumptions, "New pods start at once and without a spike, so the times are the shortest possible.")
		if slices.ContainsFunc(hpa.HPA.Metrics, func(m snapshot.Metric) bool { return !m.IsCPU() }) {
			assumptions = append(assumptions, "Memory stays the same for each pod, and other metrics in total.")
		}
	}
	if slices.ContainsFunc(t.now.podCases(t.now.Own), func(c *podCase) bool {
		return c.throttlingUnknown() || slices.Contains(c.view.Findings, report.Throttled) || slices.Contains(c.view.Findings, report.NearLimit)
	}) {
		assumptions = append(assumptions, "A throttled pod's true demand is unknown, and may be above its use.")
	}
	return assumptions
}

// fit puts the last stage's pods on the nodes whose room is known.
func (a *analysis) fit(t *trial) (*bool, string) {
	spec, replicas := t.last().Spec(), int64(t.last().Replicas())
	if spec == nil {
		return nil, ""
	}
	request := valueOr(cpu.SchedulerRequest(&snapshot.Pod{PodSpec: *spec}), 0)
	held, unread := map[string]int64{}, false
	var placement *snapshot.Placement
	for _, pod := range t.now.Serving() {
		if pod.Node == "" {
			placement = pod.Placement
			continue
		}
		held[pod.Node] += valueOr(cpu.SchedulerRequest(pod), 0)
	}
	if placement != nil {
		for _, node := range placement.Allowed(a.Nodes) {
			held[node.Name] += 0
		}
	}
	var room int64
	for node, freed := range held {
		free, known := a.nodeRoom(node)
		unread, room = unread || !known, room+min(replicas, (free+freed)/max(request, 1))
	}
	nodes := words.Pick(len(held), "Its node has", "Its nodes have")
	switch {
	case len(held) == 0, unread && room < replicas, unread && request > 0:
		return nil, "Whether the pods would fit is unknown: the requests on their nodes were not read."
	case room >= replicas || request == 0:
		return new(true), fmt.Sprintf("%s room for %s of %s.", nodes, words.Count(replicas, "pod"), cpu.Format(request))
	}
	return new(false), fmt.Sprintf("%s room for only %d of %s of %s; the rest need another node.", nodes, room, words.Count(replicas, "pod"), cpu.Format(request))
}
