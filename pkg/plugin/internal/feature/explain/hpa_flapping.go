package explain

import (
	"fmt"
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// slowestCycle is the most time between the repeats of a merged event that is still flapping.
const slowestCycle = time.Hour

// swings is flapping as a paste shows it: too coarsely to size a window by.
type swings struct {
	low, high int32
	times     int
	// within is zero if the text has no usable times.
	within, window time.Duration
}

var pastedFlapping = &check.Check{Extends: check.HPAFlapping, Run: check.For(pastedSwings)}

func pastedSwings(h hpaHistory) check.Findings {
	s := swings{low: math.MaxInt32, window: h.Down.Window}
	scalings := h.scalings()
	if dips := check.DipsIn(scalings, true); check.Flaps(dips) {
		for _, scaling := range scalings {
			s.low, s.high = min(s.low, scaling.To), max(s.high, scaling.To)
		}
		s.times, s.within = len(dips), scalings[len(scalings)-1].Timestamp.Sub(scalings[0].Timestamp)
		return check.Warning(s)
	}
	var falls, rises int32
	for _, r := range h.resizes {
		switch {
		case !recurs(r):
			continue
		case r.ForLull():
			s.low, falls = min(s.low, r.Size), max(falls, r.Count)
		case r.ForLoad():
			s.high, rises = max(s.high, r.Size), max(rises, r.Count)
		}
		s.within = max(s.within, h.Controller.Now.Sub(r.First))
	}
	if s.times = int(min(falls, rises)); s.times == 0 || float64(s.high-s.low) < check.UndoneShare*float64(s.high) {
		return nil
	}
	return check.Warning(s)
}

func recurs(r autoscale.Resize) bool {
	return r.Count >= check.FewestFlaps && r.First.Before(r.Last) &&
		r.Last.Sub(r.First)/time.Duration(r.Count-1) <= slowestCycle
}

func (s swings) Describe() check.Text {
	often := words.Times(s.times)
	if s.within > 0 {
		often += " in " + words.Duration(s.within)
	}
	return check.Text{
		Headline: "flaps",
		Lead:     fmt.Sprintf("flaps: it went down and up again %s, between %d and %d replicas", often, s.low, s.high),
		Summary: "The HPA itself takes pods away only to bring them back, and each time the load waits for them to " +
			"start. The text does not show why: load in bursts, or new pods whose start-up it takes for load.",
		Evidence: []string{fmt.Sprintf("%d to %d replicas, %s; the scale-down window is %s",
			s.low, s.high, often, words.Duration(s.window))},
		Remedy: `See which with "kubectl cpuwhy hpa NAME --since 3h". Bursts need a longer scale-down window or a ` +
			"higher minReplicas, and start-ups a startupProbe.",
	}
}
