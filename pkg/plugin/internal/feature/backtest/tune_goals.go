package backtest

import (
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

const (
	// worthSaving is the fraction of today's requested CPU that a change has to save to be worth making.
	worthSaving = 0.1
	// Settings that end a shortage may request saferOverToday times today's CPU, or saferOverUsage times the usage if
	// that is more.
	saferOverToday, saferOverUsage = 1.5, 3
	// Settings that reduce flapping may request calmerOverToday times today's CPU.
	calmerOverToday = 1.25
)

// goal is what settings have to achieve, besides being no riskier than today's. Of the settings that achieve it, those
// with the lowest score are offered.
type goal struct {
	name report.Goal
	// maxRequested bounds the mean CPU that the settings request, and maxScore bounds their score.
	maxRequested, maxScore float64
	// reached reports whether the figures of a run meet the goal.
	reached func(risks) bool
}

// requestedBy returns the mean millicores that all pods of a run request together.
func (s *search) requestedBy(r *rerun) float64 {
	return s.requested(r.Settings, r.figures.MeanReplicas)
}

// cheaper returns the goal of requesting clearly less CPU than today.
func (s *search) cheaper() goal {
	saving := worthSaving * s.requestedBy(s.today())
	return goal{
		name:         report.Cheaper,
		maxRequested: s.requestedBy(s.today()) - saving,
		maxScore:     s.score(s.today()) - saving,
		reached:      func(risks) bool { return true },
	}
}

// calmer returns the goal of less flapping: half as many scale-downs that are undone, and a quarter fewer scalings.
func (s *search) calmer() goal {
	today := s.todaysRisks()
	return goal{
		name:         report.Calmer,
		maxRequested: calmerOverToday * s.requestedBy(s.today()),
		maxScore:     s.score(s.today()),
		reached: func(r risks) bool {
			return 2*r.Undone <= today.Undone && 4*r.ScalingCount <= 3*today.ScalingCount
		},
	}
}

// endShortage returns the goal of ending a shortage of CPU or of headroom at a fair cost.
func (s *search) endShortage() goal {
	return goal{
		name:         report.Safer,
		maxRequested: max(saferOverToday*s.requestedBy(s.today()), saferOverUsage*s.usage),
		maxScore:     math.Inf(1),
		reached:      risks.safe,
	}
}

// easeShortage returns the goal of halving the time in trouble. It is for a shortage that no settings end at a fair
// cost.
func (s *search) easeShortage() goal {
	today := s.todaysRisks()
	return goal{
		name:         report.Safer,
		maxRequested: math.Inf(1),
		maxScore:     s.score(s.today()),
		reached:      func(r risks) bool { return 2*r.troubleSeconds() <= today.troubleSeconds() },
	}
}
