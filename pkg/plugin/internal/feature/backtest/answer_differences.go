package backtest

import (
	"cmp"
	"fmt"
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// isNotable reports whether a figure of one run is worth mentioning beside the same figure of another run.
type isNotable func(is, was float64) bool

// differsClearly reports whether two figures differ by more than a tenth of the larger one.
func differsClearly(is, was float64) bool {
	const noise = 0.1
	return math.Abs(is-was) > noise*max(is, was)
}

// differences returns a clause that compares two runs by their cost, and by each figure that differs clearly.
func differences(is, was *timeline.RunFigures) string {
	others := changesBesideCost(is, was, differsClearly)
	if len(others) == 0 {
		others = []string{"otherwise differs little"}
	}
	return "it " + words.All(append([]string{costClause(is, was)}, others...), "and")
}

// gains returns a clause that compares two runs by their cost, and by each figure that is clearly lower.
func gains(is, was *timeline.RunFigures) string {
	falls := func(is, was float64) bool { return is < was && differsClearly(is, was) }
	return "it " + words.All(append([]string{costClause(is, was)}, changesBesideCost(is, was, falls)...), "and")
}

// risingRisks returns a sentence that lists each figure which is worse than before, by however little. It returns "" if
// no figure is worse.
func risingRisks(is, was *timeline.RunFigures) string {
	var parts []string
	if is.PeakReplicas > was.PeakReplicas {
		parts = append(parts, fmt.Sprintf("peaks at %d pods (up from %d)", is.PeakReplicas, was.PeakReplicas))
	}
	parts = append(parts, changesBesideCost(is, was, func(is, was float64) bool { return is > was })...)
	verb := "has "
	for _, headroom := range []struct {
		to      string
		is, was *float64
	}{
		{"request", is.HeadroomToRequest, was.HeadroomToRequest},
		{"limit", is.HeadroomToLimit, was.HeadroomToLimit},
	} {
		if headroom.is != nil && headroom.was != nil && max(*headroom.is, 0) < *headroom.was {
			parts = append(parts, fmt.Sprintf("%s%s headroom to the %s (down from %s)",
				verb, headroomOrNo(*headroom.is), headroom.to, words.Headroom(*headroom.was)))
			verb = ""
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "In return, it " + words.All(parts, "and") + "."
}

// headroomOrNo formats a percentage that stands before the word "headroom", such as "+20%" or "no".
func headroomOrNo(percent float64) string {
	if percent <= 0 {
		return "no"
	}
	return words.Headroom(percent)
}

// changesBesideCost returns a clause for each notable figure among the number of scalings and the times at maxReplicas,
// above the request and near the limit.
func changesBesideCost(is, was *timeline.RunFigures, notable isNotable) (parts []string) {
	if notable(float64(is.ScalingCount), float64(was.ScalingCount)) {
		parts = append(parts, scalingClause(is.ScalingCount, was.ScalingCount))
	}
	verb := "spends "
	for _, trouble := range []struct {
		where   string
		is, was *float64
	}{
		{"at its maximum", &is.SecondsAtMax, &was.SecondsAtMax},
		{"above the request", is.SecondsAboveRequest, was.SecondsAboveRequest},
		{"near the limit", is.SecondsNearLimit, was.SecondsNearLimit},
	} {
		known := trouble.was != nil
		is, was := ptr.Deref(trouble.is, 0), ptr.Deref(trouble.was, 0)
		if !known || !notable(is, was) || words.Seconds(is) == words.Seconds(was) {
			continue
		}
		parts = append(parts, fmt.Sprintf("%s%s %s (%s from %s)",
			verb, timeOr(is, "no time"), trouble.where, direction(is, was), timeOr(was, "none")))
		verb = ""
	}
	return parts
}

// scalingClause compares how often the HPA scales in two runs.
func scalingClause(is, was int) string {
	if is == 0 {
		return "never scales (down from " + words.Times(was) + ")"
	}
	return fmt.Sprintf("scales %s (%s from %s)", words.Times(is), direction(is, was), words.Times(was))
}

func direction[N int | float64](is, was N) string {
	if is > was {
		return "up"
	}
	return "down"
}

func timeOr(seconds float64, ifZero string) string {
	return cmp.Or(words.If(seconds > 0, words.Seconds(seconds)), ifZero)
}

// costClause compares the CPU that two runs request or, if a run has no requests, their numbers of pods.
func costClause(is, was *timeline.RunFigures) string {
	more, less, same := "has %.0f%% more pods", "has %.0f%% fewer pods", "has the same number of pods"
	ratio := is.MeanReplicas / was.MeanReplicas
	if is.RequestedCoreHours != nil && ptr.Deref(was.RequestedCoreHours, 0) > 0 {
		more, less, same = "requests %.0f%% more CPU", "requests %.0f%% less CPU", "requests the same CPU"
		ratio = *is.RequestedCoreHours / *was.RequestedCoreHours
	}
	percent := math.Round(100 * (ratio - 1))
	switch {
	case percent > 0:
		return fmt.Sprintf(more, percent)
	case percent < 0:
		return fmt.Sprintf(less, -percent)
	}
	return same
}
