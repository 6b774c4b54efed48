package backtest

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Advice takes a day of history, less the few readings that any store lacks. Under an hour, even a search says nothing.
const enoughToAct, enoughToSearch = 23 * time.Hour, 55 * time.Minute

// Tuning is the outcome of a search for better settings.
type Tuning struct {
	*Backtest
	Verdict report.Verdict
	// Candidates are best first.
	Candidates []Candidate
	// Container is the one whose request is tuned, unless that is Held.
	Container string
	Held      Hold
	// Refusal, unless nil, refused settings that were better than those offered.
	Refusal *admission.Refusal
	// Searched is false if the history is too short for that. Tried counts the backtests.
	Searched bool
	Tried    int
	// Short says that today's settings leave the pods short of CPU or of headroom.
	Short bool
}

// Candidate is settings that are better at one thing.
type Candidate struct {
	*Rerun
	Goal report.Goal
	// Short says that the pods are still short with these settings.
	Short bool
	// Steps are in a safe order.
	Steps []advise.Advice

	score float64
}

// Hold is why a request is left as it is.
type Hold int

// The holds.
const (
	NotHeld Hold = iota
	UnknownSpec
	SetByVPA
	SetForThePod
	SetByPlatform
	KeepsClass
)

// tune searches the backtest. container may be empty, and progress is told how many settings have been tried.
func tune(a *advise.Advisor, b *Backtest, container string, progress func(tried int)) *Tuning {
	t := &Tuning{Backtest: b, Verdict: report.Untunable}
	if !b.Trusted() {
		return t
	}
	t.Container = cmp.Or(b.Past.Container, container, b.Past.Timeline.Busiest())
	t.Held = holdOn(a, b.Workload, t.Container)
	if b.Workload.HPA == nil && t.Held != NotHeld {
		return t
	}
	t.Searched = b.Past.Load.KnownSeconds >= enoughToSearch.Seconds()
	switch {
	case !t.Searched:
	case b.Workload.HPA != nil:
		t.search(progress)
	default:
		t.size()
	}
	switch {
	case b.Past.Load.KnownSeconds < enoughToAct.Seconds():
		t.Verdict = report.TooLittle
	case len(t.Candidates) == 0:
		t.Verdict = report.Keep
	default:
		t.Verdict = report.Change
		for i := range t.Candidates {
			t.Candidates[i].Steps = stepsTo(a, t.Candidates[i].Rerun, t)
		}
	}
	return t
}

func (t *Tuning) todaysRisks() risks { return risks{&t.Today().Figures} }

// Unmended reports whether today's settings are short, and no candidate is meant to help with that.
func (t *Tuning) Unmended() bool {
	helps := func(c Candidate) bool { return c.Goal == report.Safer || c.Goal == report.Sized }
	return t.Short && !slices.ContainsFunc(t.Candidates, helps)
}

// Throttled reports whether a limit may have hidden demand for more than a moment.
func (t *Tuning) Throttled() bool {
	return t.Past.Load.CappedSeconds >= troubling*t.Past.Load.KnownSeconds
}

// holdOn lets a workload with no HPA leave the Guaranteed class, as its advice then says, since nothing else is tuned.
func holdOn(a *advise.Advisor, scene whatif.Workload, container string) Hold {
	next, model := scene.Next(setting.Change{}), scene.Policy.Model
	c := next.Container(container)
	switch {
	case c == nil:
		return UnknownSpec
	case next.PodLevel != nil:
		return SetForThePod
	case scene.Policy.VPAOf(c) != nil && scene.Policy.VPAOf(c).SetsRequest:
		return SetByVPA
	case model == nil:
		return NotHeld
	}
	switch pod := a.Cluster.Pods([]*snapshot.Pod{model}, "", nil)[0]; {
	case pod.Provisioned != nil, pod.OnAutopilot():
		return SetByPlatform
	case !ptr.Equal(c.Request, c.Limit) || c.Request == nil:
		return NotHeld
	case advise.OwnerWantsEqual(scene), pod.MayHaveExclusiveCPUs(c), pod.QOS == snapshot.Guaranteed && scene.HPA != nil:
		return KeepsClass
	}
	return NotHeld
}

// refusal judges settings at the most pods that they had. If today's maximum is within reach, so must theirs be.
func (t *Tuning) refusal(r *Rerun) *admission.Refusal {
	change, today := r.Change, t.Today()
	replicas := max(r.MostWanted, t.Workload.Replicas())
	grows := r.Max > today.Max || r.Max > 0 && r.Request > today.Request
	if grows && t.Workload.Refusal(setting.Change{Replicas: &today.Max}) == nil {
		replicas = r.Max
	}
	change.Replicas = &replicas
	return t.Workload.Refusal(change)
}

// stepsTo puts what adds pods before the request, and what takes them away after it. So at no step are there fewer
// pods, or less CPU, than both before and after.
func stepsTo(a *advise.Advisor, r *Rerun, t *Tuning) (steps []advise.Advice) {
	var first, firstTarget, lastTarget, last setting.Change
	c, was := r.Change, t.Today()
	early := func(addsPods bool) *setting.Change {
		if addsPods || !c.EditsPods() {
			return &first
		}
		return &last
	}
	first.Max = c.Max
	early(r.Min > was.Min).Min = c.Min
	early(r.Up < was.Up).UpWindow = c.UpWindow
	early(r.Down > was.Down).DownWindow = c.DownWindow
	if firstTarget.Container, lastTarget.Container = c.Container, c.Container; r.Target < was.Target {
		firstTarget.Target = c.Target
	} else {
		lastTarget.Target = c.Target
	}
	trial, _ := whatif.Simulate(a.Cluster, t.Workload, c) // its backtest has shown that the change makes sense
	for _, change := range []setting.Change{first, firstTarget, {Resources: c.Resources}, lastTarget, last} {
		if change.EditsHPA() || change.EditsPods() {
			step := advise.Advice{Fix: advise.Fix{Kind: tunedFix{}, Change: change}, Simulation: trial}
			a.Locate(&step, t.Workload)
			steps = append(steps, step)
		}
	}
	return steps
}

// tunedFix is one step to the settings that a search found.
type tunedFix struct{}

func (tunedFix) Describe(a advise.Advice) advise.Text {
	return advise.Text{Step: "Set " + a.Change.Describe() + "."}
}
