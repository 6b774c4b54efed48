package measure

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// stuckAfter is how long a new pod may be unready before its rollout counts as stuck. It is the default progress
	// deadline of a Deployment. Other kinds of workload have no such deadline.
	stuckAfter = 10 * time.Minute
	// readyWithin is how long a new pod may be unready before that is reported.
	readyWithin = 2 * time.Minute
)

// Recent holds what has happened to a workload within the last hour, and what is wrong with its pods now.
type Recent struct {
	Rollout snapshot.Rollout
	// Stuck is true if the rollout has missed its progress deadline, or if its new pods do not become Ready.
	Stuck   bool
	Waiting []Waiting
	// Unready counts the running pods that are not Ready, apart from new pods and pods with a waiting container.
	Unready  int
	Restarts []Restarts
	Probes   []ProbeFailures
	Scalings []Scaling
	// RolledOut is when the last rollout began, and Revision is that rollout's number, or zero if unknown.
	RolledOut time.Time
	Revision  int
}

// Waiting describes a container that cannot start, with the reason and the number of pods affected.
type Waiting struct {
	Container, Reason string
	Pods              int
}

// Restarts sums up the restarts of one container, over the pods in which it restarted recently.
type Restarts struct {
	Container string
	Pods      int
	// Total counts the restarts over the whole life of those pods.
	Total int64
	// At, Exit and Kill describe the last restart.
	At   time.Time
	Exit *snapshot.Exit
	Kill *ProbeKill
	// UncheckedLimit is the container's limit, if it has one and no counters show whether the limit throttles the
	// container.
	UncheckedLimit *int64
}

// ProbeFailures sums up the failures of one probe of one container. The embedded ProbeFailure is the last failure.
type ProbeFailures struct {
	snapshot.ProbeFailure
	Container string
	Pods      int
	Total     int64
	At        time.Time
}

// Scaling is a change of the replica count.
type Scaling struct {
	At    time.Time
	ByHPA bool
	// To is the new replica count. It is nil if only the time is known.
	To *int32
	// Why is the reason in the HPA controller's words. It is empty if no reason is known.
	Why   string
	Times int32
}

func (c *Cluster) isRecent(t time.Time) bool {
	return !t.IsZero() && c.Facts.CapturedAt.Sub(t) < snapshot.RecentPast
}

func (c *Cluster) recent(w *Workload) (r Recent) {
	owner := w.Owner().Ref
	if facts := c.Facts.Workload(owner.In(w.Namespace)); facts != nil {
		r.Rollout = facts.Rollout
		message := c.Facts.FailureToCreate(facts)
		if message != "" && w.AdmissionFailure == nil {
			r.Rollout.Refused = &snapshot.Condition{Message: message}
		} else {
			r.Rollout.Refused = nil // A finding already reports any admission failure, with figures.
		}
	}
	r.Stuck = r.Rollout.Overdue != nil
	for _, p := range w.Serving {
		r.addState(p)
		r.addRestarts(c, p)
	}
	r.addProbes(w.Serving)
	steps := scalingsIn(c.Facts.EventsOf(owner.In(w.Namespace)))
	steps = slicex.Filter(steps, func(step replicaSetScaling) bool { return c.isRecent(step.at) })
	r.addRollout(c, w, steps)
	if w.HPA != nil {
		r.addRescales(c, w.HPA)
	} else if r.RolledOut.IsZero() {
		for _, step := range steps {
			r.Scalings = append(r.Scalings, Scaling{At: step.at, To: step.to, Times: 1})
		}
	}
	return r
}

// RunsOrStarts reports whether a container is not waiting, or waits only as every container briefly does as it starts.
func RunsOrStarts(c snapshot.Container) bool {
	return c.Waiting == "" || c.Waiting == "ContainerCreating" || c.Waiting == "PodInitializing"
}

