package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"
)

// KnownFrom says what a pod's facts came from, when that was not a Pod object.
type KnownFrom string

// The objects that tell of a pod.
const (
	FromPod KnownFrom = ""
	// FromTemplate stands in for the pods that a workload's manifest would create.
	FromTemplate KnownFrom = "template"
	// FromUsage is a pod known only by its usage; its spec is unknown.
	FromUsage KnownFrom = "usage"
)

// Phase is a pod's status.phase.
type Phase string

// The phases of a pod.
const (
	Pending   Phase = "Pending"
	Running   Phase = "Running"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
)

// Pod is what matters about a pod's CPU.
type Pod struct {
	Key
	Origin Origin    `json:"objectOrigin,omitempty"`
	From   KnownFrom `json:"origin,omitempty"`
	// UID is the kubelet's id for the pod, which differs from metadata.uid for a static pod.
	UID    string `json:"uid,omitempty"`
	Labels Labels `json:"labels,omitempty"`
	Owner  *Ref   `json:"owner,omitempty"`
	// DeploymentConfig is the owner of its ReplicationController, on OpenShift.
	DeploymentConfig string `json:"deploymentConfig,omitempty"`
	Static           bool   `json:"static,omitempty"`
	Node             string `json:"node,omitempty"`
	// Ignores are read only from a pod with no owner.
	Ignores Ignores `json:"ignores,omitempty"`
	PodSpec

	Phase     Phase      `json:"phase,omitempty"`
	Deleting  bool       `json:"deleting,omitempty"`
	StartedAt time.Time  `json:"startedAt,omitzero"`
	Ready     *Condition `json:"ready,omitempty"`
	// Unschedulable is the scheduler's refusal.
	Unschedulable *Condition `json:"unschedulable,omitempty"`
	// Rejection is the kubelet's, which only a paste tells.
	Rejection *Rejection `json:"-"`
	// ReportedThrottling is what alerts say of its containers, oldest first.
	ReportedThrottling []ReportedThrottling `json:"-"`
	// Placement is set while the pod has no node.
	Placement *Placement `json:"placement,omitempty"`
	// Resize is a pending in-place resize; its reason is Deferred, Infeasible or InProgress.
	Resize *Condition `json:"resize,omitempty"`

	// ResizeUnsupported says that its kubelet reports no resources, by which the API server knows to refuse a resize.
	ResizeUnsupported bool `json:"resizeUnsupported,omitempty"`

	Resized *Resized `json:"resized,omitempty"`
	// Generation grows with each change of its spec, from Kubernetes 1.33.
	Generation int64  `json:"generation,omitempty"`
	QOS        string `json:"qosClass,omitempty"`
	// Provisioned is all that it gets on Fargate, whatever its node has.
	Provisioned *int64 `json:"provisionedMillicores,omitempty"`
	// Usage is oldest first.
	Usage []Sample `json:"usage,omitempty"`
	// Earlier is a watch's series, while the pod has no present sample.
	Earlier  []Sample  `json:"earlier,omitempty"`
	Cgroup   *Cgroup   `json:"cgroup,omitempty"`
	Pressure *Pressure `json:"pressure,omitempty"`
}

// PodSpec is the part that a pod shares with its template.
type PodSpec struct {
	// Containers are in start order: init containers and sidecars, then the rest.
	Containers []Container `json:"containers,omitempty"`
	// PodLevel is spec.resources.
	PodLevel *PodLevel `json:"podLevel,omitempty"`
	Overhead Resources `json:"overhead,omitzero"`
	Traits
}

// PodLevel is the resources of a pod as a whole.
type PodLevel struct {
	Resources
	// HasRequests is true for any request, huge pages included: it switches the HPA's arithmetic.
	HasRequests bool `json:"hasRequests,omitempty"`
	// InForce is set only where a resize makes it differ from the spec.
	InForce *Resources `json:"inForce,omitempty"`
}

// Resources are in millicores, apart from memory.
type Resources struct {
	Request *int64 `json:"requestMillicores,omitempty"`
	Limit   *int64 `json:"limitMillicores,omitempty"`
	// MemoryRequest is fractional because "128m" is a valid, and common, slip for "128Mi".
	MemoryRequest *float64 `json:"memoryRequestBytes,omitempty"`
	MemoryLimit   *float64 `json:"memoryLimitBytes,omitempty"`
	// RequestFollows says that a template leaves the request out, so that it changes with what it is taken from.
	RequestFollows bool `json:"requestFollows,omitempty"`
}

// Role is when a container runs.
type Role string

// The roles of a container.
const (
	App     Role = "app"
	Sidecar Role = "sidecar"
	Init    Role = "init"
)

