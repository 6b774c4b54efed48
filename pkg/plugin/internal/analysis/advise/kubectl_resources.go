package advise

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podPatch is a strategic merge patch of a pod or a pod template. Such a patch matches containers by name.
type podPatch struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata,omitzero"`
	Spec struct {
		Containers     []containerPatch `json:"containers,omitempty"`
		InitContainers []containerPatch `json:"initContainers,omitempty"`
		Resources      resourcesPatch   `json:"resources,omitzero"`
	} `json:"spec,omitzero"`
}

// workloadPatch is a patch of a workload's pod template or, for a CronJob, of its job template.
type workloadPatch struct {
	Spec struct {
		Template    *podPatch      `json:"template,omitempty"`
		JobTemplate *workloadPatch `json:"jobTemplate,omitempty"`
	} `json:"spec"`
}

type containerPatch struct {
	Name      string         `json:"name"`
	Resources resourcesPatch `json:"resources"`
}

type resourcesPatch struct {
	Requests *cpuPatch `json:"requests,omitempty"`
	Limits   *cpuPatch `json:"limits,omitempty"`
}

// cpuPatch sets a CPU request or limit. A nil CPU is encoded as null, which removes the value.
type cpuPatch struct {
	CPU *string `json:"cpu"`
}

// cpuPatchOf returns the patch that sets an amount, or that removes the value if the amount is zero. It returns nil for
// a nil amount.
func cpuPatchOf(amount *int64) *cpuPatch {
	switch {
	case amount == nil:
		return nil
	case *amount == 0:
		return &cpuPatch{}
	}
	return &cpuPatch{new(quantity(*amount))}
}

// add adds the resources of one container, or the pod-level resources, to the patch. It returns false if the spec lacks
// the container, or if the container's name is not valid.
func (p *podPatch) add(change setting.Resources, spec *snapshot.PodSpec) bool {
	c := containerPatch{change.Container, resourcesPatch{cpuPatchOf(change.Request), cpuPatchOf(change.Limit)}}
	container := spec.Container(c.Name)
	switch {
	case c.Name == "":
		p.Spec.Resources = c.Resources
	case container == nil || !validNames(c.Name):
		return false
	case container.Role == snapshot.App:
		p.Spec.Containers = append(p.Spec.Containers, c)
	default:
		p.Spec.InitContainers = append(p.Spec.InitContainers, c)
	}
	return true
}

// isPatchable reports whether the workload has a valid name and is of a kind whose template kubectl can change.
func isPatchable(w *snapshot.Workload) bool {
	return (slices.Contains(rollingKinds, w.Kind) || w.Kind == "CronJob") && validNames(w.Namespace, w.Name)
}

// setRuntime returns the command that sets GOMAXPROCS in a container. There is no command for the JVM, whose option
// shares an environment variable with other options that the snapshot does not keep.
func (k kubectl) setRuntime(w *snapshot.Workload, name string, runtime *snapshot.RuntimeCPUs) string {
	c := w.Template.Container(name)
	if runtime.Setting != snapshot.GoMaxProcs || !isPatchable(w) ||
		c == nil || c.Role != snapshot.App || !validNames(name) {
		return ""
	}
	assignment := fmt.Sprintf("%s=%d", runtime.Setting, runtime.Count)
	return k.line(w.Namespace, "set", "env", w.TypeName(), "-c", name, assignment)
}

// setResources returns the command that changes the resources of containers in a workload's template. It changes a
// service mesh's sidecar through the template's annotations.
func (k kubectl) setResources(w *snapshot.Workload, changes []setting.Resources, injected []Injected) string {
	var template podPatch
	for _, change := range changes {
		i := slices.IndexFunc(injected, func(c Injected) bool { return c.Container == change.Container })
		byMesh := i >= 0 && injected[i].Mesh != nil
		if !byMesh && !template.add(change, &w.Template.PodSpec) {
			return ""
		}
	}
	for _, container := range injected {
		for _, annotation := range container.Annotations {
			if template.Metadata.Annotations == nil {
				template.Metadata.Annotations = map[string]string{}
			}
			template.Metadata.Annotations[annotation.Key] = annotation.Value
		}
	}
	// "kubectl set resources" is easier to read than a patch. But it cannot remove a value, and older versions of
	// kubectl do not find native sidecars with it.
	first := changes[0]
	removes := ptr.Deref(first.Request, 1) == 0 || ptr.Deref(first.Limit, 1) == 0
	switch {
	case !isPatchable(w):
		return ""
	case len(changes) > 1 || len(template.Spec.Containers) == 0 || removes:
		return patchLine(k, w.Namespace, patchOf(w.Kind, &template), w.TypeName())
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

// patchOf wraps the patch of a pod template in a patch for that kind of workload.
func patchOf(kind string, template *podPatch) (patch workloadPatch) {
	if kind == "CronJob" {
		patch.Spec.JobTemplate = new(patchOf("Job", template))
	} else {
		patch.Spec.Template = template
	}
	return patch
}

// TemplatePatch returns the strategic merge patch that sets the resources of containers in a workload's template. It
// returns nil if no patch can do that, as for a custom kind or an injected container.
func TemplatePatch(w *snapshot.Workload, changes []setting.Resources) json.RawMessage {
	if w.Template == nil || !snapshot.IsBuiltIn(w.Ref) || !isPatchable(w) {
		return nil
	}
	var template podPatch
	for _, change := range changes {
		if !template.add(change, &w.Template.PodSpec) {
			return nil
		}
	}
	patch, _ := json.Marshal(patchOf(w.Kind, &template)) // These types cannot fail to encode.
	return patch
}

// resize returns the command that resizes one pod in place.
func (k kubectl) resize(namespace string, change setting.Change, spec *snapshot.PodSpec) string {
	var patch podPatch
	if !validNames(namespace, change.InPlace) || !patch.add(change.Resources, spec) {
		return ""
	}
	return patchLine(k, namespace, patch, "pod/"+change.InPlace, "--subresource=resize")
}
