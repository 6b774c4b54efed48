package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/admit"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Collector turns Kubernetes objects, or one saved snapshot, into a snapshot.
type Collector struct {
	namespace string
	builder   *snapshot.Builder
	saved     *snapshot.Snapshot
	// deletedHPAs are those of paused ScaledObjects.
	deletedHPAs []*snapshot.HPA
	objects     int
}

// NewCollector puts objects that name no namespace in the given one.
func NewCollector(namespace string) *Collector {
	return &Collector{namespace: namespace, builder: snapshot.NewBuilder()}
}

// Empty reports whether nothing of use has been read.
func (c *Collector) Empty() bool { return c.saved == nil && c.objects == 0 }

func (c *Collector) addObject(header metav1.TypeMeta, data json.RawMessage) error {
	err := c.convert(header, data)
	if err == nil {
		return nil
	}
	var object struct{ Metadata struct{ Name string } }
	_ = json.Unmarshal(data, &object) // only to name the object in the error
	return fmt.Errorf("%s %q: %w", header.Kind, object.Metadata.Name, plainly(err))
}

func (c *Collector) convert(header metav1.TypeMeta, data json.RawMessage) error {
	switch header.Kind {
	case "Pod":
		return decode(c, data, func(p *corev1.Pod) error {
			if flags := convert.ControllerFlags(p); flags != nil {
				c.builder.Update(func(s *snapshot.Snapshot) { s.Controller = flags })
			}
			if len(p.Spec.Containers) == 0 {
				return errors.New("it has no containers")
			}
			return c.addPod(convert.Pod(p))
		})
	case "PodMetrics":
		return decode(c, data, func(m *metricsv1beta1.PodMetrics) error { return c.addPod(convert.PodMetrics(m)) })
	case "Node":
		return decode(c, data, func(n *corev1.Node) error { return c.addNode(convert.Node(n)) })
	case "NodeMetrics":
		return decode(c, data, func(m *metricsv1beta1.NodeMetrics) error { return c.addNode(convert.NodeMetrics(m)) })
	case "HorizontalPodAutoscaler":
		return c.addHPA(header, data)
	case "VerticalPodAutoscaler":
		return decode(c, data, func(o *convert.VPAObject) error {
			vpa := convert.VPA(o)
			c.builder.Update(func(s *snapshot.Snapshot) { s.VPAs = append(s.VPAs, vpa) })
			return vpa.Validate()
		})
	case "ScaledObject":
		return decode(c, data, c.addScaledObject)
	case "ResourceQuota":
		return decode(c, data, func(q *corev1.ResourceQuota) error {
			quota := convert.Quota(q)
			c.builder.Update(func(s *snapshot.Snapshot) { s.Quotas = append(s.Quotas, quota) })
			c.builder.AddComplete(snapshot.List{Of: snapshot.ListedQuotas, Namespace: q.Namespace, Assumed: true})
			return quota.Validate()
		})
	case "Event":
		return decode(c, data, func(e *corev1.Event) error {
			c.builder.Update(func(s *snapshot.Snapshot) { s.Events = append(s.Events, convert.Event(e)) })
			return nil
		})
	case "Service":
		if header.APIVersion == "v1" {
			_ = decode(c, data, c.addService) // only a name for pods, so a broken one does not stop the run
			return nil
		}
	case "LimitRange":
		return decode(c, data, func(l *corev1.LimitRange) error {
			limitRange := convert.LimitRange(l)
			c.builder.Update(func(s *snapshot.Snapshot) { s.LimitRanges = append(s.LimitRanges, limitRange) })
			c.builder.AddComplete(snapshot.List{Of: snapshot.ListedLimitRanges, Namespace: l.Namespace, Assumed: true})
			return limitRange.Validate()
		})
	}
	return c.addWorkload(header, data)
}

func decode[T any, Object interface {
	*T
	metav1.Object
}](c *Collector, data json.RawMessage, add func(Object) error) error {
	object := Object(new(T))
	if err := json.Unmarshal(data, object); err != nil {
		return err
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), c.namespace))
	object.SetName(cmp.Or(object.GetName(), object.GetGenerateName()))
	if object.GetName() == "" {
		return errors.New("it has no metadata.name")
	}
	return add(object)
}

func (c *Collector) addPod(pod *snapshot.Pod) error {
	c.objects++
	c.builder.AddPod(pod)
	return pod.Validate()
}

func (c *Collector) addService(service *corev1.Service) error {
	c.builder.AddService(convert.Service(service))
	return nil
}

func (c *Collector) addScaledObject(o *convert.KEDAObject) error {
	c.builder.Update(func(s *snapshot.Snapshot) { s.ScaledObjects = append(s.ScaledObjects, convert.ScaledObject(o)) })
	if hpa := convert.DeletedHPA(o); hpa != nil {
		c.objects++
		c.deletedHPAs = append(c.deletedHPAs, hpa)
	}
	return nil
}

