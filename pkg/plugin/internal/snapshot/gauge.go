package snapshot

import (
	"math"
	"slices"
	"sort"
)

// GaugeValue is a value that a gauge kept for an interval: the start and the end in Unix seconds, and then the value.
// It is an array to keep saved files small.
type GaugeValue [3]float64

// From returns the start of the interval, in Unix seconds.
func (v GaugeValue) From() float64 { return v[0] }

// To returns the time at which the value changed or was last seen, in Unix seconds.
func (v GaugeValue) To() float64 { return v[1] }

// Value returns the gauge's value during the interval.
func (v GaugeValue) Value() float64 { return v[2] }

// GaugeSeries is the history of a gauge, oldest first. The value is unknown in any gap between two intervals.
type GaugeSeries []GaugeValue

// At returns the gauge's value at time t, and whether the value is known for that time.
func (s GaugeSeries) At(t float64) (value float64, known bool) {
	if len(s) == 0 {
		return 0, false
	}
	v := s.lastStartedBy(t)
	return v.Value(), v.From() <= t && t < v.To()
}

// LastKnown returns the last value that was known at time t, which suits a setting that holds until it is changed. It
// returns the first value if t is before the series, and fallback if the series is empty.
func (s GaugeSeries) LastKnown(t, fallback float64) float64 {
	if len(s) == 0 {
		return fallback
	}
	return s.lastStartedBy(t).Value()
}

// lastStartedBy returns the last interval that starts at or before t, or else the first interval.
func (s GaugeSeries) lastStartedBy(t float64) GaugeValue {
	return s[max(0, sort.Search(len(s), func(i int) bool { return s[i].From() > t })-1)]
}

// malformed reports whether any intervals overlap or are out of order, or any figure is out of range.
func (s GaugeSeries) malformed() bool {
	end := 0.0
	for _, v := range s {
		if v.From() < end || v.To() < v.From() || v.To() > math.MaxUint32 || v.Value() < 0 || v.Value() > MaxFigure {
			return true
		}
		end = v.To()
	}
	return false
}

// Until returns the part of the series up to t. It leaves the series itself unchanged.
func (s GaugeSeries) Until(t float64) GaugeSeries {
	kept := slices.Clone(s[:sort.Search(len(s), func(i int) bool { return s[i].From() >= t })])
	if last := len(kept) - 1; last >= 0 {
		kept[last] = GaugeValue{kept[last].From(), min(kept[last].To(), t), kept[last].Value()}
	}
	return kept
}
