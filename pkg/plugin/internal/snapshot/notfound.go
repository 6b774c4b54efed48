package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// NotFound is the error for a wrong name. It suggests the nearest of the names that exist.
func NotFound(kind string, key Key, existing []string) error {
	return notFound(fmt.Sprintf("%s %q not found", kind, key.Name), key.Namespace, nearest(key.Name, existing))
}

// ErrNotFound is in each error for a name that nothing has.
var ErrNotFound = errors.New("not found")

type notFoundError string

func (e notFoundError) Error() string { return string(e) }
func (notFoundError) Unwrap() error   { return ErrNotFound }

// nothingNamed prefers a workload to its pods as a suggestion, unless a pod's name is nearer.
func nothingNamed(key Key, among Among, existing []Object) error {
	var names []string
	for _, o := range existing {
		if o.Kind != "ReplicaSet" { // a replaced pod's name starts with it
			names = append(names, o.Name)
		}
	}
	kinds := "workload, pod, HPA or node"
	if among == PodOwners {
		kinds = "pod or workload"
	}
	return NotFound(kinds, key, names)
}

func ambiguous(name string, found []Object, withNamespaces bool) error {
	var choices []string
	for _, o := range found {
		choice := strings.Replace(o.TypeName(), strings.ToLower(HPAKind.Kind), HPAKind.Short, 1)
		if withNamespaces && o.Namespace != "" {
			choice += " -n " + o.Namespace
		}
		choices = append(choices, choice)
	}
	return fmt.Errorf("%q is the name of several things; ask for one: %s", name, strings.Join(choices, ", "))
}

func hpaNotFound(namespace string, target Target, existing []*HPA) error {
	var names []string
	scaling := map[string]string{}
	for _, hpa := range existing {
		names = append(names, hpa.Name)
		scaling[hpa.Target.Name] = hpa.Name
	}
	suggestion, ok := scaling[target.Name]
	if !ok {
		suggestion = nearest(target.Name, names)
	}
	if target.Type != "" {
		return notFound(fmt.Sprintf("no HPA scales %s/%s", target.Type, target.Name), namespace, suggestion)
	}
	return notFound(fmt.Sprintf("HPA %q not found", target.Name), namespace, suggestion)
}

func notFound(problem, namespace, suggestion string) error {
	if namespace != "" {
		problem += fmt.Sprintf(" in namespace %q (-A looks in all)", namespace)
	}
	if suggestion != "" {
		problem += fmt.Sprintf("; did you mean %q?", suggestion)
	}
	return notFoundError(problem)
}

// Unscaled are the workloads that no HPA scales.
func (x *Index) Unscaled() []*Workload {
	scaled := map[*Workload]bool{}
	for _, hpa := range x.HPAs {
		scaled[x.Workload(hpa.TargetID())] = true
	}
	return slicex.Filter(x.Workloads, func(w *Workload) bool { return !scaled[w] })
}

// Lookalike is the one of the free workloads that a reference to none was probably meant for, or nil.
func Lookalike(o Object, free []*Workload) *Workload {
	beside := slicex.Filter(free, func(w *Workload) bool { return w.Namespace == o.Namespace })
	var names []string
	for _, w := range beside {
		names = append(names, w.Name)
	}
	name := nearest(o.Name, names)
	for _, w := range slices.Concat(beside, free) {
		if w.Namespace == o.Namespace && w.Name == name || w.Kind == o.Kind && w.Name == o.Name {
			return w
		}
	}
	return nil
}

// nearest returns the name that is a few edits away, or that starts or is started by the one typed.
func nearest(typed string, names []string) string {
	best, bestDistance := "", 0
	for _, name := range names {
		distance := levenshtein.ComputeDistance(strings.ToLower(typed), name)
		near := distance <= max(2, len(typed)/3) && distance < len(typed) ||
			strings.HasPrefix(name, typed) || strings.HasPrefix(typed, name+"-")
		if near && (best == "" || distance < bestDistance) {
			best, bestDistance = name, distance
		}
	}
	return best
}
