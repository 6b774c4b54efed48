package measure

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// alertWindow is that of the throttling alert in the usual Prometheus stacks.
const alertWindow = 5 * time.Minute

type podAlerts map[snapshot.Key][]snapshot.Alert

// byPod has the throttling alerts that give a figure.
func byPod(alerts []snapshot.Alert) podAlerts {
	throttled := podAlerts{}
	for _, a := range alerts {
		if a.Rule == snapshot.ThrottlingAlert && a.Percent != nil {
			throttled[a.Pod] = append(throttled[a.Pod], a)
		}
	}
	return throttled
}

// addAlerted gives each container the throttling that its last alert tells of.
func (p *Pod) addAlerted(alerts []snapshot.Alert) {
	v := &p.View
	for _, a := range slices.Backward(alerts) {
		k := p.containerView(a.Container)
		if k == nil {
			v.Containers = append(v.Containers, report.Container{Name: a.Container})
			k = &v.Containers[len(v.Containers)-1]
		}
		if k.Throttling == nil {
			k.Throttling = &report.Throttling{PercentOfPeriods: *a.Percent, WindowSeconds: new(alertWindow.Seconds())}
			k.Basis = k.Basis.With("throttling", report.Reported)
			v.Throttling = worseThrottling(v.Throttling, k.Throttling)
		}
	}
}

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

// likelyStartup needs a pod that is young, or that an earlier table lacks.
func (p *Pod) likelyStartup(appeared bool) *LikelyStartup {
	v := &p.View
	if v.Usage == nil || !p.mayBeStarting() {
		return nil
	}
	younger := func(limit time.Duration) bool {
		return !p.StartedAt.IsZero() && p.Now.Sub(p.StartedAt) < limit || p.StartedAt.IsZero() && appeared
	}
	use, margin := float64(*v.Usage), marginFor(v.Request, v.Limit)
	if len(v.Series) > 1 && younger(recoverableAge) {
		// Only a spike that opens the series can be its start.
		if first := float64(max(v.Series[0].Usage, v.Series[1].Usage)); isSpike(first, use, margin) {
			return &LikelyStartup{Sign: NewPodFell, High: first, Steady: use}
		}
	}
	if p.Peers != nil && len(p.Peers.Usage) > 0 && younger(startupAge) {
		if typical := float64(p.Peers.Typical()); isSpike(use, typical, margin) {
			return &LikelyStartup{Sign: NewPodAbovePeers, High: use, Steady: typical}
		}
	}
	return nil
}
