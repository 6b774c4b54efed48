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

// Rerun is the past under one set of settings.
type Rerun struct {
	Change setting.Change
	// Settings, Up and Down are those after the change.
	timeline.Settings
	Up, Down time.Duration
	Figures  timeline.RunFigures
	// MostWanted is the highest count that the HPA set. Quota, unless nil, is what kept some of those from being made.
	MostWanted int32
	Quota      *admission.Refusal

	setup setup
	// moments are nil once they are forgotten.
	moments []timeline.Step
}

// Forget frees all but its figures, since a search holds hundreds.
func (r *Rerun) Forget() { r.moments = nil }

// Try runs the past with today's settings and the change. There must be no obstacle.
func (b *Backtest) Try(change setting.Change) (*Rerun, error) {
	r, err := b.prepare(change)
	if err == nil {
		b.run(r)
	}
	return r, err
}

// TryAnyCount is Try as if no quota held the pods back, so that settings can be judged first and then admitted.
func (b *Backtest) TryAnyCount(change setting.Change) (*Rerun, error) {
	r, err := b.prepare(change)
	if err == nil {
		r.setup.mostPods = math.MaxInt32
		b.run(r)
	}
	return r, err
}

// Must is Try for a change that cannot be refused: none, or one of the windows alone.
func (b *Backtest) Must(change setting.Change) *Rerun {
	r, _ := b.Try(change)
	return r
}

// DescribeRun adds a run's series and its scalings.
func (b *Backtest) DescribeRun(r *Rerun) timeline.PastRun {
	if r.moments == nil {
		b.run(r)
	}
	if r.setup.settings == nil {
		return b.Past.DescribeRun(r.moments, r.Up, r.Down, b.Past.View.Changes)
	}
	told := b.Past.DescribeRun(r.moments, r.Up, r.Down, nil)
	told.View.With = &report.RunSettings{
		Request: r.Request, Limit: r.Limit, Target: r.Target, MinReplicas: r.Min, MaxReplicas: r.Max,
		UpWindow: r.Up.Seconds(), DownWindow: r.Down.Seconds(),
	}
	return told
}

func (b *Backtest) prepare(c setting.Change) (*Rerun, error) {
	next, err := b.Workload.NextOrError(&c)
	if err != nil {
		return nil, err
	}
	hpa, err := whatif.ChangeHPA(b.Workload.HPA, c)
	if err != nil {
		return nil, err
	}
	r := &Rerun{Change: c}
	r.setup = setup{settings: &r.Settings, load: c.LoadFactor(), mostPods: math.MaxInt32}
	if hpa == nil {
		r.Settings = b.Past.SettingsOf(next, nil, nil)
		return r, nil
	}
	hpa.Metrics = hpa.Metrics[b.metric : b.metric+1]
	metric := &hpa.Metrics[0]
	up, down := b.rules.RulesFor(hpa)
	r.Settings, r.Up, r.Down = b.Past.SettingsOf(next, hpa, metric), up.Window, down.Window
	first := slices.IndexFunc(b.Past.Steps, func(m timeline.Step) bool { return m.Counted })
	r.setup.hpa, r.setup.replicas = hpa, ptr.Deref(c.Replicas, max(b.Past.Steps[first].Replicas, 1))
	if next != nil && metric.IsUtilization() {
		request, _ := b.rules.PodRequest(next, metric)
		r.setup.blind = request == nil
	}
	c.Replicas = &hpa.Max
	if supply := b.Workload.AdmissionFailureAfter(c, next); supply != nil && supply.Refusal.Rule == admission.Exceeded {
		// What else fills the quota comes and goes, so as many pods as there have been can be again.
		r.Quota, r.setup.mostPods = supply.Refusal, max(supply.Possible, 1)
		if !c.EditsPods() {
			r.setup.mostPods = max(supply.Possible, b.Past.Actual.View.PeakReplicas, 1)
		}
	}
	return r, nil
}

// run has, without an HPA, the moments that were, with another size.
func (b *Backtest) run(r *Rerun) {
	if r.setup.hpa != nil {
		l := newLoop(b.Past, b.rules, r.setup)
		l.run()
		r.moments, r.MostWanted = l.moments, l.mostWanted
	} else {
		r.moments = slices.Clone(b.Past.Steps)
		for i := range r.moments {
			r.moments[i].Settings = r.Settings
		}
	}
	if r.MostWanted <= r.setup.mostPods {
		r.Quota = nil
	}
	r.Figures = b.Past.Figures(r.moments)
}
