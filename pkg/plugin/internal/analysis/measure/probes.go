package measure

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// probeEvents returns the recent events about the pod's probes. It leaves out the events of an earlier pod with the
// same name.
func (c *Cluster) probeEvents(pod *snapshot.Pod) []snapshot.Event {
	return slicex.Filter(c.Facts.EventsOf(pod.ID()), func(e snapshot.Event) bool {
		return e.Probe != nil && c.isRecent(e.Last) && !e.Last.Before(pod.StartedAt)
	})
}

// ProbeKill describes a liveness or startup probe whose failures make the kubelet restart a container.
type ProbeKill struct {
	Probe    string
	Restarts int32
	// Slow is true if the probe times out or finds nothing listening, as it would for a program that is short of CPU.
	// It is false if the probe gets a wrong answer.
	Slow bool
}

// killedWithin is the longest time between a probe's last failure and the exit that the failure caused. It allows for
// the termination grace period.
const killedWithin = 2 * time.Minute

// ProbeKill returns the probe that recently got the named container restarted, or nil. The kubelet drops events when
// there are many, so a probe failure just before an exit counts even without a Killing event.
func (p *Pod) ProbeKill(name string) (kill *ProbeKill) {
	container := p.Container(name)
	if container == nil || container.Restarts == 0 ||
		ptr.Deref(container.LastExit, snapshot.Exit{}).Reason == "OOMKilled" {
		return nil
	}
	ended := container.RestartedAt()
	slow := false
	for _, e := range p.Events {
		otherContainer := e.Container != name && (e.Container != "" || len(p.LongRunning()) > 1)
		if e.Probe.Kind == "readiness" || otherContainer {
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
