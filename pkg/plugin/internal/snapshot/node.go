package snapshot

import "time"

// Node is a machine's size and use.
type Node struct {
	Name        string `json:"name"`
	Labels      Labels `json:"labels,omitempty"`
	Capacity    *int64 `json:"capacityMillicores,omitempty"`
	Allocatable *int64 `json:"allocatableMillicores,omitempty"`
	// Usage is that of the whole machine, oldest first.
	Usage []NodeSample `json:"usage,omitempty"`
}

// NodeSample is a machine's mean use over the window that ends at Time.
type NodeSample struct {
	Time      time.Time `json:"time,omitzero"`
	Window    Seconds   `json:"windowSeconds,omitempty"`
	Nanocores int64     `json:"nanocores"`
}

// Latest returns the newest usage sample, or nil. The node may be nil.
func (n *Node) Latest() *NodeSample {
	if n == nil || len(n.Usage) == 0 {
		return nil
	}
	return &n.Usage[len(n.Usage)-1]
}
