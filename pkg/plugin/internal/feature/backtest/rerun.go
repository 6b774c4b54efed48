package backtest

import (
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// rerun is one run of the history under one set of settings.
type rerun struct {
	change setting.Change
	// Settings, upWindow and downWindow are the values after the change.
	timeline.Settings
	upWindow, downWindow time.Duration
	figures              timeline.RunFigures
	// peakDesired is the highest replica count that the HPA set.
	peakDesired int32
	// quotaRefusal is the refusal by a quota that kept some of those pods from being created, or nil.
	quotaRefusal *admission.Refusal

	setup setup
	// steps is nil after dropSteps.
	steps []timeline.Step
}

// dropSteps frees the run's steps and keeps its figures, because a search holds hundreds of runs.
func (r *rerun) dropSteps() { r.steps = nil }

// try runs the history with the change applied to today's settings. It must not be called if there is an obstacle.
func (b *backtest) try(change setting.Change) (*rerun, error) {
	r, err := b.prepare(change)
	if err == nil {
		b.run(r)
	}
	return r, err
}

// tryIgnoringQuota is like try, but lets no quota limit the pods. A search uses it to rank settings first, and checks
// admission afterwards.
func (b *backtest) tryIgnoringQuota(change setting.Change) (*rerun, error) {
	r, err := b.prepare(change)
	if err == nil {
		r.setup.maxPods = math.MaxInt32
		b.run(r)
	}
	return r, err
}

// mustTry is like try, for a change that cannot fail: an empty change, or one that sets only stabilization windows.
func (b *backtest) mustTry(change setting.Change) *rerun {
	r, _ := b.try(change)
	return r
}

// describeRun returns a run with its series and its scalings. It repeats the run if its steps were dropped.
func (b *backtest) describeRun(r *rerun) timeline.PastRun {
	if r.steps == nil {
		b.run(r)
	}
	if r.setup.settings == nil {
		return b.past.DescribeRun(r.steps, r.upWindow, r.downWindow, b.past.View.Changes)
	}
	described := b.past.DescribeRun(r.steps, r.upWindow, r.downWindow, nil)
	described.View.With = &report.RunSettings{
		Request: r.Request, Limit: r.Limit, Target: r.Target, MinReplicas: r.Min, MaxReplicas: r.Max,
		UpWindow: r.upWindow.Seconds(), DownWindow: r.downWindow.Seconds(),
	}
	return described
}

// prepare returns the run for a change, set up but not yet run. It returns an error if the change does not fit the
// workload.
func (b *backtest) prepare(c setting.Change) (*rerun, error) {
	next, err := b.workload.NextOrError(&c)
	if err != nil {
		return nil, err
	}
	hpa, err := whatif.ChangeHPA(b.workload.HPA, c)
	if err != nil {
		return nil, err
	}
	r := &rerun{change: c}
	r.setup = setup{settings: &r.Settings, load: c.LoadFactor(), maxPods: math.MaxInt32}
	if hpa == nil {
		r.Settings = b.past.SettingsOf(next, nil, nil)
		return r, nil
	}
	hpa.Metrics = hpa.Metrics[b.metric : b.metric+1]
	metric := &hpa.Metrics[0]
	up, down := b.rules.RulesFor(hpa)
	r.Settings = b.past.SettingsOf(next, hpa, metric)
	r.upWindow, r.downWindow = up.Window, down.Window
	first := slices.IndexFunc(b.past.Steps, func(m timeline.Step) bool { return m.ReplicasKnown })
	r.setup.hpa = hpa
	r.setup.replicas = ptr.Deref(c.Replicas, max(b.past.Steps[first].Replicas, 1))
	if next != nil && metric.IsUtilization() {
		request, _ := b.rules.PodRequest(next, metric)
		r.setup.metricFails = request == nil
	}
	c.Replicas = &hpa.Max
	failure := b.workload.AdmissionFailureAfter(c, next)
	if failure != nil && failure.Refusal.Rule == admission.Exceeded {
		r.quotaRefusal = failure.Refusal
		r.setup.maxPods = max(failure.Possible, 1)
		if !c.EditsPods() {
			// What other workloads take of the quota varies, so a count that was reached before is allowed.
			r.setup.maxPods = max(failure.Possible, b.past.Actual.View.PeakReplicas, 1)
		}
	}
	return r, nil
}

// run fills in the steps and the figures of a prepared run. With an HPA it runs the closed loop. Without one, the
// replica counts and the usage stay as recorded, and only the request and the limit differ.
func (b *backtest) run(r *rerun) {
	if r.setup.hpa != nil {
		l := newLoop(b.past, b.rules, r.setup)
		l.run()
		r.steps = l.simulated
		r.peakDesired = l.peakDesired
	} else {
		r.steps = slices.Clone(b.past.Steps)
		for i := range r.steps {
			r.steps[i].Settings = r.Settings
		}
	}
	if r.peakDesired <= r.setup.maxPods {
		r.quotaRefusal = nil
	}
	r.figures = b.past.Figures(r.steps)
}
