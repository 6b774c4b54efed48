package measure

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// minQuotaMicros is the smallest CFS quota that the kernel accepts, whatever the period.
const minQuotaMicros = 1000

// LimitRaisedToMinQuota reports whether the limit in force is above the limit in the spec only because the quota was
// raised to the kernel's minimum. That happens with a small limit and a short CFS period.
func (p *Pod) LimitRaisedToMinQuota(c *snapshot.Container) bool {
	raised := c.Limit != nil && ptr.Deref(cpu.InForce(c).Limit, 0) > *c.Limit
	atMinimum := c.Cgroup != nil && ptr.Deref(c.Cgroup.QuotaMicros, 0) == minQuotaMicros
	return raised && p.Resize == nil && (atMinimum || p.Generation == 1)
}

// countsAnOlderLimit reports whether a container's counters began before its limit was resized in place. The cgroup
// survives a resize, so such counters say nothing about the present limit. A nil container stands for the whole pod.
func (p *Pod) countsAnOlderLimit(c *snapshot.Container, events []snapshot.Event) bool {
	name, cgroup, started := "", p.Cgroup, p.StartedAt
	wanted, inForce := ptr.Deref(p.PodLevel, snapshot.PodLevel{}).Limit, cpu.PodLevelInForce(&p.PodSpec).Limit
	if c != nil {
		name, cgroup, started = c.Name, c.Cgroup, c.StartedAt
		wanted, inForce = c.Limit, cpu.InForce(c).Limit
	}
	neverResized := p.Generation <= 1 && p.Resized == nil && len(events) == 0
	if neverResized || !ptr.Equal(wanted, inForce) {
		return false
	}
	delta := cpu.Increase(cgroup)
	if delta.ThrottledPercent() == nil {
		return false
	}
	if !delta.SinceStart {
		started = delta.Time.Add(-delta.Window)
	}
	at := p.resizedAt(name, wanted, events)
	if !at.IsZero() || p.Resized != nil {
		return started.Before(at)
	}
	return delta.SinceStart && p.Generation > 1 && (c == nil || !c.ResizeRestarts) && p.aboveTemplate(name, inForce)
}

// resizedAt returns when the container's limit was last resized, or the zero time if neither the pod nor an event
// records that.
func (p *Pod) resizedAt(container string, limit *int64, events []snapshot.Event) (at time.Time) {
	switch {
	case p.Resized != nil && (slices.Contains(p.Resized.Limits, container) ||
		limit == nil && slices.Contains(p.Resized.Limits, "")):
		return p.Resized.At
	case p.Resized != nil:
		return at
	}
	for _, e := range events {
		if e.Reason == snapshot.ResizeCompleted && e.Last.After(at) {
			at = e.Last
		}
	}
	return at
}

// aboveTemplate reports whether a limit is higher than the container's limit in the workload's template.
func (p *Pod) aboveTemplate(container string, limit *int64) bool {
	if p.Template == nil || limit == nil {
		return false
	}
	written := ptr.Deref(p.Template.PodLevel, snapshot.PodLevel{}).Limit
	if c := p.Template.Container(container); c != nil {
		written = c.Limit
	}
	return written != nil && *written < *limit
}
