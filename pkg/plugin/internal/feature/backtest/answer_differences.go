package backtest

import (
	"fmt"
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// worthTelling picks the figures of a run that are set against those of another.
type worthTelling func(is, was float64) bool

func differsClearly(is, was float64) bool { return math.Abs(is-was) > 0.1*max(is, was) }

// differences has the cost, and each figure that differs by more than a tenth.
func differences(is, was *timeline.RunFigures) string {
	others := changesBesideCost(is, was, differsClearly)
	if len(others) == 0 {
		others = []string{"otherwise differs little"}
	}
	return "it " + words.All(append([]string{costClause(is, was)}, others...), "and")
}

// gains has the cost, and each figure that is lower by more than a tenth.
func gains(is, was *timeline.RunFigures) string {
	falls := func(is, was float64) bool { return is < was && differsClearly(is, was) }
	return "it " + words.All(append([]string{costClause(is, was)}, changesBesideCost(is, was, falls)...), "and")
}

// risingRisks has each figure that is worse, by however little. It is empty if there is none.
func risingRisks(is, was *timeline.RunFigures) string {
	var parts []string
	if is.PeakReplicas > was.PeakReplicas {
		parts = append(parts, fmt.Sprintf("has up to %d pods (not %d)", is.PeakReplicas, was.PeakReplicas))
	}
	parts = append(parts, changesBesideCost(is, was, func(is, was float64) bool { return is > was })...)
	verb := "has a headroom of "
	for _, headroom := range []struct {
		to      string
		is, was *float64
	}{
		{"request", is.HeadroomToRequest, was.HeadroomToRequest},
		{"limit", is.HeadroomToLimit, was.HeadroomToLimit},
	} {
		if headroom.is != nil && headroom.was != nil && max(*headroom.is, 0) < *headroom.was {
			parts = append(parts, fmt.Sprintf("%s%s to the %s (not %s)",
				verb, words.Headroom(*headroom.is), headroom.to, words.Headroom(*headroom.was)))
			verb = ""
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "In return, it " + words.All(parts, "and") + "."
}

func changesBesideCost(is, was *timeline.RunFigures, tells worthTelling) (parts []string) {
	if tells(float64(is.Moves), float64(was.Moves)) {
		parts = append(parts, fmt.Sprintf("scales %s (not %d)", words.Times(is.Moves), was.Moves))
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
		is, known := ptr.Deref(trouble.is, 0), trouble.was != nil
		was := ptr.Deref(trouble.was, 0)
		if !known || !tells(is, was) || words.Seconds(is) == words.Seconds(was) {
			continue
		}
		long := words.Seconds(is)
		if is == 0 {
			long = "no time"
		}
		parts = append(parts, fmt.Sprintf("%s%s %s (not %s)", verb, long, trouble.where, words.Seconds(was)))
		verb = ""
	}
	return parts
}

func costClause(is, was *timeline.RunFigures) string {
	more, less, same := "has %.0f%% more pods", "has %.0f%% fewer pods", "has as many pods"
	ratio := is.MeanReplicas / was.MeanReplicas
	if is.RequestedCoreHours != nil && ptr.Deref(was.RequestedCoreHours, 0) > 0 {
		more, less, same = "requests %.0f%% more CPU", "requests %.0f%% less CPU", "requests as much CPU"
		ratio = *is.RequestedCoreHours / *was.RequestedCoreHours
	}
	switch percent := math.Round(100 * (ratio - 1)); {
	case percent > 0:
		return fmt.Sprintf(more, percent)
	case percent < 0:
		return fmt.Sprintf(less, -percent)
	}
	return same
}
