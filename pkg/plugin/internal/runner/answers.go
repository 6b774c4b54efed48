package runner

import (
	"errors"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// answerAbout returns a Reading that answers about the found objects, which are pods, HPAs or nodes according to kind.
func (r *Runner) answerAbout(kind snapshot.BuiltIn, facts *snapshot.Snapshot, found snapshot.Found) Reading {
	return Reading{facts, func(a analysis.Analyzer) (output.Answer, error) {
		index := snapshot.NewIndex(facts)
		options := r.ViewOptions
		options.Sorted = a.SortBy != ""
		switch kind {
		case snapshot.HPAKind:
			return answerHPAs(a, index, found, options)
		case snapshot.NodeKind:
			return answerNodes(a, index, found.Nodes), nil
		}
		return answerPods(a, index, found, options)
	}}
}

func answerPods(
	a analysis.Analyzer, facts *snapshot.Index, found snapshot.Found, options view.Options,
) (output.Answer, error) {
	r, err := a.Pods(facts, found)
	if err != nil {
		return output.Answer{}, err
	}
	if len(r.Pods) == 0 && len(found.Pods) > 0 {
		return output.Answer{}, noSuchContainer(a.Container, found.Pods[0].Name, &found.Pods[0].PodSpec)
	}
	options.Container = a.Container
	answer := output.Answer{Report: r, View: view.Pods, Options: options}
	answer.Unchecked = workloadsUnchecked(r, facts.Snapshot, a.Request, "pods")
	if len(found.Groups) == 0 {
		answer.Empty = nothingFound("pods", a.Query)
	}
	sortPods(r.Pods, a.SortBy)
	if r.WhatIf != nil {
		sortPods(r.WhatIf.Pods, a.SortBy)
	}
	return answer, nil
}

func answerHPAs(
	a analysis.Analyzer, facts *snapshot.Index, found snapshot.Found, options view.Options,
) (output.Answer, error) {
	if err := validateContainer(a.Container, facts, found.HPAs); err != nil {
		return output.Answer{}, err
	}
	r, err := a.HPAs(facts, found.HPAs)
	if err != nil {
		return output.Answer{}, err
	}
	answer := output.Answer{Report: r, View: view.HPAs, Options: options}
	answer.Unchecked = workloadsUnchecked(r, facts.Snapshot, a.Request, "HPAs")
	if len(found.HPAs) == 0 {
		answer.Empty = nothingFound("HPAs", a.Query)
	}
	sortHPAs(r.HPAs, a.SortBy)
	if r.WhatIf != nil {
		sortHPAs(r.WhatIf.HPAs, a.SortBy)
	}
	return answer, nil
}

func answerNodes(a analysis.Analyzer, facts *snapshot.Index, nodes []*snapshot.Node) output.Answer {
	r := a.Nodes(facts, nodes)
	answer := output.Answer{Report: r, View: view.Nodes, Options: view.Options{Sorted: a.SortBy != ""}}
	answer.Unchecked = nodesUnchecked(r.Nodes, a.NodeBudget != nil)
	if len(nodes) == 0 {
		answer.Empty = "No nodes found."
	}
	sortNodes(r.Nodes, a.SortBy)
	return answer
}

// nothingFound returns the message for an empty list, worded as kubectl words it.
func nothingFound(what string, q snapshot.Query) string {
	switch {
	case len(q.Targets) == 1:
		return fmt.Sprintf("%s has no %s.", q.Targets[0], what)
	case q.Namespace == "":
		return "No " + what + " found."
	}
	return fmt.Sprintf("No %s found in namespace %s.", what, q.Namespace)
}

// noSuchContainer returns the error for an unknown -c. It lists the containers in spec, which belongs to the object
// that example names.
func noSuchContainer(name, example string, spec *snapshot.PodSpec) error {
	var names []string
	for _, container := range spec.Containers {
		names = append(names, container.Name)
	}
	message := fmt.Sprintf("no container is named %q", name)
	if len(names) > 0 {
		message += "; " + example + " has " + words.List(names)
	}
	return errors.New(message)
}

// validateContainer returns an error if none of the HPAs' pods and templates has the named container. It returns nil if
// there are no containers to compare with.
func validateContainer(name string, index *snapshot.Index, hpas []*snapshot.HPA) (err error) {
	if name == "" {
		return nil
	}
	for _, hpa := range hpas {
		var specs []*snapshot.PodSpec
		for _, pod := range index.Selected(hpa.Namespace, hpa.Target) {
			specs = append(specs, &pod.PodSpec)
		}
		if w := index.Workload(hpa.TargetID()); w != nil && w.Template != nil {
			specs = append(specs, &w.Template.PodSpec)
		}
		for _, spec := range specs {
			if spec.Container(name) != nil {
				return nil
			}
			if err == nil && len(spec.Containers) > 0 {
				err = noSuchContainer(name, hpa.Target.TypeName(), spec)
			}
		}
	}
	return err
}
