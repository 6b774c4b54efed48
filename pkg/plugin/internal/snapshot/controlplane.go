package snapshot

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Component is a program of the control plane.
type Component string

// These are the components of the control plane.
const (
	APIServer         Component = "kube-apiserver"
	Etcd              Component = "etcd"
	ControllerManager Component = "kube-controller-manager"
	Scheduler         Component = "kube-scheduler"
)

// Components lists all components in the order in which they are shown.
var Components = []Component{APIServer, Etcd, ControllerManager, Scheduler}

// TopicControlPlane is the topic of a gap in the components' own metrics or in their pods.
const TopicControlPlane Topic = "controlPlane"

// ComponentPods is the Gap.What that is recorded if the control plane's pods cannot be listed. Saved files contain this
// text, so it must not change.
const ComponentPods = "the control plane's pods"

// ComponentPodsUnread reports whether listing the control plane's pods failed. That differs from a cluster that has no
// such pods.
func (s *Snapshot) ComponentPodsUnread() bool {
	for _, gap := range s.Gaps {
		if gap.Topic == TopicControlPlane && gap.What == ComponentPods {
			return true
		}
	}
	return false
}

// ComponentNamed returns the component for a name that a user typed, such as "apiserver" or "kcm". It returns an empty
// string for an unknown name.
func ComponentNamed(name string) Component {
	name = strings.NewReplacer("api-server", "apiserver", "kcm", "controller-manager").Replace(strings.ToLower(name))
	for _, component := range Components {
		if string(component) == name || string(component) == "kube-"+name {
			return component
		}
	}
	return ""
}

// OpenShiftNamespace returns the namespace in which OpenShift runs the component.
func (c Component) OpenShiftNamespace() string { return "openshift-" + string(c) }

// Component returns the control plane component that the pod runs, or an empty string. It goes by the pod's labels, or
// by the name of a static pod, which is the component's name followed by the node's name.
func (p *Pod) Component() Component {
	if p.Namespace != "kube-system" && !strings.HasPrefix(p.Namespace, "openshift-") {
		return ""
	}
	for _, component := range Components {
		name := string(component)
		switch p.Namespace {
		case "kube-system":
			if p.Labels["component"] == name || p.Labels["k8s-app"] == name || p.Static && p.Name == name+"-"+p.Node {
				return component
			}
		case component.OpenShiftNamespace():
			if strings.TrimPrefix(p.Labels["app"], "openshift-") == name {
				return component
			}
		}
	}
	return ""
}

// ControlPlane holds the metrics that the control plane's components report about themselves.
type ControlPlane struct {
	Processes []Process `json:"processes,omitempty"`
}

// Process holds the metrics of one instance of a component. A counter is stored as its increase over Window, and a
// gauge as its value at the end of Window.
type Process struct {
	Component Component `json:"component"`
	// Pod is absent if the process does not run in a pod, or cannot be matched to its pod.
	Pod    Key     `json:"pod,omitzero"`
	Window Seconds `json:"windowSeconds"`
	// CPUSeconds is the CPU time used. It excludes ScrapeSeconds, the CPU time that serving these metrics cost.
	CPUSeconds    *float64 `json:"cpuSeconds,omitempty"`
	ScrapeSeconds *float64 `json:"scrapeSeconds,omitempty"`
	Leader        *bool    `json:"leader,omitempty"`
	Goroutines    *float64 `json:"goroutines,omitempty"`
	Threads       *float64 `json:"threads,omitempty"`
	OpenFiles     *float64 `json:"openFiles,omitempty"`
	MaxFiles      *float64 `json:"maxFiles,omitempty"`
	// RateLimiterUse is node_lifecycle_controller_rate_limiter_use, which Kubernetes 1.26 removed.
	RateLimiterUse *float64 `json:"rateLimiterUse,omitempty"`
	// RateLimitedSeconds is the time that the process waited in its API client's rate limiter.
	RateLimitedSeconds *float64 `json:"rateLimitedSeconds,omitempty"`

	Calls []APICall `json:"calls,omitempty"`
	Flows []Flow    `json:"flows,omitempty"`
	// Dumps is how many times the API server's in-flight requests were listed in order to find Clients.
	Dumps   int      `json:"dumps,omitempty"`
	Clients []Client `json:"clients,omitempty"`
	Queues  []Queue  `json:"queues,omitempty"`
	Zones   []Zone   `json:"zones,omitempty"`
}

// APICall holds the API server's totals for the requests with one verb on one resource.
type APICall struct {
	Verb     string  `json:"verb"`
	Resource string  `json:"resource"`
	Requests float64 `json:"requests"`
	Errors   float64 `json:"errors,omitempty"`
	Bytes    float64 `json:"bytes,omitempty"`
	Seconds  float64 `json:"seconds,omitempty"`
}

// Flow holds the API server's totals for the requests that matched one FlowSchema.
type Flow struct {
	Name     string  `json:"name"`
	Requests float64 `json:"requests"`
	Rejected float64 `json:"rejected,omitempty"`
	Seconds  float64 `json:"seconds,omitempty"`
}

// Client is a user of the API server who was seen in the dumps of in-flight requests.
type Client struct {
	User string `json:"user"`
	// Hits is the number of dumps in which the user had a request in flight.
	Hits int `json:"hits"`
	// Call is the user's most frequent request, such as "LIST pods".
	Call string `json:"call,omitempty"`
}

// Queue holds the metrics of one controller's work queue.
type Queue struct {
	Name string `json:"name"`
	// DepthBefore and Depth are the queue's length at the start and at the end of the window.
	DepthBefore float64 `json:"depthBefore,omitempty"`
	Depth       float64 `json:"depth,omitempty"`
	Adds        float64 `json:"adds,omitempty"`
	Retries     float64 `json:"retries,omitempty"`
	// Done is the number of items that were processed, and WorkSeconds is the total time that they took.
	Done        float64 `json:"done,omitempty"`
	WorkSeconds float64 `json:"workSeconds,omitempty"`
	// Taken is the number of items that left the queue, and WaitSeconds is the total time that they had waited.
	Taken       float64 `json:"taken,omitempty"`
	WaitSeconds float64 `json:"waitSeconds,omitempty"`
	// UnfinishedSeconds is the total age of the work in progress, and LongestSeconds is the age of its oldest item.
	UnfinishedSeconds float64 `json:"unfinishedSeconds,omitempty"`
	LongestSeconds    float64 `json:"longestSeconds,omitempty"`
}

// Zone holds the node lifecycle controller's metrics for one zone. Evictions are counted since the process started.
type Zone struct {
	Name      string   `json:"name,omitempty"`
	Nodes     float64  `json:"nodes"`
	Unhealthy float64  `json:"unhealthy"`
	Evictions *float64 `json:"evictions,omitempty"`
}

func (c *ControlPlane) validate() error {
	if c == nil {
		return nil
	}
	for _, p := range c.Processes {
		if !slices.Contains(Components, p.Component) || p.Window < 0.001 || !figuresInRange(reflect.ValueOf(p)) {
			return fmt.Errorf("control plane component %q: its name, its window or a figure is not valid", p.Component)
		}
	}
	return nil
}
