package admission

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"

func invalid(spec *snapshot.PodSpec) (first *Refusal) {
	if spec.PodLevel != nil && spec.Windows {
		return &Refusal{By: Validation, Rule: PodLevelOnWindows}
	}
	for _, resource := range resources {
		atMost := func(rule Rule, container string, field Field, amount, bound *int64) {
			if first == nil && amount != nil && bound != nil && *amount > *bound {
				first = &Refusal{
					By: Validation, Rule: rule,
					Container: container, Resource: resource, Field: field, Amount: *amount, Bound: *bound,
				}
			}
		}
		pod := podLevel(spec, resource)
		for _, c := range spec.Containers {
			own := amounts(c.Resources, resource)
			atMost(RequestAboveLimit, c.Name, Request, own.request, own.limit)
			if c.Role == snapshot.App {
				atMost(AbovePodLimit, c.Name, Limit, own.limit, pod.limit)
			}
		}
		atMost(RequestAboveLimit, "", Request, pod.request, pod.limit)
		atMost(AbovePodRequest, "", Request, containersTotal(spec, resource).request, pod.request)
	}
	return first
}