func (c *Collector) addNode(node *snapshot.Node) error {
	c.objects++
	c.builder.AddNode(node)
	return node.Validate()
}

func (c *Collector) addHPA(header metav1.TypeMeta, data json.RawMessage) error {
	hpa, err := convert.HPA(header.APIVersion, data)
	if err != nil {
		return err
	}
	c.objects++
	hpa.Namespace = cmp.Or(hpa.Namespace, c.namespace)
	c.builder.AddHPA(hpa)
	return hpa.Validate()
}

// addWorkload skips an unknown kind that does not have a workload's shape.
func (c *Collector) addWorkload(header metav1.TypeMeta, data json.RawMessage) error {
	builtIn := snapshot.IsBuiltIn(snapshot.Ref{Group: header.GroupVersionKind().Group, Kind: header.Kind})
	isWorkload := builtIn
	err := decode(c, data, func(o *convert.WorkloadObject) error {
		o.TypeMeta = header
		w, err := convert.Workload(o)
		if err != nil || !builtIn && w.Template == nil && (w.Replicas == nil || w.Selector == "") {
			return err
		}
		if header.Kind == "ReplicaSet" {
			revision := convert.Revision(&o.ObjectMeta)
			c.builder.Update(func(s *snapshot.Snapshot) { s.Revisions = append(s.Revisions, revision) })
		}
		isWorkload = true
		c.objects++
		c.builder.AddWorkload(w)
		return w.Validate()
	})
	if !isWorkload {
		return nil
	}
	return err
}

// Snapshot returns what has been read.
func (c *Collector) Snapshot() (*snapshot.Snapshot, error) {
	if c.saved != nil {
		if c.objects > 0 {
			return nil, errors.New("a snapshot cannot be read together with other objects")
		}
		return c.saved, nil
	}
	c.addTemplatePods()
	for _, hpa := range c.deletedHPAs {
		c.builder.AddHPAUnlessKnown(hpa)
	}
	s := c.builder.Snapshot()
	s.CapturedAt = newestTime(s)
	assume := func(of snapshot.Listed, shownBy func(*snapshot.Pod) bool) {
		if slices.ContainsFunc(s.Pods, shownBy) {
			s.Complete = append(s.Complete, snapshot.List{Of: of, Assumed: true})
		}
	}
	assume(snapshot.ListedPodMetrics, func(p *snapshot.Pod) bool { return p.Latest() != nil })
	assume(snapshot.ListedPods, func(p *snapshot.Pod) bool { return p.Phase != "" })
	for _, pod := range s.Pods {
		if admitted := pod.Phase != ""; !admitted && len(s.LimitRanges) > 0 {
			pod.PodSpec = *admit.RulesOf(s, pod.Namespace).WithDefaults(&pod.PodSpec)
		}
	}
	return s, nil
}

// addTemplatePods gives each workload without pods one that stands for those it would create.
func (c *Collector) addTemplatePods() {
	index := snapshot.NewIndex(c.builder.Snapshot())
	for _, w := range index.Workloads {
		own, _ := snapshot.SplitByOwner(index.Selected(w.Namespace, w.Ref), w.Ref)
		hasPods := slices.ContainsFunc(own, func(p *snapshot.Pod) bool { return p.Phase != "" })
		ownedByAnother := w.Manager != nil && snapshot.IsBuiltIn(w.Ref) && (w.Kind == "ReplicaSet" || w.Kind == "Job")
		if w.Template == nil || hasPods || ownedByAnother {
			continue
		}
		spec := w.Template.PodSpec
		spec.Containers = slices.Clone(spec.Containers)
		c.builder.AddPod(&snapshot.Pod{
			Key:    snapshot.Key{Namespace: w.Namespace, Name: strings.ToLower(w.Kind) + "/" + w.Name},
			Origin: snapshot.FromTemplate, Labels: w.Template.Labels, Owner: &w.Ref, PodSpec: spec,
		})
	}
}

// newestTime is "now" for objects that carry no capture time: the newest sample, or else the newest change.
func newestTime(s *snapshot.Snapshot) time.Time {
	var sampled, changed time.Time
	advance := func(newest *time.Time, t time.Time) {
		if t.After(*newest) {
			*newest = t
		}
	}
	for _, pod := range s.Pods {
		advance(&changed, pod.StartedAt)
		if sample := pod.Latest(); sample != nil {
			advance(&sampled, sample.Time)
		}
	}
	for _, node := range s.Nodes {
		if sample := node.Latest(); sample != nil {
			advance(&sampled, sample.Time)
		}
	}
	for _, hpa := range s.HPAs {
		if hpa.Status != nil {
			advance(&changed, hpa.Status.Changed)
			advance(&changed, hpa.Status.LastScaled)
		}
	}
	return cmp.Or(sampled, changed)
}
