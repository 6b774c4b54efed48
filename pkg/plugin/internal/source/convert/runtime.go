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

// runtimeCPUs returns the CPU count that the container's spec sets for the JVM or the Go runtime, or nil. A count that
// is set in the image or in a ConfigMap is not visible here.
func runtimeCPUs(c *corev1.Container) *snapshot.RuntimeCPUs {
	return cmp.Or(processorCount(c), goMaxProcs(c))
}

// envVar returns the container's last environment variable with the given name, because that one takes effect.
func envVar(c *corev1.Container, name string) corev1.EnvVar {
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
	v := envVar(c, string(snapshot.GoMaxProcs))
	if v.ValueFrom == nil || v.ValueFrom.ResourceFieldRef == nil {
		return runtimeCount(snapshot.GoMaxProcs, v.Value)
	}
	field, resources := v.ValueFrom.ResourceFieldRef, resourcesOf(c.Resources)
	source := map[string]*int64{"limits.cpu": resources.Limit, "requests.cpu": resources.Request}[field.Resource]
	divisor := cmp.Or(*milli(&field.Divisor), cpu.Core) // The API server shows an unset divisor as 0.
	ofOtherContainer := cmp.Or(field.ContainerName, c.Name) != c.Name
	if ptr.Deref(source, 0) <= 0 || divisor < 0 || ofOtherContainer {
		return nil
	}
	count := (*source + divisor - 1) / divisor
	return &snapshot.RuntimeCPUs{Setting: snapshot.GoMaxProcs, Count: count, InMillicores: divisor < cpu.Core}
}

var processorCountOption = lazyregexp.New(`-XX:ActiveProcessorCount=(-?\d*)`)

// processorCount returns the value of -XX:ActiveProcessorCount, or nil. It searches the environment and the command
// line in the same order as the JVM, where a later option overrides an earlier one.
func processorCount(c *corev1.Container) (found *snapshot.RuntimeCPUs) {
	value := func(name string) string { return envVar(c, name).Value }
	first := []string{value("JAVA_TOOL_OPTIONS"), value("JDK_JAVA_OPTIONS"), value("JAVA_OPTS")}
	for _, options := range slices.Concat(first, c.Command, c.Args, []string{value("_JAVA_OPTIONS")}) {
		for _, match := range processorCountOption().FindAllStringSubmatch(options, -1) {
			found = runtimeCount(snapshot.ProcessorCount, match[1])
		}
	}
	return found
}
