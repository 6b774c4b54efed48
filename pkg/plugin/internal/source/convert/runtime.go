package convert

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// runtimeCPUs is nil unless the spec itself shows the number. An image or a ConfigMap can set it unseen.
func runtimeCPUs(c *corev1.Container) *snapshot.RuntimeCPUs {
	return cmp.Or(processorCount(c), goMaxProcs(c))
}

// variable is the last of that name, which is the one that counts.
func variable(c *corev1.Container, name string) corev1.EnvVar {
	for _, v := range slices.Backward(c.Env) {
		if v.Name == name {
			return v
		}
	}
	return corev1.EnvVar{}
}

func runtimeCount(setting snapshot.RuntimeSetting, number string) *snapshot.RuntimeCPUs {
	count, err := strconv.ParseInt(number, 10, 32)
	if err != nil || count < 1 {
		return nil
	}
	return &snapshot.RuntimeCPUs{Setting: setting, Count: count}
}

func goMaxProcs(c *corev1.Container) *snapshot.RuntimeCPUs {
	v := variable(c, string(snapshot.GoMaxProcs))
	if v.ValueFrom == nil || v.ValueFrom.ResourceFieldRef == nil {
		return runtimeCount(snapshot.GoMaxProcs, v.Value)
	}
	field, resources := v.ValueFrom.ResourceFieldRef, Resources(c.Resources)
	source := map[string]*int64{"limits.cpu": resources.Limit, "requests.cpu": resources.Request}[field.Resource]
	divisor := cmp.Or(*milli(&field.Divisor), cpu.Core) // the API server shows an absent one as 0
	if ptr.Deref(source, 0) <= 0 || divisor < 0 || cmp.Or(field.ContainerName, c.Name) != c.Name {
		return nil
	}
	count := (*source + divisor - 1) / divisor
	return &snapshot.RuntimeCPUs{Setting: snapshot.GoMaxProcs, Count: count, InMillicores: divisor < cpu.Core}
}

var processorCountOption = lazyregexp.New(`-XX:ActiveProcessorCount=(-?\d*)`)

// processorCount looks where the JVM does, in its order. A later option overrides an earlier one.
func processorCount(c *corev1.Container) (found *snapshot.RuntimeCPUs) {
	value := func(name string) string { return variable(c, name).Value }
	first := []string{value("JAVA_TOOL_OPTIONS"), value("JDK_JAVA_OPTIONS"), value("JAVA_OPTS")}
	for _, options := range slices.Concat(first, c.Command, c.Args, []string{value("_JAVA_OPTIONS")}) {
		for _, match := range processorCountOption().FindAllStringSubmatch(options, -1) {
			found = runtimeCount(snapshot.ProcessorCount, match[1])
		}
	}
	return found
}
