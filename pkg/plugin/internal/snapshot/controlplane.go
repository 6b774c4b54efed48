package snapshot

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Component is a program of the control plane.
type Component string

// The components.
const (
	APIServer         Component = "kube-apiserver"
	Etcd              Component = "etcd"
	ControllerManager Component = "kube-controller-manager"
	Scheduler         Component = "kube-scheduler"
)

// Components are in the order that they are shown.
var Components = []Component{APIServer, Etcd, ControllerManager, Scheduler}

// TopicControlPlane is what the components say of themselves.
const TopicControlPlane Topic = "controlPlane"

// ComponentPods is the subject of the gap that a failed list of them leaves. Saved files have it, so it is fixed.
const ComponentPods = "the control plane's pods"

// ComponentPodsUnread tells a list that failed from a cluster that has no such pods.
func (s *Snapshot) ComponentPodsUnread() bool {
	for _, gap := range s.Gaps {
		if gap.Topic == TopicControlPlane && gap.What == ComponentPods {
			return true
		}
	}
	return false
}

// ComponentNamed takes a name as people type it. It is empty for an unknown one.
func ComponentNamed(name string) Component {
	name = strings.NewReplacer("api-server", "apiserver", "kcm", "controller-manager").Replace(strings.ToLower(name))
	for _, component := range Components {
		if string(component) == name || string(component) == "kube-"+name {
			return component
		}
	}
	return ""
}

// OpenShiftNamespace is where OpenShift runs the component.
func (c Component) OpenShiftNamespace() string { return "openshift-" + string(c) }

// Component says which part of the control plane a pod is, if any. Static pods are named after it and their node.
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

// ControlPlane is what the control plane's components say of themselves.
type ControlPlane struct {
	Processes []Process `json:"processes,omitempty"`
}

// Process is one component's own metrics. Counts are their growth over Window; gauges are from its end.
type Process struct {
	Component Component `json:"component"`
	// Pod is absent where the process has none, or cannot be matched to one.
	Pod    Key     `json:"pod,omitzero"`
	Window Seconds `json:"windowSeconds"`
	// CPUSeconds leaves out ScrapeSeconds, which is what reading the metrics cost.
	CPUSeconds    *float64 `json:"cpuSeconds,omitempty"`
	ScrapeSeconds *float64 `json:"scrapeSeconds,omitempty"`
	Leader        *bool    `json:"leader,omitempty"`
	Goroutines    *float64 `json:"goroutines,omitempty"`
	Threads       *float64 `json:"threads,omitempty"`
	OpenFiles     *float64 `json:"openFiles,omitempty"`
	MaxFiles      *float64 `json:"maxFiles,omitempty"`
	// RateLimiterUse is gone since Kubernetes 1.26. RateLimitedSeconds is the wait in the API client's limiter.
	RateLimiterUse     *float64 `json:"rateLimiterUse,omitempty"`
	RateLimitedSeconds *float64 `json:"rateLimitedSeconds,omitempty"`

	Calls []APICall `json:"calls,omitempty"`
	Flows []Flow    `json:"flows,omitempty"`
	// Dumps is how often the requests in flight were listed, to find Clients.
	Dumps   int      `json:"dumps,omitempty"`
	Clients []Client `json:"clients,omitempty"`
	Queues  []Queue  `json:"queues,omitempty"`
	Zones   []Zone   `json:"zones,omitempty"`
}

// APICall is the requests of one verb on one resource.
type APICall struct {
	Verb     string  `json:"verb"`
	Resource string  `json:"resource"`
	Requests float64 `json:"requests"`
	Errors   float64 `json:"errors,omitempty"`
	Bytes    float64 `json:"bytes,omitempty"`
	Seconds  float64 `json:"seconds,omitempty"`
}

// Flow is the requests of one flow schema.
type Flow struct {
	Name     string  `json:"name"`
	Requests float64 `json:"requests"`
	Rejected float64 `json:"rejected,omitempty"`
	Seconds  float64 `json:"seconds,omitempty"`
}

// Client is a user that had a request in flight in Hits of the dumps.
type Client struct {
	User string `json:"user"`
	Hits int    `json:"hits"`
	// Call is its commonest, like "LIST pods".
	Call string `json:"call,omitempty"`
}

// Queue is one controller's work queue.
type Queue struct {
	Name              string  `json:"name"`
	DepthBefore       float64 `json:"depthBefore,omitempty"`
	Depth             float64 `json:"depth,omitempty"`
	Adds              float64 `json:"adds,omitempty"`
	Retries           float64 `json:"retries,omitempty"`
	Done              float64 `json:"done,omitempty"`
	WorkSeconds       float64 `json:"workSeconds,omitempty"`
	Taken             float64 `json:"taken,omitempty"`
	WaitSeconds       float64 `json:"waitSeconds,omitempty"`
	UnfinishedSeconds float64 `json:"unfinishedSeconds,omitempty"`
	LongestSeconds    float64 `json:"longestSeconds,omitempty"`
}

// Zone is the node controller's account of one zone. Evictions are since the process started.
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
