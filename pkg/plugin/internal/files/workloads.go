package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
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
	case builtIn, err == nil && (w.Template != nil || w.TemplateFrom != nil),
		err == nil && w.Replicas != nil && w.Selector != "" && len(podTemplatesIn(o.data)) == 0:
		return c.useWorkload(o, decoded, w, nil)
	}
	return c.addCustom(o)
}

func (c *Collector) useWorkload(o object, decoded *convert.WorkloadObject, w *snapshot.Workload, path []string) error {
	if o.Kind == "ReplicaSet" {
		revision := convert.Revision(&decoded.ObjectMeta)
		c.builder.Update(func(s *snapshot.Snapshot) { s.Revisions = append(s.Revisions, revision) })
	}
	manifest, status := convert.IsManifest(&decoded.ObjectMeta), decoded.Status
	if manifest && ptr.Deref(status.Replicas, 0) == 0 && status.Conditions == nil && status.ObservedGeneration == nil {
		w.StatusReplicas = nil // a generator writes a zero
	}
	if manifest && decoded.Spec.Replicas == nil && w.Replicas != nil {
		c.countLeftOut = append(c.countLeftOut, w)
	}
	for i := 0; w.Template != nil && i < len(w.Template.Containers); i++ {
		w.Template.Containers[i].Name = cmp.Or(w.Template.Containers[i].Name, "(unnamed)") // Knative needs none
	}
	c.subjects++
	c.use(o, decoded, path, func() { c.builder.AddWorkload(w) })
	return w.Validate()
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
	var templates []podTemplate
	if manifest && name != "" {
		templates = podTemplatesIn(o.data)
	}
	for _, t := range templates {
		part := &convert.WorkloadObject{TypeMeta: o.TypeMeta, ObjectMeta: custom.ObjectMeta}
		part.Namespace, part.Name, part.Spec.Replicas = cmp.Or(part.Namespace, c.namespace), name+t.suffix, t.replicas
		if err := unmarshal(t.data, &part.Spec.Template); err != nil {
			return fmt.Errorf("its pod template: %w", err)
		}
		w, err := convert.Workload(part)
		if err == nil {
			err = c.useWorkload(o, part, w, t.path)
		}
		if err != nil {
			return err
		}
	}
	maker, makes := makerOf(o.GroupVersionKind().GroupKind(), custom.Spec)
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
