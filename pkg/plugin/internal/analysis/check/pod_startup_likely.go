package check

import (
	"fmt"
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// likelySpike is a start-up that a paste points to.
type likelySpike struct{ *measure.LikelyStartup }

func (s likelySpike) Describe() Text {
	high, steady := cpu.Format(math.Round(s.High)), cpu.Format(math.Round(s.Steady))
	t := Text{
		Headline: "likely spikes at start-up",
		Evidence: []string{high + " against " + steady},
		Remedy:   phrase.ConfirmStartup,
	}
	switch s.Sign {
	case measure.NewPodFell:
		t.Lead = fmt.Sprintf("likely had a start-up spike: it is new, and fell from %s to %s", high, steady)
		t.Summary = "The pod's high use came as it started, and has passed."
	case measure.NewPodAbovePeers:
		t.Lead = fmt.Sprintf("is likely starting up: it is new and uses %s, where a typical replica uses %s", high,
			steady)
		t.Summary = "The pod is new and far above its replicas. If that lasts beyond 5 min, it is load."
	case measure.ReadingPeaked:
		high, steady = words.Percent(s.High), words.Percent(s.Steady)
		t.Evidence = []string{high + " of the target against " + steady}
		t.Lead = "likely took start-up spikes for load: its reading rose and fell back around a rollout"
		t.Summary = fmt.Sprintf("The HPA's reading went from %s to %s of its target and back, and the events show a "+
			"rollout. A burst of load at that time would look the same.", steady, high)
		t.Advice = []string{"Give the pods a startupProbe that covers the start-up, so that the HPA sets it aside."}
	case measure.AlertAboveMean:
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
