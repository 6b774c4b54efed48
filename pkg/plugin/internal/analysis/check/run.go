package check

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// run puts one subject before each check that has a function for its kind.
func run[Subject any](subject Subject, object kube.ObjectRef, pick func(*Check) func(Subject) Findings) Findings {
	var all Findings
	for _, family := range Families {
		for _, check := range family.Checks {
			judge := pick(check)
			if judge == nil {
				continue
			}
			found := judge(subject)
			for _, f := range found {
				f.Check, f.Object = check, object
			}
			if len(found) > 0 && found[0].Preempts {
				return Merge(found)
			}
			all = append(all, found...)
		}
	}
	return Merge(all)
}

// Pods checks each pod that has not ended, or was turned away, and keeps what is in its focus.
func Pods(pods []*measure.Pod) []Pod {
	checked := make([]Pod, len(pods))
	for i, p := range pods {
		checked[i].Pod = p
		if p.Finished() && p.Rejection == nil {
			continue
		}
		object := p.ID()
		if p.View.Template && p.View.Workload != nil {
			object = *p.View.Workload
		}
		for _, f := range run(p, object, func(c *Check) func(*measure.Pod) Findings { return c.Pod }) {
			if p.InFocus(f.Container) {
				f.Pod = p
				checked[i].Findings = append(checked[i].Findings, f)
			}
		}
	}
	return checked
}

// timelines checks each timeline.
func timelines(measured []*measure.Timeline) (checked []Timeline) {
	for _, t := range measured {
		findings := run(t, t.View.Object, func(c *Check) func(*measure.Timeline) Findings { return c.Timeline })
		checked = append(checked, Timeline{t, findings})
	}
	return checked
}

// HPAs checks each HPA.
func HPAs(hpas []*measure.HPA) (checked []HPA) {
	for _, h := range hpas {
		object := h.ID()
		findings := run(h, object, func(c *Check) func(*measure.HPA) Findings { return c.HPA })
		findings = Merge(Refusals(h.Supply), findings)
		for _, f := range findings {
			f.HPA = h
		}
		checked = append(checked, HPA{h, findings})
	}

	return checked
}

// Refusals checks a workload's supply, which may be nil.
func Refusals(s *measure.Supply) Findings {
	if s == nil {
		return nil
	}
	object := s.ID()
	findings := run(s, object, func(c *Check) func(*measure.Supply) Findings { return c.Supply })
	for _, f := range findings {
		f.Supply = s
	}
	return findings
}

// nodes checks each node.
func nodes(measured []*measure.Node) (checked []Node) {
	for _, n := range measured {
		object := n.ID()
		findings := run(n, object, func(c *Check) func(*measure.Node) Findings { return c.Node })
		checked = append(checked, Node{n, findings})
	}
	return checked
}

// components checks each component and each of its queues.
func components(measured []*measure.Component) (checked []Component) {
	for _, k := range measured {
		object := ptr.Deref(k.View.Pod, kube.ObjectRef{Kind: "Component", Name: k.View.Name})
		findings := run(k, object, func(c *Check) func(*measure.Component) Findings { return c.Component })
		for _, q := range k.Queues {
			ofQueue := run(q, object, func(c *Check) func(measure.Queue) Findings { return c.Queue })
			findings = append(findings, ofQueue...)
		}
		checked = append(checked, Component{k, Merge(findings)})
	}
	return checked
}

// checkedProcesses is how many of a listing's busiest rows are judged.
const checkedProcesses = 3

// listings checks each listing's machine and its busiest processes.
func listings(measured []*measure.Listing) (checked []Listing) {
	for _, l := range measured {
		machine := kube.ObjectRef{Kind: snapshot.NodeKind.Kind}
		findings := run(l, machine, func(c *Check) func(*measure.Listing) Findings { return c.Listing })
		for _, p := range l.Processes[:min(len(l.Processes), checkedProcesses)] {
			object := kube.ObjectRef{Kind: "Process", Name: p.Command}
			ofProcess := run(p, object, func(c *Check) func(report.Process) Findings { return c.Process })
			findings = append(findings, ofProcess...)
		}
		checked = append(checked, Listing{l, Merge(findings)})
	}
	return checked
}

// cgroups checks each pasted cgroup.
func cgroups(measured []report.Cgroup) (checked []Cgroup) {
	for _, g := range measured {
		object := kube.ObjectRef{Kind: "Cgroup", Name: g.Path}
		findings := run(g, object, func(c *Check) func(report.Cgroup) Findings { return c.Cgroup })
		checked = append(checked, Cgroup{g, findings})
	}
	return checked
}
