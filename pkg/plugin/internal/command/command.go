// Package command writes kubectl commands that are safe to paste into a POSIX shell.
// Each function returns nothing where it cannot be sure of that.
package command

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// Kubectl is the cluster that the commands are for.
type Kubectl struct {
	// Flags choose the cluster, like --context=prod.
	Flags []string
	// Minor is the N of its Kubernetes 1.N.
	Minor int
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func validNames(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 })
}

func (k Kubectl) line(namespace string, args ...string) string {
	words := slices.Concat([]string{"kubectl"}, k.Flags, []string{"-n", namespace}, args)
	for i, word := range words {
		if word != report.Printable(word) {
			return ""
		}
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

func quantity(millicores int64) string { return fmt.Sprintf("%dm", millicores) }

// SetResources changes containers in a workload's template. Only these kinds roll such a change out.
func (k Kubectl) SetResources(w *snapshot.Workload, changes []whatif.Resources) string {
	if !snapshot.IsBuiltIn(w.Ref) || !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, w.Kind) || w.Template == nil || !validNames(w.Namespace, w.Name) {
		return ""
	}
	lists := map[string][]string{}
	var flags []string
	for _, change := range changes {
		container := w.Template.Container(change.Container)
		if container == nil || !validNames(change.Container) {
			return ""
		}
		var fields []string
		set := func(name string, amount *int64) {
			switch {
			case amount == nil:
			case *amount == 0:
				fields = append(fields, fmt.Sprintf(`%q:{"cpu":null}`, name))
			default:
				fields, flags = append(fields, fmt.Sprintf(`%q:{"cpu":%q}`, name, quantity(*amount))), append(flags, "--"+name+"=cpu="+quantity(*amount))
			}
		}
		set("requests", change.Request)
		set("limits", change.Limit)
		list := "containers"
		if container.Role != snapshot.App {
			list = "initContainers"
		}
		lists[list] = append(lists[list], fmt.Sprintf(`{"name":%q,"resources":{%s}}`, change.Container, strings.Join(fields, ",")))
		// "set resources" is easier to read, but cannot remove a value, and in older kubectl misses sidecars.
		if len(changes) == 1 && container.Role == snapshot.App && len(flags) == len(fields) {
			return k.line(w.Namespace, slices.Concat([]string{"set", "resources", w.TypeName(), "-c", change.Container}, flags)...)
		}
	}
	var parts []string
	for _, list := range slices.Sorted(maps.Keys(lists)) {
		parts = append(parts, fmt.Sprintf(`%q:[%s]`, list, strings.Join(lists[list], ",")))
	}
	return k.line(w.Namespace, "patch", w.TypeName(), "-p", `{"spec":{"template":{"spec":{`+strings.Join(parts, ",")+`}}}}`)
}

// patchHPA names the API version, because a patch is read in kubectl's preferred one, which may be v1.
func (k Kubectl) patchHPA(hpa *snapshot.HPA, patchType, patch string) string {
	if !validNames(hpa.Namespace, hpa.Name) {
		return ""
	}
	version := "v2"
	if k.Minor < 23 {
		version = "v2beta2"
	}
	return k.line(hpa.Namespace, "patch", "hpa."+version+".autoscaling/"+hpa.Name, "--type="+patchType, "-p", patch)
}

// SetMaxReplicas changes an HPA's maximum.
func (k Kubectl) SetMaxReplicas(hpa *snapshot.HPA, replicas int32) string {
	return k.patchHPA(hpa, "merge", fmt.Sprintf(`{"spec":{"maxReplicas":%d}}`, replicas))
}

// SetScaleUpWindow changes how long an HPA waits before it grows.
func (k Kubectl) SetScaleUpWindow(hpa *snapshot.HPA, window snapshot.Seconds) string {
	return k.patchHPA(hpa, "merge", fmt.Sprintf(`{"spec":{"behavior":{"scaleUp":{"stabilizationWindowSeconds":%.0f}}}}`, window))
}

// ReplaceCPUMetric changes one entry of spec.metrics; a merge patch would drop the others. It fails if the entry has moved.
func (k Kubectl) ReplaceCPUMetric(hpa *snapshot.HPA, index int, metric snapshot.Metric) string {
	source := func(m snapshot.Metric) string {
		if m.Container != "" {
			return "containerResource"
		}
		return "resource"
	}
	container := ""
	if metric.Container != "" {
		if container = fmt.Sprintf(`"container":%q,`, metric.Container); !validNames(metric.Container) {
			return ""
		}
	}
	var target string
	if metric.IsUtilization() {
		target = fmt.Sprintf(`"type":"Utilization","averageUtilization":%d`, *metric.Target.Utilization)
	} else {
		target = fmt.Sprintf(`"type":"AverageValue","averageValue":%q`, quantity(*metric.Target.AverageMilli))
	}
	return k.patchHPA(hpa, "json", fmt.Sprintf(
		`[{"op":"test","path":"/spec/metrics/%[1]d/%[2]s/name","value":"cpu"},{"op":"replace","path":"/spec/metrics/%[1]d","value":{"type":%[3]q,%[4]q:{"name":"cpu",%[5]s"target":{%[6]s}}}}]`,
		index, source(hpa.Metrics[index]), metric.Type, source(metric), container, target))
}
