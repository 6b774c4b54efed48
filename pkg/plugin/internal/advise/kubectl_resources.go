package advise

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// rollsOut are the kinds that replace their pods when the template changes.
var rollsOut = []string{"Deployment", "StatefulSet", "DaemonSet"}

// templatePatch is a strategic merge patch, which finds a container by its name.
type templatePatch struct {
	Spec struct {
		Template struct {
			Spec struct {
				Containers     []containerPatch `json:"containers,omitempty"`
				InitContainers []containerPatch `json:"initContainers,omitempty"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

type containerPatch struct {
	Name      string `json:"name"`
	Resources struct {
		Requests *cpuPatch `json:"requests,omitempty"`
		Limits   *cpuPatch `json:"limits,omitempty"`
	} `json:"resources"`
}

// cpuPatch removes the value if it has none.
type cpuPatch struct {
	CPU *string `json:"cpu"`
}

func cpuPatchOf(amount *int64) *cpuPatch {
	switch {
	case amount == nil:
		return nil
	case *amount == 0:
		return &cpuPatch{}
	}
	return &cpuPatch{new(quantity(*amount))}
}

func takesCommands(w *snapshot.Workload) bool {
	return snapshot.IsBuiltIn(w.Ref) && slices.Contains(rollsOut, w.Kind) && validNames(w.Namespace, w.Name)
}

// setRuntime has no command for the JVM, whose option shares a variable with others that we do not keep.
func (k kubectl) setRuntime(w *snapshot.Workload, name string, runtime *snapshot.RuntimeCPUs) string {
	c := w.Template.Container(name)
	if runtime.Setting != snapshot.GoMaxProcs || !takesCommands(w) ||
		c == nil || c.Role != snapshot.App || !validNames(name) {
		return ""
	}
	assignment := fmt.Sprintf("%s=%d", runtime.Setting, runtime.Count)
	return k.line(w.Namespace, "set", "env", w.TypeName(), "-c", name, assignment)
}

// setResources changes containers in a workload's template.
func (k kubectl) setResources(w *snapshot.Workload, changes []whatif.Resources) string {
	if !takesCommands(w) {
		return ""
	}
	var patch templatePatch
	spec := &patch.Spec.Template.Spec
	for _, change := range changes {
		container := w.Template.Container(change.Container)
		if container == nil || !validNames(change.Container) {
			return ""
		}
		c := containerPatch{Name: change.Container}
		c.Resources.Requests, c.Resources.Limits = cpuPatchOf(change.Request), cpuPatchOf(change.Limit)
		if container.Role == snapshot.App {
			spec.Containers = append(spec.Containers, c)
		} else {
			spec.InitContainers = append(spec.InitContainers, c)
		}
	}
	// "set resources" is easier to read, but cannot remove a value, and in older kubectl misses sidecars.
	first := changes[0]
	removes := ptr.Deref(first.Request, 1) == 0 || ptr.Deref(first.Limit, 1) == 0
	if len(changes) > 1 || len(spec.InitContainers) > 0 || removes {
		return patchLine(k, w.Namespace, patch, w.TypeName())
	}
	args := []string{"set", "resources", w.TypeName(), "-c", first.Container}
	if first.Request != nil {
		args = append(args, "--requests=cpu="+quantity(*first.Request))
	}
	if first.Limit != nil {
		args = append(args, "--limits=cpu="+quantity(*first.Limit))
	}
	return k.line(w.Namespace, args...)
}