// addState records the pod's waiting containers, whether the pod is unready, and whether that makes a rollout stuck.
func (r *Recent) addState(p *Pod) {
	waits := false
	for _, c := range p.Containers {
		if RunsOrStarts(c) || !p.InFocus(c.Name) {
			continue
		}
		waits = true
		i := slices.IndexFunc(r.Waiting, func(w Waiting) bool { return w.Container == c.Name && w.Reason == c.Waiting })
		if i < 0 {
			i = len(r.Waiting)
			r.Waiting = append(r.Waiting, Waiting{Container: c.Name, Reason: c.Waiting})
		}
		r.Waiting[i].Pods++
	}
	if !p.Ready.IsFalse() || p.StartedAt.IsZero() {
		return
	}
	age := p.Now.Sub(p.StartedAt)
	if !waits && p.Phase == snapshot.Running && age > readyWithin {
		r.Unready++
	}
	unreadyFor := min(age, p.Now.Sub(p.Ready.Changed))
	if p.View.Age == report.NewRevision && unreadyFor > stuckAfter {
		r.Stuck = true
	}
}

func (r *Recent) addRestarts(c *Cluster, p *Pod) {
	for i := range p.Containers {
		k := &p.Containers[i]
		at := k.RestartedAt()
		if k.Restarts == 0 || !c.isRecent(at) || !p.InFocus(k.Name) {
			continue
		}
		j := slices.IndexFunc(r.Restarts, func(known Restarts) bool { return known.Container == k.Name })
		if j < 0 {
			j = len(r.Restarts)
			r.Restarts = append(r.Restarts, Restarts{Container: k.Name})
		}
		all := &r.Restarts[j]
		all.Pods++
		all.Total += int64(k.Restarts)
		if at.After(all.At) {
			all.At, all.Exit, all.Kill = at, k.LastExit, p.ProbeKill(k.Name)
			all.UncheckedLimit = nil
			if view := p.ContainerView(k.Name); !isPresent(view.Throttling) && !view.Unenforced {
				all.UncheckedLimit = view.Limit
			}
		}
	}
}

func (r *Recent) addProbes(pods []*Pod) {
	var events []snapshot.Event
	for _, p := range pods {
		failed := func(e snapshot.Event) bool { return e.Reason == snapshot.ProbeFailed && p.InFocus(e.Container) }
		events = append(events, slicex.Filter(p.Events, failed)...)
	}
	probe := func(e snapshot.Event) [2]string { return [2]string{e.Container, e.Probe.Kind} }
	for _, group := range groupBy(events, probe) {
		last := slices.MaxFunc(group, func(x, y snapshot.Event) int { return x.Last.Compare(y.Last) })
		failures := ProbeFailures{ProbeFailure: *last.Probe, Container: last.Container, At: last.Last}
		failures.Pods = len(groupBy(group, func(e snapshot.Event) string { return e.Object.Name }))
		for _, e := range group {
			failures.Total += int64(max(e.Count, 1))
		}
		r.Probes = append(r.Probes, failures)
	}
}

// addRollout records when the last recent rollout began. It uses the creation time of the pods' newest ReplicaSet, or
// else the Deployment's scaling events.
func (r *Recent) addRollout(c *Cluster, w *Workload, steps []replicaSetScaling) {
	for _, revision := range c.Facts.Revisions {
		owns := func(p *Pod) bool { return p.Owner != nil && p.Owner.Name == revision.Name }
		isLatest := revision.Namespace == w.Namespace && revision.CreatedAt.After(r.RolledOut)
		if isLatest && c.isRecent(revision.CreatedAt) && slices.ContainsFunc(w.Serving, owns) {
			r.RolledOut, r.Revision = revision.CreatedAt, revision.Number
		}
	}
	if r.RolledOut.IsZero() && replacesPods(steps) {
		r.RolledOut = slices.MinFunc(steps, func(x, y replicaSetScaling) int { return x.at.Compare(y.at) }).at
	}
}

// addRescales records the HPA's recent changes of the replica count. Without events it uses the status's lastScaleTime.
func (r *Recent) addRescales(c *Cluster, h *HPA) {
	for _, resize := range autoscale.RescaleEvents(h.Events) {
		if c.isRecent(resize.Last) && !resize.Last.Before(h.CreatedAt) {
			r.Scalings = append(r.Scalings, Scaling{resize.Last, true, &resize.Size, resize.Reason, resize.Count})
		}
	}
	last := h.Reported().LastScaled
	if len(r.Scalings) == 0 && c.isRecent(last) {
		r.Scalings = []Scaling{{At: last, ByHPA: true, Times: 1}}
	}
}
