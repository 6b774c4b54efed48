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
	// stuckAfter is a Deployment's default deadline for progress, which other kinds lack.
	stuckAfter = 10 * time.Minute
	// readyWithin is how long a new pod may be unready before that is worth a word.
	readyWithin = 2 * time.Minute
)

// Recent is what has happened to a workload within the last hour, and what is amiss now.
type Recent struct {
	Rollout snapshot.Rollout
	// Stuck is true of a rollout that is overdue, or whose new pods do not become Ready.
	Stuck   bool
	Waiting []Waiting
	// Unready counts the running pods that are not Ready, apart from new ones and those that are Waiting.
	Unready  int
	Restarts []Restarts
	Probes   []ProbeFailures
	Scalings []Scaling
	// RolledOut is when the last rollout began, and Revision its number if that is known.
	RolledOut time.Time
	Revision  int
}

// Waiting is a container that cannot start.
type Waiting struct {
	Container, Reason string
	Pods              int
}

// Restarts are those of one container, in the pods in which it has just restarted.
type Restarts struct {
	Container string
	Pods      int
	// Total is over those pods' whole lives. The rest is of the last restart.
	Total int64
	At    time.Time
	Exit  *snapshot.Exit
	Kill  *ProbeKill
	// Unread is the container's limit, if it has one and no counters show whether it is throttled.
	Unread *int64
}

// ProbeFailures are those of one probe of one container. The fault is the last one's.
type ProbeFailures struct {
	snapshot.ProbeFailure
	Container string
	Pods      int
	Total     int64
	At        time.Time
}

// Scaling is a change of the count.
type Scaling struct {
	At    time.Time
	ByHPA bool
	// To is nil, and Why empty, where only the time is known.
	To *int32
	// Why is in the controller's words.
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
		if message := c.Facts.FailureToCreate(facts); message != "" && w.AdmissionFailure == nil {
			r.Rollout.Refused = &snapshot.Condition{Message: message}
		} else {
			r.Rollout.Refused = nil // a finding tells it, with figures
		}
	}
	r.Stuck = r.Rollout.Overdue != nil
	for _, p := range w.Serving {
		r.addState(p)
		r.addRestarts(c, p)
	}
	r.addProbes(w.Serving)
	steps := scalingsIn(c.Facts.EventsOf(owner.In(w.Namespace)))
	steps = slicex.Filter(steps, func(step scaling) bool { return c.isRecent(step.at) })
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

// starting are the reasons to wait that every container has for a moment.
var starting = []string{"", "ContainerCreating", "PodInitializing"}

func (r *Recent) addState(p *Pod) {
	waits := false
	for _, c := range p.Containers {
		if slices.Contains(starting, c.Waiting) || !p.InFocus(c.Name) {
			continue
		}
		waits = true
		i := slices.IndexFunc(r.Waiting, func(w Waiting) bool { return w.Container == c.Name && w.Reason == c.Waiting })
		if i < 0 {
			i, r.Waiting = len(r.Waiting), append(r.Waiting, Waiting{Container: c.Name, Reason: c.Waiting})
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
	r.Stuck = r.Stuck || p.View.Age == report.NewRevision && min(age, p.Now.Sub(p.Ready.Changed)) > stuckAfter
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
			j, r.Restarts = len(r.Restarts), append(r.Restarts, Restarts{Container: k.Name})
		}
		all := &r.Restarts[j]
		all.Pods, all.Total = all.Pods+1, all.Total+int64(k.Restarts)
		if at.After(all.At) {
			all.At, all.Exit, all.Kill, all.Unread = at, k.LastExit, p.ProbeKill(k.Name), nil
			if view := p.containerView(k.Name); !isPresent(view.Throttling) && !view.Unenforced {
				all.Unread = view.Limit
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
	for _, alike := range groupBy(events, probe) {
		last := slices.MaxFunc(alike, func(x, y snapshot.Event) int { return x.Last.Compare(y.Last) })
		failures := ProbeFailures{ProbeFailure: *last.Probe, Container: last.Container, At: last.Last}
		failures.Pods = len(groupBy(alike, func(e snapshot.Event) string { return e.Object.Name }))
		for _, e := range alike {
			failures.Total += int64(max(e.Count, 1))
		}
		r.Probes = append(r.Probes, failures)
	}
}

func (r *Recent) addRollout(c *Cluster, w *Workload, steps []scaling) {
	for _, revision := range c.Facts.Revisions {
		owns := func(p *Pod) bool { return p.Owner != nil && p.Owner.Name == revision.Name }
		isLatest := revision.Namespace == w.Namespace && revision.CreatedAt.After(r.RolledOut)
		if isLatest && c.isRecent(revision.CreatedAt) && slices.ContainsFunc(w.Serving, owns) {
			r.RolledOut, r.Revision = revision.CreatedAt, revision.Number
		}
	}
	if r.RolledOut.IsZero() && replacesPods(steps) {
		r.RolledOut = slices.MinFunc(steps, func(x, y scaling) int { return x.at.Compare(y.at) }).at
	}
}

func (r *Recent) addRescales(c *Cluster, h *HPA) {
	for _, resize := range autoscale.Resizes(h.Events) {
		if c.isRecent(resize.Last) && !resize.Last.Before(h.CreatedAt) {
			r.Scalings = append(r.Scalings, Scaling{resize.Last, true, &resize.Size, resize.Reason, resize.Count})
		}
	}
	if last := h.Reported().LastScaled; len(r.Scalings) == 0 && c.isRecent(last) {
		r.Scalings = []Scaling{{At: last, ByHPA: true, Times: 1}}
	}
}
