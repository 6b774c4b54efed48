package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// addWorkload reads an object of any kind that has no reader of its own. It decides from the object's fields whether
// that is a workload.
func (c *Collector) addWorkload(o object) error {
	group := o.GroupVersionKind().Group
	if onlyDescribesPods(group) {
		c.countUnrelated(o.Kind)
		return nil
	}
	decoded := &convert.WorkloadObject{}
	var w *snapshot.Workload
	err := c.decode(o, decoded)
	if err == nil {
		decoded.TypeMeta = o.TypeMeta
		w, err = convert.Workload(decoded)
	}
	builtIn := snapshot.IsBuiltIn(snapshot.Ref{Group: group, Kind: o.Kind})
	switch {
	case !builtIn && (group == "apps" || group == "batch") && o.Kind != "ControllerRevision":
		return errors.New("the API server knows no such kind in the group " + group)
	case builtIn && err != nil:
		return err
	case builtIn, err == nil && isShapedLikeWorkload(o, w):
		return c.registerWorkload(o, decoded, w, nil)
	}
	return c.addCustom(o)
}

// isShapedLikeWorkload reports whether a custom object can be read like a built-in workload. That is so if it has a
// usable spec.template or refers to one, or if it has replicas and a selector but no pod template anywhere.
func isShapedLikeWorkload(o object, w *snapshot.Workload) bool {
	if w.Template != nil && templateDecidesRequests(o.GroupVersionKind().Group, w) || w.TemplateFrom != nil {
		return true
	}
	return w.Replicas != nil && w.Selector != "" && len(podTemplatesIn(o.data)) == 0
}

func (c *Collector) registerWorkload(
	o object, decoded *convert.WorkloadObject, w *snapshot.Workload, path []string,
) error {
	if err := w.Validate(); err != nil {
		return err
	}
	if o.Kind == "ReplicaSet" {
		revision := convert.Revision(&decoded.ObjectMeta)
		c.direct.Update(func(s *snapshot.Snapshot) { s.Revisions = append(s.Revisions, revision) })
	}
	// No pod can have been created from an invalid template, so the workload counts as a manifest even if it has a
	// status.
	w.Origin = originOf(hasStatus(o, decoded) && !isInvalid(w.Template))
	if w.Origin == snapshot.Manifest {
		if isHelmTest(decoded) {
			c.countUnrelated(helmTest)
			return nil
		}
		w.StatusReplicas, w.Needed = nil, nil
	} else if w.ManifestReplicas != nil {
		// A dump may have lost its uid, and its spec.replicas is still the live count.
		w.ManifestReplicas = convert.AppliedReplicas(&decoded.ObjectMeta)
	}
	omitsReplicas := w.Origin == snapshot.Manifest && decoded.Spec.Replicas == nil && w.Replicas != nil
	// Knative allows a container without a name.
	for i := 0; w.Template != nil && i < len(w.Template.Containers); i++ {
		w.Template.Containers[i].Name = cmp.Or(w.Template.Containers[i].Name, snapshot.Unnamed)
	}
	c.subjects++
	c.register(o, decoded, w.Origin, path, func(a *assembly) { a.addWorkload(w, omitsReplicas) })
	return nil
}

// hasStatus reports whether a workload has a status that a controller wrote. The zero values that generators put in a
// manifest's status do not count.
func hasStatus(o object, decoded *convert.WorkloadObject) bool {
	status := decoded.Status
	if ptr.Deref(status.Replicas, 0) > 0 || status.Conditions != nil || status.ObservedGeneration != nil {
		return true
	}
	var fields struct{ Status present }
	return !convert.IsManifest(&decoded.ObjectMeta) && json.Unmarshal(o.data, &fields) == nil && bool(fields.Status)
}

func isInvalid(template *snapshot.Template) bool {
	return template != nil && admission.Rules{}.Admit(admission.Plan{Next: &template.PodSpec, Count: 1}) != nil
}

// addCustom reads a custom resource that is not shaped like a workload. If it is a manifest, each pod template in it
// becomes a workload. An object that creates pods in some other way is reported as a gap, unless it is a live object
// and the input also has live pods.
func (c *Collector) addCustom(o object) error {
	var custom struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              json.RawMessage `json:"spec"`
	}
	// Errors are ignored because a tool's configuration file can have a kind too, and any shape.
	_ = json.Unmarshal(o.data, &custom)
	manifest := convert.IsManifest(&custom.ObjectMeta)
	name := cmp.Or(custom.Name, custom.GenerateName)
	kind, place := o.Kind, o.Place
	reason, createsPods := uncheckedReasonFor(o.GroupVersionKind().GroupKind(), custom.Spec)
	var templates []podTemplate
	if manifest && name != "" && reason != byDefinition {
		templates = podTemplatesIn(o.data)
	}
	parts := make([]*convert.WorkloadObject, len(templates))
	workloads := make([]*snapshot.Workload, len(templates))
	for i, t := range templates {
		part := &convert.WorkloadObject{TypeMeta: o.TypeMeta, ObjectMeta: custom.ObjectMeta}
		part.Namespace = cmp.Or(part.Namespace, c.namespace)
		part.Name = name + t.suffix
		part.Spec.Replicas = t.replicas
		if err := unmarshal(t.data, &part.Spec.Template); err != nil {
			return fmt.Errorf("its pod template: %w", err)
		}
		w, err := convert.Workload(part)
		if err != nil {
			return err
		}
		parts[i], workloads[i] = part, w
	}
	isIncomplete := func(w *snapshot.Workload) bool { return !templateDecidesRequests(o.GroupVersionKind().Group, w) }
	if slices.ContainsFunc(workloads, isIncomplete) {
		templates = nil
		reason, createsPods = byOverride, true
	}
	for i, t := range templates {
		if err := c.registerWorkload(o, parts[i], workloads[i], t.path); err != nil {
			return err
		}
	}
	switch {
	case len(templates) > 0:
		c.summary.Used -= len(templates) - 1 // The object counts once, however many templates it has.
	case !createsPods:
		c.countUnrelated(kind)
	default:
		c.deferred = append(c.deferred, func() {
			if manifest || !c.hasLivePods {
				c.addNotChecked(strings.TrimSpace(kind+" "+name), place, reason.because, reason.next)
			} else {
				c.countUnrelated(kind)
			}
		})
	}
	return nil
}
