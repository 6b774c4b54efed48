package snapshot

// Listed is a kind of object that a source can list.
type Listed string

// These are the lists of pods, of pod metrics and of HPAs.
const (
	ListedPods       Listed = "pods"
	ListedPodMetrics Listed = "podMetrics"
	ListedHPAs       Listed = "hpas"
)

// ListedWorkloads returns the list of the workloads of one kind, such as Deployment.
func ListedWorkloads(kind string) Listed { return Listed("workloads/" + kind) }

// List records that the snapshot has every object of one kind within a scope. Namespace, Selector and Node each narrow
// the scope, unless they are empty.
type List struct {
	Of        Listed `json:"of"`
	Namespace string `json:"namespace,omitempty"`
	Selector  string `json:"selector,omitempty"`
	Node      string `json:"node,omitempty"`
	// Assumed is true for a list from a file, where nothing proves that the list is complete.
	Assumed bool `json:"assumed,omitempty"`
}

// Covering returns a complete list whose scope includes the whole scope of want, or nil.
func (s *Snapshot) Covering(want List) *List {
	within := func(scope, wanted string) bool { return scope == "" || scope == wanted }
	for i, have := range s.Complete {
		if have.Of == want.Of && within(have.Namespace, want.Namespace) &&
			within(have.Selector, want.Selector) && within(have.Node, want.Node) {
			return &s.Complete[i]
		}
	}
	return nil
}

// Topic names the part of the answer that is missing because of a gap.
type Topic string

// These are the most common topics. The others are declared next to the types that they concern.
const (
	TopicUsage      Topic = "usage"
	TopicThrottling Topic = "throttling"
	TopicNodeSize   Topic = "nodeSize"
	TopicNodeUsage  Topic = "nodeUsage"
	TopicHPAs       Topic = "hpas"
	TopicWorkloads  Topic = "workloads"
	// TopicHPAInput covers everything other than usage that is needed to replay an HPA's decision.
	TopicHPAInput Topic = "hpaInput"
)

// Gap is something that could not be read.
type Gap struct {
	Topic Topic `json:"topic"`
	// Nodes, if set, limits the gap to the pods on these nodes.
	Nodes []string `json:"nodes,omitempty"`
	// What names the missing fact, Why gives the cause, and Next says what the user can do about it.
	What string `json:"what"`
	Why  string `json:"why"`
	Next string `json:"next,omitempty"`
	// Outage is true if the service is down for all clients, including the cluster's own controllers.
	Outage bool `json:"outage,omitempty"`
}

// SameAs reports whether two gaps say the same, whichever nodes they are about.
func (g Gap) SameAs(other Gap) bool {
	return g.Topic == other.Topic && g.What == other.What && g.Why == other.Why
}

// GapAbout returns the first gap on a topic, or nil.
func (s *Snapshot) GapAbout(topic Topic) *Gap {
	for i := range s.Gaps {
		if s.Gaps[i].Topic == topic {
			return &s.Gaps[i]
		}
	}
	return nil
}
