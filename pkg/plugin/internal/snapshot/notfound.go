package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// NotFound returns the error for a name that does not exist. The error suggests the nearest of the existing names.
func NotFound(kind string, key Key, existing []string) error {
	return notFound(fmt.Sprintf("%s %q not found", kind, key.Name), key.Namespace, nearestName(key.Name, existing))
}

// ErrNotFound is wrapped by every error about a name that does not exist.
var ErrNotFound = errors.New("not found")

type notFoundError string

func (e notFoundError) Error() string { return string(e) }
func (notFoundError) Unwrap() error   { return ErrNotFound }

// nameNotFound returns the error for a bare name that no object has. Workloads come first in existing, so a workload is
// suggested unless a pod's name is nearer.
func nameNotFound(key Key, among LookupScope, existing []Object) error {
	var names []string
	for _, o := range existing {
		if o.Kind != "ReplicaSet" { // A ReplicaSet would match the name of every pod that it has replaced.
			names = append(names, o.Name)
		}
	}
	kinds := "workload, pod, HPA or node"
	if among == PodOwners {
		kinds = "pod or workload"
	}
	return NotFound(kinds, key, names)
}

func ambiguousName(name string, found []Object, withNamespaces bool) error {
	var choices []string
	for _, o := range found {
		choice := o.TypeName()
		if o.Kind == HPAKind.Kind && IsBuiltIn(o.Ref) {
			choice = HPAKind.Short + "/" + o.Name
		}
		if withNamespaces && o.Namespace != "" {
			choice += " -n " + o.Namespace
		}
		choices = append(choices, choice)
	}
	return fmt.Errorf("%q matches several objects; choose one: %s", name, strings.Join(choices, ", "))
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
		suggestion = nearestName(target.Name, names)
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

// WorkloadsWithoutHPA returns the workloads that no HPA scales.
func (x *Index) WorkloadsWithoutHPA() []*Workload {
	scaled := map[*Workload]bool{}
	for _, hpa := range x.HPAs {
		scaled[x.Workload(hpa.TargetID())] = true
	}
	return slicex.Filter(x.Workloads, func(w *Workload) bool { return !scaled[w] })
}

// SimilarWorkload returns the candidate that a dangling reference was probably meant to name, or nil. That is a
// workload with a similar name in the same namespace, or a workload with the same kind and name in another namespace.
func SimilarWorkload(o Object, candidates []*Workload) *Workload {
	sameNamespace := slicex.Filter(candidates, func(w *Workload) bool { return w.Namespace == o.Namespace })
	var names []string
	for _, w := range sameNamespace {
		names = append(names, w.Name)
	}
	name := nearestName(o.Name, names)
	for _, w := range slices.Concat(sameNamespace, candidates) {
		similarName := w.Namespace == o.Namespace && w.Name == name
		sameKindAndName := w.Kind == o.Kind && w.Name == o.Name
		if similarName || sameKindAndName {
			return w
		}
	}
	return nil
}

// nearestName returns the name that is closest to the typed name, or an empty string if none is close. A name is close
// if it is a few edits away, or if either name is a prefix of the other.
func nearestName(typed string, names []string) string {
	best, bestDistance := "", 0
	for _, name := range names {
		distance := levenshtein.ComputeDistance(strings.ToLower(typed), name)
		fewEdits := distance <= max(2, len(typed)/3) && distance < len(typed)
		isPrefix := strings.HasPrefix(name, typed) || strings.HasPrefix(typed, name+"-")
		if (fewEdits || isPrefix) && (best == "" || distance < bestDistance) {
			best, bestDistance = name, distance
		}
	}
	return best
}
