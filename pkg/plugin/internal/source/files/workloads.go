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

// addWorkload reads any kind by its shape.
func (c *Collector) addWorkload(o object) error {
	group := o.GroupVersionKind().Group
	if onlyDescribesPods(group) {
		c.unrelated(o.Kind)
		return nil
	}
	decoded, w := &convert.WorkloadObject{}, (*snapshot.Workload)(nil)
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
	case builtIn, err == nil && (w.Template != nil && tellsRequests(group, w) || w.TemplateFrom != nil),
		err == nil && w.Replicas != nil && w.Selector != "" && len(podTemplatesIn(o.data)) == 0:
		return c.useWorkload(o, decoded, w, nil)
	}
	return c.addCustom(o)
}

func (c *Collector) useWorkload(o object, decoded *convert.WorkloadObject, w *snapshot.Workload, path []string) error {
	if err := w.Validate(); err != nil {
		return err
	}
	if o.Kind == "ReplicaSet" {
		revision := convert.Revision(&decoded.ObjectMeta)
		c.direct.Update(func(s *snapshot.Snapshot) { s.Revisions = append(s.Revisions, revision) })
	}
	// An invalid template can have made no pod, so it is judged as a manifest even if its export has a status.
	w.Origin = originOf(hasStatus(o, decoded) && !isInvalid(w.Template))
	if w.Origin == snapshot.Manifest {
		if isHelmTest(decoded) {
			c.unrelated(helmTest)
			return nil
		}
		w.StatusReplicas, w.Needed = nil, nil
	}
	leavesCountOut := w.Origin == snapshot.Manifest && decoded.Spec.Replicas == nil && w.Replicas != nil
	// Knative needs no name for a container.
	for i := 0; w.Template != nil && i < len(w.Template.Containers); i++ {
		w.Template.Containers[i].Name = cmp.Or(w.Template.Containers[i].Name, snapshot.Unnamed)
	}
	c.subjects++
	c.use(o, decoded, w.Origin, path, func(a *assembly) { a.addWorkload(w, leavesCountOut) })
	return nil
}

// hasStatus is false of the zeros that a generator writes into a manifest.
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

// addCustom makes a workload of each pod template in a manifest. An object that makes pods some other way is a gap,
// unless it is from a cluster whose pods are in the input.
func (c *Collector) addCustom(o object) error {
	var custom struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              json.RawMessage `json:"spec"`
	}
	_ = json.Unmarshal(o.data, &custom) // a tool's own settings have a kind too, and any shape
	manifest, name, place := convert.IsManifest(&custom.ObjectMeta), cmp.Or(custom.Name, custom.GenerateName), o.Place
	maker, makes := makerOf(o.GroupVersionKind().GroupKind(), custom.Spec)
	var templates []podTemplate
	if manifest && name != "" && maker != byDefinition {
		templates = podTemplatesIn(o.data)
	}
	parts := make([]*convert.WorkloadObject, len(templates))
	workloads := make([]*snapshot.Workload, len(templates))
	for i, t := range templates {
		part := &convert.WorkloadObject{TypeMeta: o.TypeMeta, ObjectMeta: custom.ObjectMeta}
		part.Namespace, part.Name, part.Spec.Replicas = cmp.Or(part.Namespace, c.namespace), name+t.suffix, t.replicas
		if err := unmarshal(t.data, &part.Spec.Template); err != nil {
			return fmt.Errorf("its pod template: %w", err)
		}
		w, err := convert.Workload(part)
		if err != nil {
			return err
		}
		parts[i], workloads[i] = part, w
	}
	isPartial := func(w *snapshot.Workload) bool { return !tellsRequests(o.GroupVersionKind().Group, w) }
	if slices.ContainsFunc(workloads, isPartial) {
		templates, maker, makes = nil, byOverride, true
	}
	for i, t := range templates {
		if err := c.useWorkload(o, parts[i], workloads[i], t.path); err != nil {
			return err
		}
	}
	switch kind := o.Kind; {
	case len(templates) > 0:
		c.account.Used -= len(templates) - 1
	case !makes:
		c.unrelated(kind)
	default:
		c.lastSteps = append(c.lastSteps, func() {
			if manifest || !c.hasLivePods {
				c.notChecked(strings.TrimSpace(kind+" "+name), place, maker.because, maker.next)
			} else {
				c.unrelated(kind)
			}
		})
	}
	return nil
}
