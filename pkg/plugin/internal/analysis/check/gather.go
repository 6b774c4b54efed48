package check

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// OfPods returns the findings of the pods, each once for its workload.
func OfPods(pods []Pod) Findings { return oncePerWorkload(inOrder(pods), len(pods) > 1) }

// oncePerWorkload gathers pods' findings, worst first. It says each once for all the pods of a workload,
// with the figures of the worst. Unless several pods were asked about, the finding stays the pod's.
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

// withPast adds what the timelines found. A timeline sees more than the present does, so its finding takes the
// place of any from the same check about the same pods.
func (fs Findings) withPast(timelines []Timeline) Findings {
	for _, t := range timelines {
		fs = fs.Where(func(f *Finding) bool { return !t.Has(f.Check) || !t.Subject.Covers(f.Object) })
		fs = append(fs, t.Findings...)
	}
	return Merge(fs)
}

// byWorkload hands out the findings, and orders the workloads by their first alarms and then by use.
// Those of an HPA go to what it scales, or else to a workload whose pods it only counts.
func (fs Findings) byWorkload(measured []*measure.Workload) []Workload {
	workloads := make([]Workload, len(measured))
	ofPod, ofHPA, named := map[*measure.Pod]*Workload{}, map[*measure.HPA]*Workload{}, map[kube.ObjectRef]*Workload{}
	seen := map[**measure.HPA]bool{} // pods share the list of those that count them
	for i, m := range measured {
		w := &workloads[i]
		w.Subject, named[m.View.ObjectRef] = m, w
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
			if w.Findings = append(w.Findings, f); len(w.Findings) == 1 && f.Severity.Alarming() {
				firstAlarm[w.Subject] = i - len(fs) // below the zero of those that have none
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

// WorstPodsFirst orders by alarms, and then by use.
func WorstPodsFirst(pods []Pod) []Pod {
	return slices.SortedFunc(slices.Values(pods), func(x, y Pod) int {
		return cmp.Or(
			ByAlarm(x.Findings, y.Findings),
			cmp.Compare(ptr.Deref(y.Subject.View.Usage, -1), ptr.Deref(x.Subject.View.Usage, -1)),
			x.Subject.Compare(y.Subject.Key),
		)
	})
}

// WorstHPAsFirst orders by severity, and then by name.
func WorstHPAsFirst(hpas []HPA) []HPA {
	slices.SortStableFunc(hpas, func(x, y HPA) int {
		return cmp.Or(WorseFirst(x.Worst(), y.Worst()), x.Subject.Compare(y.Subject.Key))
	})
	return hpas
}

// WorstNodesFirst orders by alarms, and then by how busy the machine is.
func WorstNodesFirst(nodes []Node) []Node {
	busy := func(n Node) float64 { return ptr.Deref(n.Subject.View.PercentOf.NodeAllocatable, -1) }
	return slices.SortedStableFunc(slices.Values(nodes), func(x, y Node) int {
		return cmp.Or(ByAlarm(x.Findings, y.Findings), cmp.Compare(busy(y), busy(x)), cmp.Compare(x.Subject.Name, y.Subject.Name))
	})
}

// ByAlarm puts the worse alarm first. Info counts for no more than no finding.
func ByAlarm(x, y Findings) int {
	alarm := func(fs Findings) int { return max(fs.Worst().Rank(), report.Info.Rank()) }
	return cmp.Compare(alarm(y), alarm(x))
}
