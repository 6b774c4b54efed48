package explain

import (
	"fmt"
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// flapping is the finding that an HPA flaps. A paste is too coarse to recommend a stabilization window from.
type flapping struct {
	low, high int32
	times     int
	// within is the time that the flapping covers, or zero if the text has no usable times.
	within time.Duration
	// window is the HPA's stabilization window for scaling down.
	window time.Duration
}

var pastedFlapping = &check.Check{Extends: check.HPAFlapping, Run: check.For(findFlapping)}

// findFlapping looks for scale-downs that were soon undone, first in the HPA's single scalings and then in its merged
// events.
func findFlapping(h hpaHistory) check.Findings {
	f := flapping{low: math.MaxInt32, window: h.Down.Window}
	scalings := h.scalings()
	if dips := check.DipsIn(scalings, true); check.IsFlapping(dips) {
		for _, scaling := range scalings {
			f.low, f.high = min(f.low, scaling.To), max(f.high, scaling.To)
		}
		f.times = len(dips)
		f.within = scalings[len(scalings)-1].Timestamp.Sub(scalings[0].Timestamp)
		return check.Warning(f)
	}
	var falls, rises int32
	for _, r := range h.resizes {
		switch {
		case !recurs(r):
			continue
		case r.BelowTarget():
			f.low = min(f.low, r.Size)
			falls = max(falls, r.Count)
		case r.AboveTarget():
			f.high = max(f.high, r.Size)
			rises = max(rises, r.Count)
		}
		f.within = max(f.within, h.Controller.Now.Sub(r.First))
	}
	f.times = int(min(falls, rises))
	if f.times == 0 || float64(f.high-f.low) < check.MinDipRatio*float64(f.high) {
		return nil
	}
	return check.Warning(f)
}

// recurs reports whether a merged event was repeated often enough, and quickly enough, to count as flapping.
func recurs(r autoscale.RescaleEvent) bool {
	return r.Count >= check.MinFlappingDips && r.First.Before(r.Last) &&
		r.Last.Sub(r.First)/time.Duration(r.Count-1) <= check.SlowestFlapping
}

func (f flapping) Describe() check.Text {
	often := words.Times(f.times)
	if f.within > 0 {
		often += " in " + words.Duration(f.within)
	}
	return check.Text{
		Headline: "flaps",
		Lead:     fmt.Sprintf("flaps: it went down and up again %s, between %d and %d replicas", often, f.low, f.high),
		Summary: "The HPA itself scales down and back up, and each time the load waits for new pods to start. The " +
			"text does not show why: load in bursts, or new pods whose start-up it counts as load.",
		Evidence: []string{fmt.Sprintf("%d to %d replicas, %s; the scale-down window is %s",
			f.low, f.high, often, words.Duration(f.window))},
		Remedy: `See which with "kubectl cpuwhy hpa NAME --since 3h". Bursts need a longer scale-down window or a ` +
			"higher minReplicas, and start-ups a startupProbe.",
	}
}

func (f flapping) Data() report.FindingFigures {
	d := report.FindingFigures{
		Replicas: report.ReplicaFigures{Lowest: &f.low, Highest: &f.high},
		HPA:      report.HPAFigures{Repeats: &f.times, StabilizationWindowSeconds: new(f.window.Seconds())},
	}
	if f.within > 0 {
		d.HPA.RepeatsWithinSeconds = new(f.within.Seconds())
	}
	return d
}