// Container is one container of a pod or template.
type Container struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Resources are those of the spec.
	Resources
	// RequestDefaulted and LimitDefaulted mark values that a LimitRange filled in.
	RequestDefaulted bool `json:"requestDefaulted,omitempty"`
	LimitDefaulted   bool `json:"limitDefaulted,omitempty"`
	// ResizeRestarts says that its resizePolicy restarts it for a change of CPU.
	ResizeRestarts bool `json:"resizeRestarts,omitempty"`
	// Injector is the mesh that added it.
	Injector string      `json:"injector,omitempty"`
	Adjusted *Adjustment `json:"adjusted,omitempty"`
	// Allocated and InForce are set only where a resize makes them differ from the spec.
	Allocated *int64     `json:"allocatedMillicores,omitempty"`
	InForce   *Resources `json:"inForce,omitempty"`

	ID string `json:"id,omitempty"`
	// StartedAt is set while the container runs.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// Waiting is why it does not run, such as CrashLoopBackOff.
	Waiting  string `json:"waiting,omitempty"`
	Restarts int32  `json:"restarts,omitempty"`
	// LastExit is how its previous run ended.
	LastExit *Exit `json:"lastExit,omitempty"`
	// Runtime is set where the spec tells the program how many CPUs it has.
	Runtime  *RuntimeCPUs `json:"runtime,omitempty"`
	Cgroup   *Cgroup      `json:"cgroup,omitempty"`
	Pressure *Pressure    `json:"pressure,omitempty"`
}

// Exit is the end of one run of a container.
type Exit struct {
	// Reason is the runtime's, such as OOMKilled.
	Reason string    `json:"reason,omitempty"`
	Code   int32     `json:"code"`
	At     time.Time `json:"at,omitzero"`
}

// RuntimeSetting is a way to tell a language's runtime its number of CPUs.
type RuntimeSetting string

// The settings of Go and of the JVM.
const (
	GoMaxProcs     RuntimeSetting = "GOMAXPROCS"
	ProcessorCount RuntimeSetting = "ActiveProcessorCount"
)

// RuntimeCPUs is only the number: the variables and arguments that hold it can hold passwords too.
type RuntimeCPUs struct {
	Setting RuntimeSetting `json:"setting"`
	Count   int64          `json:"count"`
	// InMillicores says that it is copied from a request or limit with a divisor below one core.
	InMillicores bool `json:"inMillicores,omitempty"`
}

