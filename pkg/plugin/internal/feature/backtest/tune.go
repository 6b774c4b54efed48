package backtest

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// enoughToAct is the history that advice needs: a day, less the few readings that any metrics store lacks.
	enoughToAct = 23 * time.Hour
	// enoughToSearch is the history that a search needs, which is about an hour.
	enoughToSearch = 55 * time.Minute
)

// tuning is a search for better settings, and its outcome.
type tuning struct {
	*backtest
	advisor *advise.Advisor
	verdict report.Verdict
	// candidates are sorted best first.
	candidates []candidate
	// container is the container whose request is tuned.
	container string
	// lock is why the request is not tuned, or notLocked.
	lock requestLock
	// refusal is what refused settings that were better than the candidates, or nil.
	refusal *admission.Refusal
	// searched is false if the history is too short for a search.
	searched bool
	// tried counts the settings that were backtested.
	tried int
	// short is true if today's settings leave the pods short of CPU or of headroom.
	short bool
}

// candidate is a set of settings that reaches one goal, such as being cheaper or safer.
type candidate struct {
	*rerun
	goal report.Goal
	// short is true if the pods are still short of CPU or of headroom with these settings.
	short bool
	// advice has the steps that lead to these settings, in a safe order.
	advice []advise.Advice

	score float64
}

// requestLock is a reason why a request is not tuned. lockTexts describes each one.
type requestLock int

const (
	notLocked requestLock = iota
	unknownSpec
	setByVPA
	setForThePod
	setByPlatform
	mustEqualLimit
)

// tuner searches for better settings in one cluster.
type tuner struct {
	advisor *advise.Advisor
	// container is the value of -c.
	container string
	// progress is called with the number of settings that a search has tried so far.
	progress func(tried int)
}

// tune searches for better settings by backtesting them.
func (u tuner) tune(b *backtest) *tuning {
	t := &tuning{backtest: b, advisor: u.advisor, verdict: report.Untunable}
	if !b.trusted() {
		return t
	}
	t.container = cmp.Or(b.past.Container, u.container, b.past.Timeline.BusiestContainer())
	t.lock = findLock(u.advisor.Cluster, b.workload, t.container)
	if b.workload.HPA == nil && t.lock != notLocked {
		return t
	}
	t.searched = b.past.Load.KnownSeconds >= enoughToSearch.Seconds()
	switch {
	case !t.searched:
		// The history is too short.
	case b.workload.HPA != nil:
		t.search(u.progress)
	default:
		t.sizeWithoutHPA()
	}
	switch {
	case b.past.Load.KnownSeconds < enoughToAct.Seconds():
		t.verdict = report.TooLittle
	case len(t.candidates) == 0:
		t.verdict = report.Keep
	default:
		t.verdict = report.Change
		for i := range t.candidates {
			t.candidates[i].advice = t.stepsTo(t.candidates[i].rerun)
		}
	}
	return t
}

func (t *tuning) todaysRisks() risks { return risks{&t.today().figures} }

// staysShort reports whether today's settings leave the pods short, and no candidate is meant to help with that.
func (t *tuning) staysShort() bool {
	helps := func(c candidate) bool { return c.goal == report.Safer || c.goal == report.Sized }
	return t.short && !slices.ContainsFunc(t.candidates, helps)
}

// throttled reports whether a limit may have hidden demand for a significant part of the history.
func (t *tuning) throttled() bool {
	return t.past.Load.CappedSeconds >= troubleFraction*t.past.Load.KnownSeconds
}

// findLock returns why the container's request cannot be tuned, or notLocked. Being Guaranteed locks the request only
// under an HPA, because a workload without one has nothing else to tune. Its advice then warns that the QoS class
// changes.
func findLock(cluster *measure.Cluster, workload whatif.Workload, container string) requestLock {
	next := workload.Next(setting.Change{})
	model := workload.Policy.NewestPod
	c := next.Container(container)
	switch {
	case c == nil:
		return unknownSpec
	case next.PodLevel != nil:
		return setForThePod
	case workload.Policy.VPAOf(c) != nil && workload.Policy.VPAOf(c).SetsRequest:
		return setByVPA
	case model == nil:
		return notLocked
	}
	pod := cluster.Pods([]*snapshot.Pod{model}, "", nil)[0]
	switch {
	case pod.Provisioned != nil, pod.OnAutopilot():
		return setByPlatform
	case !ptr.Equal(c.Request, c.Limit) || c.Request == nil:
		return notLocked
	case advise.OwnerWantsEqual(workload), pod.MayHaveExclusiveCPUs(c),
		pod.QOS == snapshot.Guaranteed && workload.HPA != nil:
		return mustEqualLimit
	}
	return notLocked
}

// stepsTo returns the steps that lead to a run's settings. Changes that add pods come before the change of the request,
// and changes that remove pods come after it. So no step leaves the workload with fewer pods or less CPU than it has
// both at the start and at the end.
func (t *tuning) stepsTo(r *rerun) (steps []advise.Advice) {
	var first, firstTarget, lastTarget, last setting.Change
	c, was := r.change, t.today()
	stepFor := func(addsPods bool) *setting.Change {
		if addsPods || !c.EditsPods() {
			return &first
		}
		return &last
	}
	first.Max = c.Max
	stepFor(r.Min > was.Min).Min = c.Min
	stepFor(r.upWindow < was.upWindow).UpWindow = c.UpWindow
	stepFor(r.downWindow > was.downWindow).DownWindow = c.DownWindow
	firstTarget.Container, lastTarget.Container = c.Container, c.Container
	if r.Target < was.Target {
		firstTarget.Target = c.Target
	} else {
		lastTarget.Target = c.Target
	}
	// The simulation cannot fail, since the backtest has applied the same change.
	simulation, _ := whatif.Simulate(t.advisor.Cluster, t.workload, c)
	for _, change := range []setting.Change{first, firstTarget, {Resources: c.Resources}, lastTarget, last} {
		if change.EditsHPA() || change.EditsPods() {
			step := advise.Advice{Fix: advise.Fix{Kind: tunedFix{}, Change: change}, Simulation: simulation}
			t.advisor.Locate(&step, t.workload)
			steps = append(steps, step)
		}
	}
	return steps
}

// tunedFix is the kind of fix for one step towards the settings that a search found.
type tunedFix struct{}

// Describe implements advise.Kind.
func (tunedFix) Describe(a advise.Advice) advise.Text {
	return advise.Text{Step: "Set " + a.Change.Describe() + "."}
}
