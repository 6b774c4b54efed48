package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// stage is a scene with an analysis of its own.
type stage struct {
	whatif.Scene
	*analysis
	// hpa is the one that scales the workload, or nil.
	hpa *replay
}

// trial is one workload before a change, just after it, and once its HPA rests.
type trial struct {
	now, then stage
	// settled is nil if there is no HPA, or its course cannot be told.
	settled  *stage
	moves    []whatif.Move
	restless bool
}

func (t *trial) last() stage { return valueOr(t.settled, t.then) }

// sceneOfPod and sceneOfHPA gather a workload, so that a change costs its size and not the snapshot's.
func (a *analysis) sceneOfPod(pod *snapshot.Pod) whatif.Scene {
	scene := whatif.Scene{Own: []*snapshot.Pod{pod}}
	if ref := pod.Workload(); ref != nil {
		scene.Own, scene.Workload = a.podsOf(*workloadOf(pod)), a.Workload(pod.Namespace, *ref)
	}
	for _, hpa := range a.countedBy[pod] {
		if r := a.replay(hpa); slices.Contains(r.own, pod) {
			return r.scene()
		}
	}
	return scene
}

func (r *replay) scene() whatif.Scene {
	return whatif.Scene{Own: r.own, Others: r.foreign, Workload: r.workload, HPAs: []*snapshot.HPA{r.HPA}}
}

func (a *analysis) stageOf(scene whatif.Scene) stage {
	s := *a.Snapshot
	s.Pods, s.HPAs, s.Workloads, s.Nodes, s.Events = slices.Concat(scene.Own, scene.Others), slices.Clone(scene.HPAs), nil, nil, nil
	s.History, s.Watch = nil, nil
	if scene.Workload != nil {
		s.Workloads = append(s.Workloads, scene.Workload)
	}
	seen := map[string]bool{}
	for _, pod := range s.Pods {
		if node := a.Node(pod.Node); node != nil && !seen[pod.Node] {
			s.Nodes, seen[pod.Node] = append(s.Nodes, node), true
		}
	}
	for _, hpa := range scene.HPAs {
		s.Events = append(s.Events, a.EventsOf(snapshot.HPAKind.Kind, hpa.Key)...)
		for _, rival := range a.rivals[hpa.Key] {
			s.HPAs = append(s.HPAs, rival)
			if w := a.Workload(rival.Namespace, rival.Target); w != nil && rival.Target != hpa.Target {
				s.Workloads = append(s.Workloads, w)
			}
		}
	}
	st := stage{Scene: scene, analysis: newAnalysis(snapshot.NewIndex(&s), Options{NodeCPUs: a.options.NodeCPUs, noCommands: true})}
	if len(scene.HPAs) > 0 {
		st.hpa = st.replay(scene.HPAs[0])
	}
	return st
}

func (a *analysis) try(scene whatif.Scene, change whatif.Change) (*trial, error) {
	then, err := scene.Apply(change)
	if err != nil {
		return nil, err
	}
	t := &trial{now: a.stageOf(scene), then: a.stageOf(then)}
	hpa := t.then.hpa
	if hpa == nil || !hpa.currentKnown || !slices.Contains([]autoscale.Outcome{autoscale.Computed, autoscale.AboveMax, autoscale.BelowMin, autoscale.ShrinkBlocked}, hpa.decision.Outcome) {
		return t, nil
	}
	demand := whatif.Demand(scene.Serving())
	for name := range demand {
		demand[name] *= valueOr(change.Load, 1)
	}
	var rests bool
	t.moves, rests = whatif.Settle(hpa.Fork(), hpa.Current, hpa.decision, hpa.tallies(demand))
	t.restless, t.settled = !rests, &t.then
	if len(t.moves) > 0 {
		change.Replicas, t.settled = &t.moves[len(t.moves)-1].Replicas, nil
		if *change.Replicas >= 1 && *change.Replicas <= whatif.MaxReplicas && rests {
			settled, _ := scene.Apply(change) // it has been applied once
			t.settled = new(a.stageOf(settled))
		}
	}
	return t, nil
}

