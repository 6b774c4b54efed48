package measure

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// probeEvents leaves out old ones, and those of an earlier pod of the same name.
func (c *Cluster) probeEvents(pod *snapshot.Pod) []snapshot.Event {
	return slicex.Filter(c.Facts.EventsOf(pod.ID()), func(e snapshot.Event) bool {
		return e.Probe != nil && c.isRecent(e.Last) && !e.Last.Before(pod.StartedAt)
	})
}

// ProbeKill is a probe that gets its container restarted.
type ProbeKill struct {
	Probe    string
	Restarts int32
	// Slow says that it fails as it would for a program that is short of CPU, and not with a wrong answer.
	Slow bool
}

// killedWithin allows for the grace period between a probe's last failure and the container's end.
const killedWithin = 2 * time.Minute

// ProbeKill is nil unless a probe has just had the container restarted. The kubelet drops events when there are
// many, so failures just before an exit stand in for the one that says so.
func (p *Pod) ProbeKill(name string) (kill *ProbeKill) {
	container := p.Container(name)
	if container == nil || container.Restarts == 0 ||
		ptr.Deref(container.LastExit, snapshot.Exit{}).Reason == "OOMKilled" {
		return nil
	}
	ended, slow := container.RestartedAt(), false
	for _, e := range p.Events {
		if e.Probe.Kind == "readiness" || e.Container != name && (e.Container != "" || len(p.LongRunning()) > 1) {
			continue
		}
		slow = slow || e.Probe.Fault != ""
		ledToExit := p.Now.Sub(ended) < snapshot.RecentPast && ended.Sub(e.Last).Abs() < killedWithin
		if e.Reason == snapshot.Killing || kill == nil && ledToExit {
			kill = &ProbeKill{Probe: e.Probe.Kind, Restarts: container.Restarts}
		}
	}
	if kill != nil {
		kill.Slow = slow
	}
	return kill
}
