package check

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// OfPods returns the findings of the pods. A finding that several pods of a workload share is listed once.
func OfPods(pods []Pod) Findings { return oncePerWorkload(inOrder(pods), len(pods) > 1) }

// oncePerWorkload merges the findings that pods of the same workload share, and orders the result worst first. A merged
// finding has the figures of the worst pod. It is reported on the workload if the user asked about several pods, and
// otherwise on the pod.
func oncePerWorkload(findings Findings, several bool) Findings {
	type key struct {
		object    kube.ObjectRef
		check     *Check
		container string
	}
	var order []key
	groups := map[key]Findings{}
	for _, f := range findings {
		k := key{ptr.Deref(f.Pod.View.Workload, f.Object), f.Check, f.Container}
		if groups[k] == nil {
			order = append(order, k)
		}
		groups[k] = append(groups[k], f)
	}
	var gathered Findings
	for _, k := range order {
		group := groups[k]
		slices.SortStableFunc(group, func(x, y *Finding) int {
			return cmp.Or(WorseFirst(x.Severity, y.Severity), cmp.Compare(y.Weight, x.Weight))
		})
		worst := *group[0]
		if several && k.object != worst.Object {
			worst.Object = k.object
			for _, f := range group {
				worst.Pods = append(worst.Pods, f.Object.Name)
			}
		}
		gathered = append(gathered, &worst)
	}
	return Merge(gathered)
}

// withPast adds the findings of the timelines. They come first among those of their severity, because the user asks
// about the past.
func (fs Findings) withPast(timelines []Timeline) Findings {
	var past Findings
	for _, t := range timelines {
		for _, f := range t.Findings {
			same := fs.Where(f.continuesAs)
			if alarms := same.Alarms(); f.When != nil && len(alarms) > 0 {
				// The present finding stays, because its figures and its advice are newer. It gains the time.
				alarms[0].Timeline, alarms[0].When = f.Timeline, f.When
				continue
			}
			f.Past = len(same.Alarms()) == 0
			fs = fs.Where(func(present *Finding) bool { return !slices.Contains(same, present) })
			past = append(past, f)
		}
	}
	return Merge(past, fs)
}

// continuesAs reports whether a finding of the present is about the same thing as f, which is from a timeline that
// reaches the present.
func (f *Finding) continuesAs(present *Finding) bool {
	sameObject := present.Object == f.Object || f.Timeline.Covers(present.Object)
	sameContainer := f.When == nil || present.Container == f.Container
	return f.Timeline.EndsNow && present.Check == f.Check && sameObject && sameContainer
}

// byWorkload assigns each finding to a workload, and orders the workloads by their first alarm and then by usage. An
// HPA's findings go to the workload that it scales, or else to a workload whose pods it selects.
func (fs Findings) byWorkload(measured []*measure.Workload) []Workload {
	workloads := make([]Workload, len(measured))
	ofPod := map[*measure.Pod]*Workload{}
	ofHPA := map[*measure.HPA]*Workload{}
	named := map[kube.ObjectRef]*Workload{}
	// Pods with the same selecting HPAs share one slice, so the address of its first element identifies the slice.
	seen := map[**measure.HPA]bool{}
	for i, m := range measured {
		w := &workloads[i]
		w.Subject = m
		named[m.View.ObjectRef] = w
		for _, p := range m.Members {
			ofPod[p] = w
			if len(p.SelectingHPAs) == 0 || seen[&p.SelectingHPAs[0]] {
				continue
			}
			seen[&p.SelectingHPAs[0]] = true
			for _, h := range p.SelectingHPAs {
				ofHPA[h] = cmp.Or(ofHPA[h], w)
			}
		}
		if len(m.Members) == 0 && m.HPA != nil {
			ofHPA[m.HPA] = w
		}
	}
	for h, w := range ofHPA {
		ofHPA[h] = cmp.Or(named[h.TargetID()], w)
	}
	firstAlarm := map[*measure.Workload]int{}
	for i, f := range fs {
		if w := cmp.Or(ofPod[f.Pod], ofHPA[f.HPA], named[f.Object]); w != nil {
			w.Findings = append(w.Findings, f)
			if len(w.Findings) == 1 && f.Severity.Alarming() {
				// The rank is negative, so it sorts before the zero of the workloads that have no alarm.
				firstAlarm[w.Subject] = i - len(fs)
			}
		}
	}
	slices.SortStableFunc(workloads, func(x, y Workload) int {
		return cmp.Or(
			cmp.Compare(firstAlarm[x.Subject], firstAlarm[y.Subject]),
			cmp.Compare(ptr.Deref(y.Subject.View.Usage, -1), ptr.Deref(x.Subject.View.Usage, -1)),
		)
	})
	return workloads
}

// WorstPodsFirst returns the pods ordered by their worst alarm, then by usage, and then by name.
func WorstPodsFirst(pods []Pod) []Pod {
	return slices.SortedFunc(slices.Values(pods), func(x, y Pod) int {
		return cmp.Or(
			ByAlarm(x.Findings, y.Findings),
			cmp.Compare(ptr.Deref(y.Subject.View.Usage, -1), ptr.Deref(x.Subject.View.Usage, -1)),
			x.Subject.Compare(y.Subject.Key),
		)
	})
}

// WorstHPAsFirst sorts the HPAs in place by their worst finding and then by name, and returns them.
func WorstHPAsFirst(hpas []HPA) []HPA {
	slices.SortStableFunc(hpas, func(x, y HPA) int {
		return cmp.Or(WorseFirst(x.Worst(), y.Worst()), x.Subject.Compare(y.Subject.Key))
	})
	return hpas
}

// WorstNodesFirst returns the nodes ordered by their worst alarm, then by how busy they are, and then by name.
func WorstNodesFirst(nodes []Node) []Node {
	busy := func(n Node) float64 { return ptr.Deref(n.Subject.View.PercentOf.NodeAllocatable, -1) }
	return slices.SortedStableFunc(slices.Values(nodes), func(x, y Node) int {
		return cmp.Or(
			ByAlarm(x.Findings, y.Findings),
			cmp.Compare(busy(y), busy(x)),
			cmp.Compare(x.Subject.Name, y.Subject.Name),
		)
	})
}

// ByAlarm compares two lists of findings for sorting, so that the list with the worse alarm comes first. A list with
// only info findings ranks the same as an empty list.
func ByAlarm(x, y Findings) int {
	alarm := func(fs Findings) int { return max(fs.Worst().Rank(), report.Info.Rank()) }
	return cmp.Compare(alarm(y), alarm(x))
}
