package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Collector turns Kubernetes objects, or one saved snapshot, into a snapshot.
type Collector struct {
	ledger
	namespace string
	given     snapshot.Given
	builder   *snapshot.Builder
	saved     *snapshot.Snapshot
	// objects counts all that have a kind, and subjects those that a question can be about.
	objects, subjects int
	// lastSteps depend on what else the input has.
	lastSteps []func()
	// countLeftOut has the manifests that set no replicas.
	countLeftOut []*snapshot.Workload
	hasLivePods  bool
	aliases      aliasBudget
}

// NewCollector puts objects that name no namespace in the given one.
func NewCollector(namespace string, given snapshot.Given) *Collector {
	return &Collector{ledger: newLedger(), namespace: namespace, given: given, builder: snapshot.NewBuilder()}
}

// Gaps are the documents that may hold pods, and were not checked. They are complete once Snapshot has run.
func (c *Collector) Gaps() []snapshot.Gap { return c.gaps }

// Empty reports whether nothing of use has been read.
func (c *Collector) Empty() bool { return c.saved == nil && c.subjects == 0 }

func (c *Collector) addObject(o object) error {
	err := c.convert(o)
	if err == nil {
		return nil
	}
	var named struct{ Metadata struct{ Name string } }
	_ = json.Unmarshal(o.data, &named) // only to name the object in the error
	return o.failure(fmt.Sprintf("%s %q", o.Kind, named.Metadata.Name), err)
}

// kindReader reads a kind that is no workload. Other groups may have a kind of the same name.
type kindReader struct {
	group, kind string
	read        func(*Collector, object) error
}

var kindReaders = []kindReader{
	{"", "Pod", typed((*Collector).addPod)},
	{"", "Node", typed((*Collector).addNode)},
	{"", "ResourceQuota", typed((*Collector).addQuota)},
	{"", "LimitRange", typed((*Collector).addLimitRange)},
	{"", "Service", (*Collector).addService},
	{"events.k8s.io", "Event", typed((*Collector).addEvent)},
	{"metrics.k8s.io", "PodMetrics", typed((*Collector).addPodMetrics)},
	{"metrics.k8s.io", "NodeMetrics", typed((*Collector).addNodeMetrics)},
	{"autoscaling", "HorizontalPodAutoscaler", (*Collector).addHPA},
	{"autoscaling.k8s.io", "VerticalPodAutoscaler", typed((*Collector).addVPA)},
	{"keda.sh", "ScaledObject", typed((*Collector).addScaledObject)},
}

func (c *Collector) convert(o object) error {
	group, kind, read := o.GroupVersionKind().Group, o.Kind, (*Collector).addWorkload
	if known, is := snapshot.KindSpelt(kind); is && snapshot.IsBuiltIn(snapshot.Ref{Group: group, Kind: known.Kind}) {
		kind = known.Kind
	}
	if i := slices.IndexFunc(kindReaders, func(r kindReader) bool {
		return strings.EqualFold(r.kind, o.Kind) && (r.group == group || group == "")
	}); i >= 0 {
		kind, read = kindReaders[i].kind, kindReaders[i].read
	}
	if kind != o.Kind {
		return fmt.Errorf("the API server knows no such kind; write %q", kind)
	}
	return read(c, o)
}

func typed[T any, Object interface {
	*T
	metav1.Object
}](add func(*Collector, object, Object) error) func(*Collector, object) error {
	return func(c *Collector, o object) error {
		decoded := Object(new(T))
		if err := c.decode(o, decoded); err != nil {
			return err
		}
		return add(c, o, decoded)
	}
}

func (c *Collector) addPod(o object, p *corev1.Pod) error {
	if flags := convert.ControllerFlags(p); flags != nil {
		c.builder.Update(func(s *snapshot.Snapshot) { s.Controller = flags })
	}
	if len(p.Spec.Containers) == 0 {
		return errors.New("it has no containers")
	}
	pod := convert.Pod(p)
	c.subjects++
	c.hasLivePods = c.hasLivePods || pod.Phase != ""
	c.use(o, p, nil, func() { c.builder.AddPod(pod) })
	return pod.Validate()
}

func (c *Collector) addPodMetrics(_ object, m *metricsv1beta1.PodMetrics) error {
	pod := convert.PodMetrics(m)
	c.subjects++
	c.account.Used++
	c.builder.AddPod(pod)
	return pod.Validate()
}

func (c *Collector) addNode(o object, n *corev1.Node) error {
	node := convert.Node(n)
	c.subjects++
	n.Namespace = ""
	c.use(o, n, nil, func() { c.builder.AddNode(node) })
	return node.Validate()
}

func (c *Collector) addNodeMetrics(_ object, m *metricsv1beta1.NodeMetrics) error {
	node := convert.NodeMetrics(m)
	c.subjects++
	c.account.Used++
	c.builder.AddNode(node)
	return node.Validate()
}

func (c *Collector) addEvent(_ object, e *corev1.Event) error {
	c.account.Used++
	c.builder.Update(func(s *snapshot.Snapshot) { s.Events = append(s.Events, convert.Event(e)) })
	return nil
}

// addService keeps only a name for pods, so a broken one does not stop the run.
func (c *Collector) addService(o object) error {
	var service corev1.Service
	if c.decode(o, &service) == nil {
		c.builder.AddService(convert.Service(&service))
	}
	c.unrelated(o.Kind)
	return nil
}

func (c *Collector) addQuota(o object, q *corev1.ResourceQuota) error {
	quota := convert.Quota(q)
	c.use(o, q, nil, func() {
		c.builder.Update(func(s *snapshot.Snapshot) { s.Quotas = append(s.Quotas, quota) })
		c.builder.AddComplete(snapshot.List{Of: snapshot.ListedQuotas, Namespace: quota.Namespace, Assumed: true})
	})
	return quota.Validate()
}

func (c *Collector) addLimitRange(o object, l *corev1.LimitRange) error {
	limits := convert.LimitRange(l)
	c.use(o, l, nil, func() {
		c.builder.Update(func(s *snapshot.Snapshot) { s.LimitRanges = append(s.LimitRanges, limits) })
		c.builder.AddComplete(snapshot.List{Of: snapshot.ListedLimitRanges, Namespace: limits.Namespace, Assumed: true})
	})
	return limits.Validate()
}
