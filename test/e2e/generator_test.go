//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// generator generates random objects. It draws from only a few amounts, so that many cases fall exactly on a bound.
type generator struct{ *rand.Rand }

var (
	smallAmounts = []int64{0, 50, 100, 100, 200}
	anyAmounts   = []int64{0, 100, 100, 200, 200, 300, 400, 600}
	largeAmounts = []int64{300, 400, 600, 800, 1000, 1200}
)

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// amounts returns a random resource list. It includes CPU, in millicores, with the given probability in percent, and
// memory, in MiB, with half that probability.
func (g generator) amounts(percent int, from []int64) corev1.ResourceList {
	list := corev1.ResourceList{}
	if g.IntN(100) < percent {
		list[corev1.ResourceCPU] = resource.MustParse(fmt.Sprint(pick(g, from...), "m"))
	}
	if g.IntN(200) < percent {
		list[corev1.ResourceMemory] = resource.MustParse(fmt.Sprint(pick(g, from...), "Mi"))
	}
	return list
}

func (g generator) podSpec() corev1.PodSpec {
	spec := corev1.PodSpec{SchedulerName: "none", PriorityClassName: pick(g, "", "", "system-cluster-critical")}
	container := func(name string, i int) corev1.Container {
		resources := corev1.ResourceRequirements{Requests: g.amounts(70, anyAmounts), Limits: g.amounts(70, anyAmounts)}
		return corev1.Container{Name: fmt.Sprint(name, i), Image: "none", Resources: resources}
	}
	for i := range pick(g, 1, 1, 2) {
		spec.Containers = append(spec.Containers, container("app", i))
	}
	for i := range pick(g, 0, 0, 1, 2) {
		c := container("init", i)
		if g.oneIn(2) && serverMinor >= 29 {
			c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, c)
	}
	if g.oneIn(4) && serverMinor >= 34 {
		spec.Resources = &corev1.ResourceRequirements{
			Requests: g.amounts(50, largeAmounts), Limits: g.amounts(80, largeAmounts),
		}
	}
	return spec
}

func (g generator) limitRange(kind corev1.LimitType) corev1.LimitRangeSpec {
	item := corev1.LimitRangeItem{Type: kind, Min: g.amounts(30, smallAmounts), Max: g.amounts(50, largeAmounts)}
	if g.oneIn(3) {
		ratio := resource.MustParse(pick(g, "1", "1.5", "2", "3", "4"))
		item.MaxLimitRequestRatio = corev1.ResourceList{corev1.ResourceCPU: ratio}
	}
	if kind == corev1.LimitTypeContainer {
		item.Default, item.DefaultRequest = g.amounts(50, anyAmounts), g.amounts(50, smallAmounts)
	}
	return corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}
}

func (g generator) quota() corev1.ResourceQuotaSpec {
	spec := corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{}}
	for _, prefix := range []corev1.ResourceName{pick[corev1.ResourceName](g, "", "requests."), "limits."} {
		for name, amount := range g.amounts(50, largeAmounts) {
			spec.Hard[prefix+name] = amount
		}
	}
	if g.oneIn(3) {
		spec.Hard[pick[corev1.ResourceName](g, "pods", "count/pods")] = resource.MustParse(pick(g, "1", "2", "3"))
	}
	switch g.IntN(4) {
	case 0:
		scope := pick[corev1.ResourceQuotaScope](g, "BestEffort", "NotBestEffort", "Terminating", "NotTerminating")
		spec.Scopes = []corev1.ResourceQuotaScope{scope}
	case 1:
		class := corev1.ScopedResourceSelectorRequirement{
			ScopeName: "PriorityClass",
			Operator:  pick[corev1.ScopeSelectorOperator](g, "In", "NotIn", "Exists", "DoesNotExist"),
		}
		if class.Operator == "In" || class.Operator == "NotIn" {
			class.Values = []string{pick(g, "system-cluster-critical", "other")}
		}
		spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{class}}
	}
	return spec
}
