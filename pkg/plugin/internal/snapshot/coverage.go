package snapshot

// Listed is a kind of object that a source can list.
type Listed string

// The lists whose completeness changes an answer.
const (
	ListedPods       Listed = "pods"
	ListedPodMetrics Listed = "podMetrics"
)

// List says that the snapshot has every object of a kind within a scope. An empty field does not narrow it.
type List struct {
	Of        Listed `json:"of"`
	Namespace string `json:"namespace,omitempty"`
	Selector  string `json:"selector,omitempty"`
	Node      string `json:"node,omitempty"`
	// Assumed marks a list from a file, where nothing proves that it is whole.
	Assumed bool `json:"assumed,omitempty"`
}

// Covering returns a complete list that includes all of want, or nil.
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

// Topic is the part of an answer that a gap takes away.
type Topic string

// The topics of gaps.
const (
	TopicUsage      Topic = "usage"
	TopicThrottling Topic = "throttling"
	TopicNodeSize   Topic = "nodeSize"
	TopicNodeUsage  Topic = "nodeUsage"
	TopicHPAs       Topic = "hpas"
	// TopicHPAInput is something that the replay reads, apart from usage.
	TopicHPAInput Topic = "hpaInput"
)

// Gap is something that could not be read.
type Gap struct {
	Topic Topic `json:"topic"`
	// Nodes limits the gap to pods on these nodes.
	Nodes []string `json:"nodes,omitempty"`
	What  string   `json:"what"`
	Why   string   `json:"why"`
	Next  string   `json:"next,omitempty"`
	// Outage says that the service is down for everyone, the cluster's controllers included.
	Outage bool `json:"outage,omitempty"`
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
