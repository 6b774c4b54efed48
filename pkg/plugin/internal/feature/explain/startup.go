package explain

import (
	"fmt"
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// likelyStartup is a start-up spike that pasted figures point to, without the counters or times that would prove it.
type likelyStartup struct {
	sign startupSign
	// high and steady are the usage during and outside the spike, in millicores. For hpaReadingPeaked they are
	// percentages of the HPA's target.
	high, steady float64
	// inRollout is true if the text also has the events of a rollout.
	inRollout bool
}

// startupSign is the evidence that points to a start-up spike.
type startupSign int

const (
	newPodFell       startupSign = iota // A new pod's usage fell between its samples.
	newPodAbovePeers                    // A new pod uses far more than the other replicas.
	alertAboveMean                      // An alert on the limit fired far above the pods' mean usage.
	hpaReadingPeaked                    // An HPA's reading rose and fell back around a rollout.
)

// likelyStartupOf returns the start-up spike that a new pod's usage points to, or nil. A pod is new if it is young or,
// where its age is unknown, if it appeared after an earlier table.
func likelyStartupOf(p *measure.Pod, appeared bool) *likelyStartup {
	v := &p.View
	if v.Usage == nil || !p.MayBeStarting() {
		return nil
	}
	younger := func(limit time.Duration) bool {
		return !p.StartedAt.IsZero() && p.Now.Sub(p.StartedAt) < limit || p.StartedAt.IsZero() && appeared
	}
	usage, margin := float64(*v.Usage), measure.MarginFor(v.Request, v.Limit)
	if len(v.Series) > 1 && younger(measure.StartupDetectableAge) {
		// A start-up comes first, so only the first two samples can show the spike.
		if first := float64(max(v.Series[0].Usage, v.Series[1].Usage)); measure.IsSpike(first, usage, margin) {
			return &likelyStartup{sign: newPodFell, high: first, steady: usage}
		}
	}
	if p.Peers != nil && len(p.Peers.Usage) > 0 && younger(measure.StartupAge) {
		if typical := float64(p.Peers.Typical()); measure.IsSpike(usage, typical, margin) {
			return &likelyStartup{sign: newPodAbovePeers, high: usage, steady: typical}
		}
	}
	return nil
}

func (s *likelyStartup) Describe() check.Text {
	high, steady := cpu.Format(math.Round(s.high)), cpu.Format(math.Round(s.steady))
	t := check.Text{
		Headline: "likely spikes at start-up",
		Evidence: []string{high + " against " + steady},
		Remedy:   confirmStartup,
	}
	switch s.sign {
	case newPodFell:
		t.Lead = fmt.Sprintf("likely had a start-up spike: it is new, and fell from %s to %s", high, steady)
		t.Summary = "The pod's high usage came as it started, and has passed."
	case newPodAbovePeers:
		t.Lead = fmt.Sprintf("is likely starting up: it is new and uses %s, where a typical replica uses %s",
			high, steady)
		t.Predicate = "is new and far above its replicas. If that lasts beyond 5 min, it is load."
	case hpaReadingPeaked:
		high, steady = words.Percent(s.high), words.Percent(s.steady)
		t.Evidence = []string{high + " of the target against " + steady}
		t.Lead = "likely counted start-up spikes as load: its reading rose and fell back around a rollout"
		t.Summary = fmt.Sprintf("The HPA's reading went from %s to %s of its target and back, and the events show a "+
			"rollout. A burst of load at that time would look the same.", steady, high)
		t.Advice = []string{"Give the pods a startupProbe that covers the start-up, so that the HPA ignores the spike."}
	case alertAboveMean:
		t.Summary = "The alert is above what all of the HPA's pods use together, so the HPA did not count that " +
			"usage. That is likely a new pod's start-up, though a burst that has passed would look the same."
		if s.inRollout {
			t.Summary = "The events show a rollout, so start-up is the likely cause. The alert sees each new " +
				"pod alone, while the HPA averages the Ready ones."
		}
		t.Also = `If so, have the alert wait until a start-up is over, such as with "for: 5m".`
	}
	return t
}

func (s *likelyStartup) Data() report.FindingFigures {
	startup := report.StartupFigures{Peak: new(s.high), Steady: new(s.steady)}
	if s.sign == hpaReadingPeaked {
		startup = report.StartupFigures{PeakPercentOfTarget: new(s.high), SteadyPercentOfTarget: new(s.steady)}
	}
	return report.FindingFigures{Startup: startup}
}

// confirmStartup tells the user how to confirm a start-up spike that a paste only points to.
const confirmStartup = `"kubectl cpuwhy pod" with --watch or --since would confirm it.`

// startingObject is a pod or an HPA for which the paste points to a start-up.
type startingObject struct {
	object kube.ObjectRef
	likely *likelyStartup
}

// ID implements check.Subject.
func (s startingObject) ID() kube.ObjectRef { return s.object }

// likelyStartupSpike reports startup-spike as info, since a paste cannot prove it.
var likelyStartupSpike = &check.Check{
	Extends: check.StartupSpike,
	Run: check.For(func(s startingObject) check.Findings {
		return check.Findings{{Severity: report.Info, Weight: s.likely.high, Figures: s.likely}}
	}),
}