// Condition is a status condition.
type Condition struct {
	// Status is True, False or Unknown.
	Status  string    `json:"status,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
	Changed time.Time `json:"changed,omitzero"`
}

// IsTrue is false for an absent condition.
func (c *Condition) IsTrue() bool { return c != nil && c.Status == "True" }

// IsFalse is false for an absent condition, and for Unknown.
func (c *Condition) IsFalse() bool { return c != nil && c.Status == "False" }

// Because reports whether the condition is present with this reason.
func (c *Condition) Because(reason string) bool { return c != nil && c.Reason == reason }

// Latest returns the newest usage sample, or nil.
func (p *Pod) Latest() *Sample {
	if len(p.Usage) == 0 {
		return nil
	}
	return &p.Usage[len(p.Usage)-1]
}

// ShareWith makes a pod use its neighbour's labels and owner where they are equal, as those of replicas are.
// Neither is ever changed, and in a long list they are much of the memory.
func (p *Pod) ShareWith(neighbour *Pod) {
	if maps.Equal(p.Labels, neighbour.Labels) {
		p.Labels = neighbour.Labels
	}
	if p.Owner != nil && neighbour.Owner != nil && *p.Owner == *neighbour.Owner {
		p.Owner = neighbour.Owner
	}
}

// Observed reports whether the pod exists, and more than its usage is known.
func (p *Pod) Observed() bool { return p.Origin != Manifest && p.From == FromPod }

// Finished reports whether the pod has ended and holds no CPU.
func (p *Pod) Finished() bool { return p.Phase == Succeeded || p.Phase == Failed }

// RestartedSince reports whether a run of some container has ended after that time.
func (p *Pod) RestartedSince(t time.Time) bool {
	for i := range p.Containers { // no copy: a kubelet's counters may be arriving
		if p.Containers[i].RestartedAt().After(t) {
			return true
		}
	}
	return false
}

// RestartedAt is zero if it never did, or the time is unknown.
func (c *Container) RestartedAt() time.Time {
	switch {
	case c.LastExit != nil && !c.LastExit.At.IsZero():
		return c.LastExit.At
	case c.Restarts > 0:
		return c.StartedAt
	}
	return time.Time{}
}

// FindsNoNode reports whether the scheduler refuses the pod.
func (p *Pod) FindsNoNode() bool { return p.Node == "" && p.Unschedulable != nil }

// LacksCPU reports whether the scheduler refuses the pod for want of CPU.
func (p *Pod) LacksCPU() bool {
	return p.FindsNoNode() && strings.Contains(p.Unschedulable.Message, "Insufficient cpu")
}

// Container returns the named container, or nil. The spec may be nil.
func (s *PodSpec) Container(name string) *Container {
	if s == nil {
		return nil
	}
	for i := range s.Containers {
		if s.Containers[i].Name == name {
			return &s.Containers[i]
		}
	}
	return nil
}

// Runs reports whether it has an app container or a sidecar of that name.
func (s *PodSpec) Runs(name string) bool {
	c := s.Container(name)
	return c != nil && c.Role != Init
}

// SameCPU reports whether both have the same CPU request and limit.
func (r *Resources) SameCPU(other *Resources) bool {
	return ptr.Equal(r.Request, other.Request) && ptr.Equal(r.Limit, other.Limit)
}

// Clone copies all that a change of its amounts writes to.
func (s *PodSpec) Clone() *PodSpec {
	clone := *s
	clone.Containers = slices.Clone(s.Containers)
	if s.PodLevel != nil {
		clone.PodLevel = new(*s.PodLevel)
	}
	return &clone
}

// LongRunning returns the app containers and then the sidecars.
func (s *PodSpec) LongRunning() []*Container {
	running := make([]*Container, 0, len(s.Containers))
	for _, role := range [...]Role{App, Sidecar} {
		for i := range s.Containers {
			if s.Containers[i].Role == role {
				running = append(running, &s.Containers[i])
			}
		}
	}
	return running
}

// Workload is the object that a person would edit to change this pod, or nil for a bare or static pod.
// A ReplicaSet's own owner follows from its name, which saves a read.
func (p *Pod) Workload() *Ref {
	if p.Owner == nil || p.Static {
		return nil
	}
	if p.DeploymentConfig != "" {
		return &Ref{Group: "apps.openshift.io", Kind: "DeploymentConfig", Name: p.DeploymentConfig}
	}
	if p.Owner.Kind == "ReplicaSet" {
		if name, ok := strings.CutSuffix(p.Owner.Name, "-"+p.Labels["pod-template-hash"]); ok {
			return &Ref{Group: "apps", Kind: "Deployment", Name: name}
		}
		if name, ok := strings.CutSuffix(p.Owner.Name, "-"+p.Labels["rollouts-pod-template-hash"]); ok {
			return &Ref{Group: "argoproj.io", Kind: "Rollout", Name: name}
		}
	}
	return p.Owner
}

// CronJob is the one that started the pod's Job, or nil. The Job's name ends in the minute that it was due.
func (p *Pod) CronJob() *Ref {
	const longestDelay = 90 * 24 * time.Hour
	if p.Owner == nil || p.Owner.Kind != "Job" {
		return nil
	}
	cut := strings.LastIndex(p.Owner.Name, "-")
	minute, err := strconv.ParseInt(p.Owner.Name[cut+1:], 10, 32)
	if cut <= 0 || err != nil || p.StartedAt.Sub(time.Unix(60*minute, 0)).Abs() > longestDelay {
		return nil
	}
	return &Ref{Group: "batch", Kind: "CronJob", Name: p.Owner.Name[:cut]}
}

// TopOwner is its CronJob, or else its workload, or else the pod itself.
func (p *Pod) TopOwner() Ref { return *cmp.Or(p.CronJob(), p.Workload(), new(p.Object().Ref)) }

// revisionLabels hold the hash of a pod's template, for a Deployment, a Rollout and a StatefulSet or DaemonSet.
var revisionLabels = []string{"pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"}

func (p *Pod) revisionLabel() (key, value string) {
	for _, key := range revisionLabels {
		if value := p.Labels[key]; value != "" {
			return key, value
		}
	}
	return "", ""
}

// Revision is the hash of the template that the pod was made from, or empty.
func (p *Pod) Revision() string {
	_, hash := p.revisionLabel()
	return hash[strings.LastIndex(hash, "-")+1:] // a StatefulSet puts its name before it
}

// RevisionSelector selects the pods that were made from the same template. It is empty if no label tells.
func (p *Pod) RevisionSelector() string {
	if key, hash := p.revisionLabel(); key != "" {
		return key + "=" + hash
	}
	return ""
}

// OwnedBy reports whether the workload created this pod.
func (p *Pod) OwnedBy(workload Ref) bool {
	if p.Owner == nil {
		return false
	}
	if workload.Kind == "CronJob" && p.Owner.Kind == "Job" {
		scheduledMinute, ok := strings.CutPrefix(p.Owner.Name, workload.Name+"-")
		return ok && strings.Trim(scheduledMinute, "0123456789") == ""
	}
	same := func(r *Ref) bool { return r != nil && r.Kind == workload.Kind && r.Name == workload.Name }
	return same(p.Owner) || same(p.Workload())
}
