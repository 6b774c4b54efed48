package snapshot

import "time"

// Traits are the parts of a pod's spec, apart from its amounts, that decide which rules apply to it.
type Traits struct {
	RuntimeClass string `json:"runtimeClass,omitempty"`
	// Windows is set where the spec says so. It need not.
	Windows bool `json:"windows,omitempty"`
	// Autopilot says that GKE Autopilot has admitted it.
	Autopilot bool `json:"autopilot,omitempty"`
	// These pick its quotas.
	EmptyPodLevel  bool   `json:"emptyPodLevel,omitempty"`
	PriorityClass  string `json:"priorityClass,omitempty"`
	HasDeadline    bool   `json:"hasDeadline,omitempty"`
	CrossNamespace bool   `json:"crossNamespaceAffinity,omitempty"`
}

// Adjustment is the record that something else set a container's CPU.
type Adjustment struct {
	// VPA names the one that did. Without a name it was Autopilot.
	VPA      string `json:"vpa,omitempty"`
	SetLimit bool   `json:"setLimit,omitempty"`
	// Was is what Autopilot was asked for, or what a VPA's boost will go back to.
	Was *Resources `json:"was,omitempty"`
}

// Resized is the last use of a pod's resize subresource.
type Resized struct {
	At time.Time `json:"at,omitzero"`
	// Limits names the containers whose CPU limit was set that way. An empty name is the pod's own.
	Limits []string `json:"limits,omitempty"`
}

// Guaranteed is the QoS class of a pod whose requests equal its limits, for memory too.
const Guaranteed = "Guaranteed"

// Sandboxed reports whether the pod runs as one process or virtual machine, as under gVisor and Kata: its own cgroup
// is charged, and none of its containers' is. The name of a runtime class proves nothing.
func (p *Pod) Sandboxed() bool {
	return p.RuntimeClass != "" && p.Cgroup.charged() && !p.containersCharged()
}

func (p *Pod) containersCharged() bool {
	for i := range p.Containers {
		if p.Containers[i].Cgroup.charged() {
			return true
		}
	}
	return false
}

func (g *Cgroup) charged() bool {
	if g == nil || len(g.Counters) == 0 {
		return false
	}
	last := g.Counters[len(g.Counters)-1]
	return last.UsageSeconds != nil && *last.UsageSeconds > 0 || last.Periods != nil && *last.Periods > 0
}

// ValidSample is Latest, unless that cannot be true, or is the zero that a sandbox's empty cgroups give.
func (p *Pod) ValidSample() *Sample {
	sample := p.Latest()
	if p.HasInvalidSample() {
		return nil
	}
	if sample == nil || p.RuntimeClass == "" || p.containersCharged() {
		return sample
	}
	for _, c := range sample.Containers {
		if c.Nanocores == nil || *c.Nanocores > 0 {
			return sample
		}
	}
	return nil
}

// HasInvalidSample reports whether its latest sample cannot be true.
func (p *Pod) HasInvalidSample() bool { return p.Latest() != nil && p.Latest().Impossible }

// VPA names the one that has left its note on the pod, if any.
func (p *Pod) VPA() string {
	for i := range p.Containers {
		if adjusted := p.Containers[i].Adjusted; adjusted != nil && adjusted.VPA != "" {
			return adjusted.VPA
		}
	}
	return ""
}
