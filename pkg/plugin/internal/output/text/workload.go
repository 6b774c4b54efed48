package text

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// workload writes the figures of one that has several pods.
func (p *Page) workload(w *report.Workload, pods []report.Pod) {
	p.WorkloadDenominators(w)
	if i := slices.IndexFunc(pods, hasUse); i >= 0 && len(w.Revisions) == 0 {
		p.SettingNotes(&pods[i], p.subject(&pods[i]))
	}
	room := p.Capacity([...]int{6, 4, 3, 2})
	if !p.everyRow() {
		pods = First(p, worstAndBusiest(pods, room, w.Busiest), room, "pod")
	}
	t := p.podTable(pods)
	t.column("STATE").hidden = !slices.ContainsFunc(pods, func(pod report.Pod) bool { return stateOf(pod) != "" })
	if !p.Wide {
		t.narrow(p.tableWidth(), "NAMESPACE")
		if w.HPA == nil {
			t.narrow(p.tableWidth(), "%HPA")
		}
		t.narrow(p.tableWidth(), "FINDINGS", "%HPA", "%LIM")
	}
	p.Table(t)
	p.lines -= max(len(t.rows)-room, 0) // rows that are there for a script take no room from the rest
	if legend := p.heldBackLegend(pods); legend != "" {
		p.Note(legend)
	}
}

// worstAndBusiest moves the busiest pod up among those that there is room for.
func worstAndBusiest(pods []report.Pod, room int, busiest *report.Busiest) []report.Pod {
	i := slices.IndexFunc(pods, func(pod report.Pod) bool { return busiest != nil && pod.Name == busiest.Name })
	if i < room {
		return pods
	}
	return slices.Concat(pods[:room-1], pods[i:i+1], pods[room-1:i], pods[i+1:])
}
