package measure

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// smallestQuotaMicros is the kernel's floor, whatever the period.
const smallestQuotaMicros = 1000

// Floored reports whether the limit in force is above the spec's only because a short period gives too small a quota.
func (p *Pod) Floored(c *snapshot.Container) bool {
	raised := c.Limit != nil && ptr.Deref(cpu.InForce(c).Limit, 0) > *c.Limit
	atFloor := c.Cgroup != nil && ptr.Deref(c.Cgroup.QuotaMicros, 0) == smallestQuotaMicros
	return raised && p.Resize == nil && (atFloor || p.Generation == 1)
}

// countsAnOlderLimit reports whether a container's counters, or with nil the pod's, began before its limit was resized.
// The cgroup survives a resize, so they say nothing of the present limit.
func (p *Pod) countsAnOlderLimit(c *snapshot.Container, events []snapshot.Event) bool {
	name, cgroup, started := "", p.Cgroup, p.StartedAt
	wanted, inForce := ptr.Deref(p.PodLevel, snapshot.PodLevel{}).Limit, cpu.PodLevelInForce(&p.PodSpec).Limit
	if c != nil {
		name, cgroup, started, wanted, inForce = c.Name, c.Cgroup, c.StartedAt, c.Limit, cpu.InForce(c).Limit
	}
	if p.Generation <= 1 && p.Resized == nil && len(events) == 0 || !ptr.Equal(wanted, inForce) {
		return false
	}
	span := cpu.Increase(cgroup)
	if span.ThrottledPercent() == nil {
		return false
	}
	if !span.SinceStart {
		started = span.Time.Add(-span.Window)
	}
	if at := p.resizedAt(name, wanted, events); !at.IsZero() || p.Resized != nil {
		return started.Before(at)
	}
	return span.SinceStart && p.Generation > 1 && (c == nil || !c.ResizeRestarts) && p.aboveTemplate(name, inForce)
}

// resizedAt is zero if no record says when.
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
