package snapshot

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// NotFound is the error for a wrong name. It suggests the nearest of the names that exist.
func NotFound(kind string, key Key, existing []string) error {
	return notFound(fmt.Sprintf("%s %q not found", kind, key.Name), key.Namespace, nearest(key.Name, existing))
}

// PodNotFound also suggests a workload, because people type its name for a pod's, or a pod's that was replaced.
func PodNotFound(namespace, name string, existing []*Pod) error {
	var names, workloadNames []string
	workloads := map[string]Ref{}
	for _, pod := range existing {
		names = append(names, pod.Name)
		if w := pod.Workload(); w != nil {
			workloads[w.Name] = *w
			workloadNames = append(workloadNames, w.Name)
		}
	}
	suggestion := nearest(name, names)
	if w, ok := workloads[name]; ok {
		suggestion = w.TypeName()
	} else if w, ok := workloads[nearest(name, workloadNames)]; ok && suggestion == "" {
		suggestion = w.TypeName()
	}
	return notFound(fmt.Sprintf("pod %q not found", name), namespace, suggestion)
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
		problem += fmt.Sprintf(" in namespace %q", namespace)
	}
	if suggestion == "" {
		return errors.New(problem)
	}
	return fmt.Errorf("%s; did you mean %q?", problem, suggestion)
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
