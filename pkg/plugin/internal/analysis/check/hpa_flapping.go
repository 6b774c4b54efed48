package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// MinDipRatio is the least ratio of the pods that a scale-down has to remove, and a scale-up to bring back, to
	// count as a dip. It keeps the small adjustments of a large workload from counting.
	MinDipRatio = 0.2
	// flapsWithin is the time within which the dips have to begin to count as flapping.
	flapsWithin = 3 * time.Hour
	// MinFlappingDips is the least number of dips that counts as flapping.
	MinFlappingDips = 3
	// SlowestFlapping is the longest mean time between the repeats of a merged event that still counts as flapping.
	// Kubernetes merges identical events into one event with a count.
	SlowestFlapping = time.Hour
)

var flappingChecks = []*Check{HPAFlapping}

// HPAFlapping finds an HPA that keeps undoing its own scale-downs.
var HPAFlapping = &Check{
	ID: "hpa-flapping",
	Doc: Doc{
		Brief: "the HPA keeps scaling down and back up",
		Meaning: "The HPA keeps removing pods that it soon needs again. Each time, the load waits for new pods to " +
			"start.",
		When: []string{
			fmt.Sprintf("Warning, with `--since` or in a paste, if the HPA undid a scale-down %s times within %s "+
				"hours.", words.Spell(MinFlappingDips), words.Spell(flapsWithin.Hours())),
			fmt.Sprintf("A scale-down counts if it removed %s of the pods or more, and as many came back within %v "+
				"minutes. It does not count if a setting changed, or if something else set the count.",
				words.Fraction(MinDipRatio), timeline.UndoneWithin.Minutes()),
			fmt.Sprintf("A paste is judged by an HPA's rows or events. Merged events need a scale-down and a "+
				"scale-up of that size that each came %s times or more, at least every %v minutes.",
				words.Spell(MinFlappingDips), SlowestFlapping.Minutes()),
		},
		Action: []string{
			"If the load comes in bursts, raise `minReplicas` or `behavior.scaleDown.stabilizationWindowSeconds`.",
			"If start-up spikes cause the scale-ups, give the pods a startupProbe that covers the start-up.",
		},
	},
	Transient: true,
	Run: For(func(past *timeline.HPAPast) Findings {
		scalings := slicex.Map(past.Actual.Scalings, func(s timeline.PastScaling) report.Scaling { return s.Scaling })
		dips := DipsIn(scalings, past.View.Basis["replicas"] == report.Reported)
		if !IsFlapping(dips) {
			return nil
		}
		return Warning(Flapping{dips, past.HPA.Down.Window, past.Timeline.Clock})
	}),
}

// IsFlapping reports whether enough of the dips are close enough together to count as flapping.
func IsFlapping(dips []Dip) bool {
	for i := MinFlappingDips - 1; i < len(dips); i++ {
		if dips[i].began.Sub(dips[i-MinFlappingDips+1].began) <= flapsWithin {
			return true
		}
	}
	return false
}

// Dip is a scale-down that a scale-up soon undid.
type Dip struct {
	began  time.Time
	lasted time.Duration
	// endedBy is the reason for the scale-up.
	endedBy report.ScalingCause
}

// DipsIn returns the scale-downs that the HPA itself soon undid. recorded is true if the replica counts come from the
// HPA's status. If they were derived from the pods instead, a scaling with no known reason is ignored, because pods
// also come and go without the HPA.
func DipsIn(scalings []report.Scaling, recorded bool) (dips []Dip) {
	byHPA := func(s report.Scaling) bool {
		return s.Why != report.ForSetting && s.Why != report.NotByHPA && (recorded || s.Why != report.WhyUnknown)
	}
	for rise := 1; rise < len(scalings); rise++ {
		if !scalings[rise].Up() || scalings[rise-1].Up() {
			continue
		}
		scaleUp, first, last := scalings[rise], rise-1, rise
		soon := func(from, to int) bool {
			return scalings[to].Timestamp.Sub(scalings[from].Timestamp) <= timeline.UndoneWithin
		}
		// The count may go down and come back up in several scalings, which all belong to the same dip.
		for first > 0 && !scalings[first-1].Up() && soon(first-1, rise) {
			first--
		}
		for last+1 < len(scalings) && scalings[last+1].Up() && soon(rise-1, last+1) {
			last++
		}
		level := min(scalings[first].From, scalings[last].To)
		deepEnough := float64(level-scaleUp.From) >= MinDipRatio*float64(level)
		if soon(rise-1, rise) && byHPA(scaleUp) && byHPA(scalings[rise-1]) && deepEnough {
			began := scalings[first].Timestamp
			dips = append(dips, Dip{began, scaleUp.Timestamp.Sub(began), scaleUp.Why})
		}
	}
	return dips
}

// Flapping describes an HPA that keeps undoing its own scale-downs.
type Flapping struct {
	dips   []Dip
	window time.Duration
	clock  words.Clock
}

// usualDip returns a length that at least three quarters of the dips do not exceed.
func (f Flapping) usualDip() time.Duration {
	byLength := slices.SortedFunc(slices.Values(f.dips), func(a, b Dip) int { return cmp.Compare(a.lasted, b.lasted) })
	return byLength[len(byLength)*3/4].lasted
}

func (f Flapping) lastDipEnd() time.Time {
	last := f.dips[len(f.dips)-1]
	return last.began.Add(last.lasted)
}

// byStartUps reports whether start-up spikes caused most of the scale-ups that ended the dips.
func (f Flapping) byStartUps() bool {
	others := slices.DeleteFunc(slices.Clone(f.dips), func(d Dip) bool { return d.endedBy == report.ForStartUp })
	return 2*len(others) < len(f.dips)
}

// Window returns a scale-down stabilization window that is long enough to bridge the usual dip. It returns zero if a
// longer window would not stop the flapping.
func (f Flapping) Window() time.Duration {
	const round = 5 * time.Minute
	window := min((f.window + f.usualDip() + time.Minute + round - 1).Truncate(round), autoscale.LongestWindow)
	if f.byStartUps() || window <= f.window {
		return 0
	}
	return window
}

// Describe implements Figures.
func (f Flapping) Describe() Text {
	t := Text{
		Headline: "flaps",
		Summary: fmt.Sprintf("The HPA scaled down and back up %d times, mostly within %s. The last time was at %s. "+
			"Each time, the load waits for new pods to start.",
			len(f.dips), words.Duration(f.usualDip()), f.clock.Time(f.lastDipEnd())),
		Evidence: []string{fmt.Sprintf("%d scale-downs undone within %s; the scale-down window is %s",
			len(f.dips), words.Duration(timeline.UndoneWithin), words.Duration(f.window))},
		Remedy: "Raise minReplicas to the count that it keeps coming back to.",
	}
	if f.byStartUps() {
		t.Summary += " Start-up spikes caused most of the scale-ups."
		t.Remedy = "Give the pods a startupProbe that covers the start-up, so that the HPA ignores the spike."
	}
	return t
}

// Data implements Figures.
func (f Flapping) Data() report.FindingFigures {
	return report.FindingFigures{HPA: report.HPAFigures{
		StabilizationWindowSeconds: new(f.window.Seconds()),
		Repeats:                    new(len(f.dips)),
		UndoneAfterSeconds:         new(f.usualDip().Seconds()),
		LastUndone:                 f.lastDipEnd(),
	}}
}
