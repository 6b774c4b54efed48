package backtest

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// attempt is one point, backtested.
type attempt struct {
	*Rerun
	// score includes the surcharge for the distance from today's settings.
	score float64
}

type search struct {
	*space
	// attempts has nil for settings that cannot be applied.
	attempts map[point]*attempt
	progress func(tried int)
}

// search offers settings for each goal that today's leave open. What ends a shortage comes first, and the rest by
// their score.
func (t *Tuning) search(progress func(int)) {
	s := &search{space: spaceOf(t), attempts: map[point]*attempt{}, progress: progress}
	today := t.todaysRisks()
	t.Short = today.short() || s.outgrownNow()
	if t.Short && !s.offer(s.mended()) && today.inTrouble() {
		s.offer(s.eased())
	}
	safer := len(t.Candidates)
	s.offer(s.cheaper())
	if today.flaps() {
		s.offer(s.calmer())
	}
	slices.SortStableFunc(t.Candidates[safer:], func(x, y Candidate) int { return cmp.Compare(x.score, y.score) })
	t.Tried = len(s.attempts)
}

func (s *search) try(p estimate) *attempt {
	if a, tried := s.attempts[p.point]; tried {
		return a
	}
	s.attempts[p.point] = nil
	s.progress(len(s.attempts))
	if r, err := s.TryAnyCount(s.change(p.point)); err == nil {
		r.Forget()
		s.attempts[p.point] = &attempt{r, s.score(r) * s.surcharge(p.point)}
	}
	return s.attempts[p.point]
}

// offer reports whether some settings reach the goal. They may have been offered for another already.
func (s *search) offer(g goal) bool {
	best, refusal := s.best(g)
	s.Refusal = cmp.Or(s.Refusal, refusal)
	if best == nil {
		return false
	}
	// A candidate that comes before it and reaches the same goal leaves nothing to choose.
	covers := func(c Candidate) bool { return c.Rerun == best.Rerun || s.reaches(&attempt{c.Rerun, c.score}, g) }
	if !slices.ContainsFunc(s.Candidates, covers) {
		short := risks{&best.Figures}.short()
		s.Candidates = append(s.Candidates, Candidate{Rerun: best.Rerun, Goal: g.name, Short: short, score: best.score})
	}
	return true
}

// best goes through the whole space, but backtests only the points whose estimate could beat the best so far. Along a
// ladder it stops at the first target that is not safe enough, since a higher one is less so. The refusal, unless nil,
// is that of better settings.
func (s *search) best(g goal) (best *attempt, refusal *admission.Refusal) {
	var refused *attempt
	for _, ladder := range s.ladders {
		for _, p := range ladder {
			if p.leastScore >= g.mostScore || p.leastRequested > g.mostRequested {
				continue
			}
			a := s.try(p)
			if a == nil || !s.noRiskier(a) || g.name == report.Safer && !g.reached(risks{&a.Figures}) {
				break
			}
			if !s.reaches(a, g) {
				continue
			}
			if r := s.refusal(a.Rerun); r == nil {
				best, g.mostScore = a, a.score
			} else if refused == nil || a.score < refused.score {
				refused, refusal = a, r
			}
		}
	}
	if refused != nil && refused.score >= g.mostScore {
		refusal = nil
	}
	return best, refusal
}

func (s *search) noRiskier(a *attempt) bool {
	return risks{&a.Figures}.noRiskier(s.todaysRisks(), s.Throttled())
}

func (s *search) reaches(a *attempt, g goal) bool {
	r, today := risks{&a.Figures}, s.Today()
	// Where today's pods have little headroom, almost anything is no riskier. Only ample headroom may be spent.
	ample := !r.short() && r.headroom() >= ampleWithHPA
	presses := !ample && (a.Request < today.Request || a.Target > today.Target)
	return a.score < g.mostScore && s.requestedBy(a.Rerun) <= g.mostRequested && g.reached(r) &&
		r.asCalm(s.todaysRisks()) && !presses
}
