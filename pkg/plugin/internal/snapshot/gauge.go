package snapshot

import (
	"math"
	"sort"
)

// GaugeValue is a value that held from one time to another, in Unix seconds. It is a triple to keep a file small.
type GaugeValue [3]float64

// From is when it began.
func (l GaugeValue) From() float64 { return l[0] }

// To is when it ended, or was last known.
func (l GaugeValue) To() float64 { return l[1] }

// Value is what held.
func (l GaugeValue) Value() float64 { return l[2] }

// GaugeSeries are the course of a gauge, oldest first. Between two of them nothing is known.
type GaugeSeries []GaugeValue

// At is the value at a time.
func (ls GaugeSeries) At(t float64) (value float64, known bool) {
	if len(ls) == 0 {
		return 0, false
	}
	l := ls.lastBegun(t)
	return l.Value(), l.From() <= t && t < l.To()
}

// Setting is for a value that holds until it is changed: the last one known at a time, or else the first, or
// else the fallback.
func (ls GaugeSeries) Setting(t, fallback float64) float64 {
	if len(ls) == 0 {
		return fallback
	}
	return ls.lastBegun(t).Value()
}

func (ls GaugeSeries) lastBegun(t float64) GaugeValue {
	return ls[max(0, sort.Search(len(ls), func(i int) bool { return ls[i].From() > t })-1)]
}

func (ls GaugeSeries) malformed() bool {
	end := 0.0
	for _, l := range ls {
		if l.From() < end || l.To() < l.From() || l.To() > math.MaxUint32 || l.Value() < 0 || l.Value() > MaxFigure {
			return true
		}
		end = l.To()
	}
	return false
}
