package backtest

import (
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

const (
	// worthSaving is the share of today's requested CPU that makes a change worth its while.
	worthSaving = 0.1
	// Settings that end a shortage may request this many times today's CPU, or else that many times the usage.
	mendingOverToday, mendingOverUsage = 1.5, 3
	// calmerOverToday is how many times today's CPU calmer settings may request.
	calmerOverToday = 1.25
)

// goal is what settings have to do, beside being no riskier. Of those that do, the one with the lowest score is taken.
type goal struct {
	name report.Goal
	// mostRequested bounds their mean requested CPU, and mostScore their score.
	mostRequested, mostScore float64
	reached                  func(risks) bool
}

func (s *search) requestedBy(r *Rerun) float64 {
	return s.requested(r.Settings, r.Figures.MeanReplicas)
}

func (s *search) cheaper() goal {
	saving := worthSaving * s.requestedBy(s.Today())
	return goal{
		name:          report.Cheaper,
		mostRequested: s.requestedBy(s.Today()) - saving,
		mostScore:     s.score(s.Today()) - saving,
		reached:       func(risks) bool { return true },
	}
}

func (s *search) calmer() goal {
	today := s.todaysRisks()
	return goal{
		name:          report.Calmer,
		mostRequested: calmerOverToday * s.requestedBy(s.Today()),
		mostScore:     s.score(s.Today()),
		reached:       func(r risks) bool { return 2*r.Undone <= today.Undone && 4*r.Moves <= 3*today.Moves },
	}
}

// mended ends a shortage.
func (s *search) mended() goal {
	return goal{
		name:          report.Safer,
		mostRequested: max(mendingOverToday*s.requestedBy(s.Today()), mendingOverUsage*s.usage),
		mostScore:     math.Inf(1),
		reached:       risks.mended,
	}
}

// eased halves the trouble, where nothing at a fair cost ends it.
func (s *search) eased() goal {
	today := s.todaysRisks()
	return goal{
		name:          report.Safer,
		mostRequested: math.Inf(1),
		mostScore:     s.score(s.Today()),
		reached:       func(r risks) bool { return 2*r.troubleSeconds() <= today.troubleSeconds() },
	}
}