// tallies spreads the demand, in nanocores by container, over any number of pods. While the count stays, so do the pods as they are.
func (r *replay) tallies(demand map[string]float64) func(int32) []*autoscale.Tally {
	spec := r.typicalSpec()
	foreign := make([]autoscale.Group, len(r.decision.Metrics))
	for i, m := range r.decision.Metrics {
		for _, member := range m.Members {
			if g := &foreign[i]; member.Class == autoscale.Ready && slices.Contains(r.foreign, member.Pod) {
				*g = autoscale.Group{Count: g.Count + 1, Usage: g.Usage + *member.Usage, Request: g.Request + valueOr(member.Request, 0)}
			}
		}
	}
	return func(replicas int32) []*autoscale.Tally {
		tallies := make([]*autoscale.Tally, len(r.decision.Metrics))
		for i, m := range r.decision.Metrics {
			if m.Proposal == nil {
				continue
			}
			tallies[i] = &m.Tally
			own := autoscale.Group{Count: m.Tally.Ready.Count - foreign[i].Count, Usage: m.Tally.Ready.Usage - foreign[i].Usage, Request: m.Tally.Ready.Request - foreign[i].Request}
			if replicas == r.Current || replicas < 1 || own.Count < 1 {
				continue
			}
			n, usage := float64(replicas), float64(own.Usage)
			switch metric := m.Metric; {
			case metric.IsCPU() && !m.FromStatus && spec != nil:
				usage = n * servedMillicores(spec, metric.Container, demand, n)
			case metric.Name == snapshot.Memory, metric.Target.AverageMilli == nil && !metric.IsResource():
				usage *= n / float64(own.Count) // more pods do not lower these readings
			}
			bounded := func(figure float64) int64 { return int64(min(figure, snapshot.MaxFigure*50)) }
			tallies[i] = &autoscale.Tally{Utilization: m.Tally.Utilization, Target: m.Tally.Target, Shared: m.Tally.Shared, Ready: autoscale.Group{
				Count: int(replicas) + foreign[i].Count, Usage: bounded(usage) + foreign[i].Usage,
				Request: max(1, bounded(n*float64(own.Request)/float64(own.Count))+foreign[i].Request),
			}}
		}
		return tallies
	}
}

// servedMillicores is one pod's use as the HPA adds it up.
func servedMillicores(spec *snapshot.PodSpec, container string, demand map[string]float64, pods float64) (millicores float64) {
	share := map[string]float64{}
	for name, total := range demand {
		share[name] = math.Floor(total / pods)
	}
	for name, nanocores := range whatif.Served(spec, share) {
		if container == "" || name == container {
			millicores += float64(cpu.Millicores(int64(nanocores)))
		}
	}
	return millicores
}

// hpaClause is what the HPA would do, as a verb phrase.
func (t *trial) hpaClause() string {
	hpa := t.then.hpa
	reading := ""
	if m := hpa.podMetric(); m != nil && m.Proposal != nil {
		reading = fmt.Sprintf("read %s at %s against %s, and ", metricName(m.Metric), formatReading(m.Metric, m.Proposal.First.Reading), formatReading(m.Metric, m.Tally.Target))
	}
	switch {
	case t.restless:
		return reading + "not come to rest"
	case len(t.moves) > 0:
		final := t.moves[len(t.moves)-1].Replicas
		return fmt.Sprintf("%sgo from %d to %s%s", reading, hpa.Current, words.Count(final, "replica"), boundClause(hpa.HPA, final))
	case t.settled != nil:
		return reading + "stay at " + words.Count(hpa.Current, "replica") + boundClause(hpa.HPA, hpa.Current)
	case alarming(worst(hpa.findings)):
		return "not scale (" + hpa.findings[0].headline + ")"
	}
	return "decide once it has a reading, which it lacks now"
}

func boundClause(hpa *snapshot.HPA, replicas int32) string {
	switch replicas {
	case hpa.Min:
		return ", its minimum"
	case hpa.Max:
		return ", its maximum"
	}
	return ""
}

// findingIDs are those of the warnings and critical findings, or with info all.
func (s stage) findingIDs(withInfo bool) (ids []report.FindingID) {
	var findings []*finding
	for _, c := range s.podCases(s.Own) {
		findings = append(findings, c.findings...)
	}
	if s.hpa != nil {
		findings = append(findings, s.hpa.findings...)
	}
	for _, f := range worstFirst(findings) {
		// These describe the past, the way to the new count, or who sets it.
		passing := f.ID == report.StartupSpike || f.ID == report.HPAStabilizing || f.ID == report.HPARateLimited || f.ID == report.HPAReplicasFought
		if (withInfo || alarming(f.Severity)) && !passing && !slices.Contains(ids, f.ID) {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

func without[T comparable](all, some []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return slices.Contains(some, item) })
}
