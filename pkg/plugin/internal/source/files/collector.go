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

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// Collector builds a snapshot from Kubernetes objects, or from one saved snapshot.
type Collector struct {
	ledger
	namespace string
	given     snapshot.Given
	// toApply is Input.ToApply.
	toApply bool
	// direct holds the data that bypasses the ledger and goes straight into the snapshot, such as samples and events.
	direct *snapshot.Builder
	saved  *snapshot.Snapshot
	// objects counts the documents that have a kind. subjects counts the objects that the plugin can report on: pods,
	// workloads, HPAs, nodes and their metrics.
	objects, subjects int
	// deferred holds the steps that have to wait until the whole input has been read.
	deferred    []func()
	hasLivePods bool
	aliases     aliasBudget
}

// NewCollector returns an empty Collector. Objects that specify no namespace are put in the given one.
func NewCollector(namespace string, given snapshot.Given) *Collector {
	direct := snapshot.NewBuilder(snapshot.FileSource)
	return &Collector{ledger: newLedger(), namespace: namespace, given: given, direct: direct}
}

// Gaps returns a gap for each part of the input that may define pods but was not checked. The list is complete only
// after Snapshot has been called.
func (c *Collector) Gaps() []snapshot.Gap { return c.gaps }

// UsedAny reports whether any object that was read is relevant to CPU.
func (c *Collector) UsedAny() bool { return c.saved != nil || c.summary.Used > 0 }

// Empty reports whether nothing has been read that the plugin can report on.
func (c *Collector) Empty() bool { return c.saved == nil && c.subjects == 0 }

func (c *Collector) addObject(o object) error {
	if c.toApply {
		o = o.asManifest()
	}
	err := c.convert(o)
	if err != nil && placeholderField().Match(o.data) {
		err = c.addDespitePlaceholders(o, err)
	}
	if err != nil {
		return o.failure(fmt.Sprintf("%s %q", o.Kind, o.name()), err)
	}
	return nil
}

// asManifest returns the object without the fields that only a cluster writes, which applying it would not set.
func (o object) asManifest() object {
	var fields, metadata map[string]json.RawMessage
	// An object with another shape is left for its reader to report.
	if json.Unmarshal(o.data, &fields) == nil && json.Unmarshal(fields["metadata"], &metadata) == nil {
		delete(fields, "status")
		for _, key := range []string{"uid", "creationTimestamp", "managedFields"} {
			delete(metadata, key)
		}
		// Values that were just decoded can be encoded.
		fields["metadata"], _ = json.Marshal(metadata)
		o.data, _ = json.Marshal(fields)
	}
	o.keepsFields = true
	return o
}

// name returns the object's name, or "", for a message about an object that could not be decoded.
func (o object) name() string {
	var named struct{ Metadata struct{ Name string } }
	_ = json.Unmarshal(o.data, &named)
	return named.Metadata.Name
}

// kindReader reads one kind that is not a workload. It includes the API group because other groups may have a kind with
// the same name.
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

// convert passes an object to the reader for its kind, and treats any other kind as a possible workload. It returns an
// error for a known kind that is spelled in the wrong case.
func (c *Collector) convert(o object) error {
	group, kind := o.GroupVersionKind().Group, o.Kind
	read := (*Collector).addWorkload
	known, ok := snapshot.BuiltInIgnoringCase(kind)
	if ok && snapshot.IsBuiltIn(snapshot.Ref{Group: group, Kind: known.Kind}) {
		kind = known.Kind
	}
	matches := func(r kindReader) bool { return strings.EqualFold(r.kind, o.Kind) && (r.group == group || group == "") }
	if i := slices.IndexFunc(kindReaders, matches); i >= 0 {
		kind, read = kindReaders[i].kind, kindReaders[i].read
	}
	if kind != o.Kind {
		return fmt.Errorf("the API server knows no such kind; write %q", kind)
	}
	return read(c, o)
}

// typed returns a reader that decodes an object into a T and passes it to add.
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

// originOf classifies an object as live or as a manifest by whether it has a status, which only a cluster writes. A uid
// would prove nothing, because an object that was exported and is kept as a manifest often still has one.
func originOf(hasStatus bool) snapshot.Origin {
	if hasStatus {
		return snapshot.Live
	}
	return snapshot.Manifest
}

func (c *Collector) addPod(o object, p *corev1.Pod) error {
	if flags := convert.ControllerFlags(p); flags != nil {
		c.direct.Update(func(s *snapshot.Snapshot) { s.Controller = flags })
	}
	if len(p.Spec.Containers) == 0 {
		return errors.New("it has no containers")
	}
	pod := convert.Pod(p)
	pod.Origin = originOf(pod.Phase != "")
	if pod.Origin == snapshot.Manifest && isHelmTest(p) {
		c.countUnrelated(helmTest)
		return nil
	}
	c.subjects++
	c.hasLivePods = c.hasLivePods || pod.Origin == snapshot.Live
	c.register(o, p, pod.Origin, nil, func(a *assembly) { a.addPod(pod) })
	return pod.Validate()
}

func (c *Collector) addPodMetrics(_ object, m *metricsv1beta1.PodMetrics) error {
	pod := convert.PodMetrics(m)
	c.subjects++
	c.summary.Used++
	c.direct.AddPod(pod)
	return pod.Validate()
}

func (c *Collector) addNode(o object, n *corev1.Node) error {
	node := convert.Node(n)
	c.subjects++
	n.Namespace = ""
	c.register(o, n, snapshot.Live, nil, func(a *assembly) { a.AddNode(node) })
	return node.Validate()
}

func (c *Collector) addNodeMetrics(_ object, m *metricsv1beta1.NodeMetrics) error {
	node := convert.NodeMetrics(m)
	c.subjects++
	c.summary.Used++
	c.direct.AddNode(node)
	return node.Validate()
}

func (c *Collector) addEvent(_ object, e *corev1.Event) error {
	c.summary.Used++
	c.direct.Update(func(s *snapshot.Snapshot) { s.Events = append(s.Events, convert.Event(e)) })
	return nil
}

// addService records a Service so that its name can be used to select pods. That is its only use, so a Service that
// cannot be decoded is ignored.
func (c *Collector) addService(o object) error {
	var service corev1.Service
	if c.decode(o, &service) == nil {
		c.direct.AddService(convert.Service(&service))
	}
	c.countUnrelated(o.Kind)
	return nil
}

func (c *Collector) addQuota(o object, q *corev1.ResourceQuota) error {
	quota := convert.Quota(q)
	c.register(o, q, originOf(len(q.Status.Used) > 0), nil, func(a *assembly) {
		a.Update(func(s *snapshot.Snapshot) { s.Quotas = append(s.Quotas, quota) })
		a.AddComplete(snapshot.List{Of: snapshot.ListedQuotas, Namespace: quota.Namespace, Assumed: true})
	})
	return quota.Validate()
}

func (c *Collector) addLimitRange(o object, l *corev1.LimitRange) error {
	limits := convert.LimitRange(l)
	// A LimitRange has no status. It counts as a manifest so that it applies to the other manifests, wherever it came
	// from.
	c.register(o, l, snapshot.Manifest, nil, func(a *assembly) {
		a.Update(func(s *snapshot.Snapshot) { s.LimitRanges = append(s.LimitRanges, limits) })
		a.AddComplete(snapshot.List{Of: snapshot.ListedLimitRanges, Namespace: limits.Namespace, Assumed: true})
	})
	return limits.Validate()
}
