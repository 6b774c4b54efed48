package check

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Family is a group of checks, which has one section in docs/findings.md. Findings of the same severity are listed in
// the order of their checks.
type Family struct {
	Title  string
	Checks []*Check
}

// Registry is a set of checks, in the order in which they run.
type Registry struct {
	families []Family
	checks   []*Check
}

// Core is the registry of the checks that belong to no feature. Each list is declared in the file that has its checks.
var Core = NewRegistry(
	Family{"Pods", slices.Concat(placementChecks, unitChecks, startupChecks, stepChecks, limitChecks, pastChecks,
		runtimeChecks, probeChecks, contentionChecks, replicaChecks, specChecks, usageChecks, defaultChecks)},
	Family{"Quotas, LimitRanges and other owners of a setting", slices.Concat(admissionChecks, adjustedChecks)},
	Family{"HPAs", slices.Concat(kedaChecks, brokenChecks, readingChecks, foreignChecks, boundChecks,
		distortedReadingChecks, holdChecks, replicaConflictChecks, flappingChecks)},
	Family{"Nodes", slices.Concat(nodeLoadChecks, nodeRequestChecks)},
)

// NewRegistry returns a registry that runs the families' checks in their order.
func NewRegistry(families ...Family) *Registry {
	r := &Registry{families: families}
	for _, family := range families {
		r.checks = append(r.checks, family.Checks...)
	}
	return r
}

// With returns a new registry that also has the families of some features. A feature's own checks are more specific
// than the existing checks, so they run first. A check that extends another runs just after the check it extends.
func (r *Registry) With(families ...Family) *Registry {
	added := NewRegistry(families...).checks
	checks := slicex.Filter(added, func(c *Check) bool { return c.Extends == nil })
	for _, check := range r.checks {
		checks = append(checks, check)
		checks = append(checks, slicex.Filter(added, func(c *Check) bool { return c.Extends == check })...)
	}
	return &Registry{slices.Concat(r.families, families), checks}
}

// Families returns the checks, grouped by their sections in docs/findings.md.
func (r *Registry) Families() []Family { return r.families }

// Named returns the check with that id, or nil.
func (r *Registry) Named(id string) *Check {
	for _, check := range r.checks {
		if check.Extends == nil && string(check.ID) == id {
			return check
		}
	}
	return nil
}

// IDs returns the id of each kind of finding.
func (r *Registry) IDs() (ids []string) {
	for _, check := range r.checks {
		if check.Extends == nil {
			ids = append(ids, string(check.ID))
		}
	}
	return ids
}

// ValidateIDs returns an error for the first id that no check has.
func (r *Registry) ValidateIDs(ids []string) error {
	for _, id := range ids {
		if r.Named(id) == nil {
			return snapshot.NotFound("finding", snapshot.Key{Name: id}, r.IDs())
		}
	}
	return nil
}

// Run runs every check on a subject, and returns the findings worst first. If a check's first finding preempts the
// others, Run returns only the findings of that check. A related subject gives more facts about the same object, such
// as a pasted alert, and its findings are reported on the main subject.
func (r *Registry) Run(subject Subject, related ...Subject) Findings {
	var all Findings
	for _, check := range r.checks {
		found := check.Run(subject)
		for _, other := range related {
			found = append(found, check.Run(other)...)
		}
		for _, f := range found {
			f.Check = cmp.Or(check.Extends, check)
			f.setSubject(subject)
		}
		if len(found) > 0 && found[0].Preempts {
			return Merge(found)
		}
		all = append(all, found...)
	}
	return Merge(all)
}

// Timeline runs the checks on a workload's history, and on the history of its HPA. The latter's findings are reported
// on the HPA.
func (r *Registry) Timeline(t *timeline.Timeline) Findings {
	found := r.Run(t)
	if t.HPA != nil {
		for _, f := range r.Run(t.HPA) {
			f.setSubject(t.HPA.HPA)
			found = append(found, f)
		}
	}
	for _, f := range found {
		f.Timeline, f.Past = t, true
	}
	// A shortage comes first, because it is what the users of the workload noticed.
	isShortage := func(f *Finding) bool { return f.When != nil }
	return Merge(found.Where(isShortage), slices.DeleteFunc(found, isShortage))
}

// Pod runs the checks on a pod. If the user asked about one container, it drops the findings about the other
// containers. A pod that has finished has no findings, unless its kubelet rejected it.
func (r *Registry) Pod(p *measure.Pod, related ...Subject) Findings {
	if p.Finished() && p.Rejection == nil {
		return nil
	}
	return r.Run(p, related...).Where(func(f *Finding) bool { return p.InFocus(f.Container) })
}

// HPA runs the checks on an HPA. It adds any admission failure of the HPA's workload, because the HPA cannot scale up a
// workload whose pods are refused.
func (r *Registry) HPA(h *measure.HPA, related ...Subject) Findings {
	refusals := r.AdmissionFailures(h.AdmissionFailure)
	for _, f := range refusals {
		f.HPA = h
	}
	return Merge(refusals, r.Run(h, related...))
}

// AdmissionFailures runs the checks on a workload whose pods are refused. The argument may be nil.
func (r *Registry) AdmissionFailures(failure *measure.AdmissionFailure) Findings {
	if failure == nil {
		return nil
	}
	return r.Run(failure)
}
