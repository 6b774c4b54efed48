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

// LikelyStartup is a spike that pasted figures point to, without the counters or times that would prove it.
type LikelyStartup struct {
	Sign StartupSign
	// High and Steady are millicores or, from an HPA's rows, percentages of its target.
	High, Steady float64
	// InRollout says that the text has a rollout's events too.
	InRollout bool
}

// StartupSign is what points to a start-up.
type StartupSign int

// The signs.
const (
	NewPodFell StartupSign = iota
	NewPodAbovePeers
	AlertAboveMean
	ReadingPeaked
)

// likelyStartupOf needs a pod that is young, or that an earlier table lacks.
func likelyStartupOf(p *measure.Pod, appeared bool) *LikelyStartup {
	v := &p.View
	if v.Usage == nil || !p.MayBeStarting() {
		return nil
	}
	younger := func(limit time.Duration) bool {
		return !p.StartedAt.IsZero() && p.Now.Sub(p.StartedAt) < limit || p.StartedAt.IsZero() && appeared
	}
	use, margin := float64(*v.Usage), measure.MarginFor(v.Request, v.Limit)
	if len(v.Series) > 1 && younger(measure.RecoverableAge) {
		// Only a spike that opens the series can be its start.
		if first := float64(max(v.Series[0].Usage, v.Series[1].Usage)); measure.IsSpike(first, use, margin) {
			return &LikelyStartup{Sign: NewPodFell, High: first, Steady: use}
		}
	}
	if p.Peers != nil && len(p.Peers.Usage) > 0 && younger(measure.StartupAge) {
		if typical := float64(p.Peers.Typical()); measure.IsSpike(use, typical, margin) {
			return &LikelyStartup{Sign: NewPodAbovePeers, High: use, Steady: typical}
		}
	}
	return nil
}

// likelySpike is a start-up that a paste points to.
type likelySpike struct{ *LikelyStartup }

func (s likelySpike) Describe() check.Text {
	high, steady := cpu.Format(math.Round(s.High)), cpu.Format(math.Round(s.Steady))
	t := check.Text{
		Headline: "likely spikes at start-up",
		Evidence: []string{high + " against " + steady},
		Remedy:   confirmStartup,
	}
	switch s.Sign {
	case NewPodFell:
		t.Lead = fmt.Sprintf("likely had a start-up spike: it is new, and fell from %s to %s", high, steady)
		t.Summary = "The pod's high use came as it started, and has passed."
	case NewPodAbovePeers:
		t.Lead = fmt.Sprintf("is likely starting up: it is new and uses %s, where a typical replica uses %s", high,
			steady)
		t.Summary = "The pod is new and far above its replicas. If that lasts beyond 5 min, it is load."
	case ReadingPeaked:
		high, steady = words.Percent(s.High), words.Percent(s.Steady)
		t.Evidence = []string{high + " of the target against " + steady}
		t.Lead = "likely took start-up spikes for load: its reading rose and fell back around a rollout"
		t.Summary = fmt.Sprintf("The HPA's reading went from %s to %s of its target and back, and the events show a "+
			"rollout. A burst of load at that time would look the same.", steady, high)
		t.Advice = []string{"Give the pods a startupProbe that covers the start-up, so that the HPA sets it aside."}
	case AlertAboveMean:
		t.Summary = "The alert is above what all of the HPA's pods use together, so the HPA did not count that use. " +
			"That is likely a new pod's start-up, though a burst that has passed would look the same."
		if s.InRollout {
			t.Summary = "The events show a rollout, so start-up is the likely cause of the alert: it sees each new " +
				"pod alone, while the HPA averages the Ready ones."
		}
		t.Also = `If so, have the alert wait until a start-up is over, such as with "for: 5m".`
	}
	return t
}

// confirmStartup follows a start-up that a paste only points to.
const confirmStartup = `"kubectl cpuwhy pod" with --watch or --since would confirm it.`

// startingObject is a pod or an HPA for which the paste points to a start-up.
type startingObject struct {
	object kube.ObjectRef
	likely *LikelyStartup
}

// ID implements check.Subject.
func (s startingObject) ID() kube.ObjectRef { return s.object }

var likelyStartupSpike = &check.Check{
	Extends: check.StartupSpike,
	Run: check.For(func(s startingObject) check.Findings {
		return check.Findings{{Severity: report.Info, Weight: s.likely.High, Figures: likelySpike{s.likely}}}
	}),
}
