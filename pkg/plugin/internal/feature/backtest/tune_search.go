package backtest

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// attempt is the backtest of one point.
type attempt struct {
	*rerun
	// score includes the penalty for differing from today's settings.
	score float64
}

// search looks through a space for the best settings for each goal, and backtests each point at most once.
type search struct {
	*space
	// attempts has an entry for each point that was tried. The entry is nil if the settings cannot be applied.
	attempts map[point]*attempt
	progress func(tried int)
}

// search finds a candidate for each goal that applies to a workload with an HPA. A candidate that ends or eases a
// shortage comes first, and the others follow in the order of their scores.
func (t *tuning) search(progress func(int)) {
	s := &search{space: spaceOf(t), attempts: map[point]*attempt{}, progress: progress}
	today := t.todaysRisks()
	t.short = today.short() || s.exceedsMaxNow()
	if t.short {
		ended := s.offer(s.endShortage())
		if !ended && today.inTrouble() {
			s.offer(s.easeShortage())
		}
	}
	safer := len(t.candidates)
	s.offer(s.cheaper())
	if today.flaps() {
		s.offer(s.calmer())
	}
	slices.SortStableFunc(t.candidates[safer:], func(x, y candidate) int { return cmp.Compare(x.score, y.score) })
	t.tried = len(s.attempts)
}

// tryPoint backtests a point, unless it has done so before. It returns nil if the settings cannot be applied.
func (s *search) tryPoint(p estimate) *attempt {
	if a, tried := s.attempts[p.point]; tried {
		return a
	}
	s.attempts[p.point] = nil
	s.progress(len(s.attempts))
	if r, err := s.tryIgnoringQuota(s.change(p.point)); err == nil {
		r.dropSteps()
		s.attempts[p.point] = &attempt{r, s.score(r) * s.changePenalty(p.point)}
	}
	return s.attempts[p.point]
}

// offer adds the best settings for a goal to the candidates, and reports whether any settings reach the goal.
func (s *search) offer(g goal) bool {
	best, refusal := s.best(g)
	s.refusal = cmp.Or(s.refusal, refusal)
	if best == nil {
		return false
	}
	// Nothing is added if an earlier candidate reaches this goal too.
	covers := func(c candidate) bool { return c.rerun == best.rerun || s.reaches(&attempt{c.rerun, c.score}, g) }
	if !slices.ContainsFunc(s.candidates, covers) {
		short := risks{&best.figures}.short()
		s.candidates = append(s.candidates, candidate{rerun: best.rerun, goal: g.name, short: short, score: best.score})
	}
	return true
}

// best returns the admissible settings that reach the goal with the lowest score, or nil. It goes through the whole
// space, but backtests only the points whose estimate could beat the best score so far. Within a sweep it stops at the
// first target that is not safe enough, since a higher target is even less safe. If the cluster would refuse even
// better settings, it also returns that refusal.
func (s *search) best(g goal) (best *attempt, refusal *admission.Refusal) {
	var refused *attempt
	for _, sweep := range s.sweeps {
		for _, p := range sweep {
			if p.leastScore >= g.maxScore || p.leastRequested > g.maxRequested {
				continue
			}
			a := s.tryPoint(p)
			if a == nil || !s.noRiskier(a) || g.name == report.Safer && !g.reached(risks{&a.figures}) {
				break
			}
			if !s.reaches(a, g) {
				continue
			}
			if r := s.refusalOf(a.rerun); r == nil {
				best = a
				g.maxScore = a.score
			} else if refused == nil || a.score < refused.score {
				refused, refusal = a, r
			}
		}
	}
	if refused != nil && refused.score >= g.maxScore {
		refusal = nil
	}
	return best, refusal
}

func (s *search) noRiskier(a *attempt) bool {
	return risks{&a.figures}.noRiskier(s.todaysRisks(), s.throttled())
}

// reaches reports whether an attempt meets a goal, without scaling more often or leaving too little headroom.
func (s *search) reaches(a *attempt, g goal) bool {
	r := risks{&a.figures}
	today := s.today()
	// If today's pods have little headroom, almost any settings count as no riskier. So a smaller request or a higher
	// target is accepted only if it leaves ample headroom.
	ample := !r.short() && r.headroom() >= ampleWithHPA
	tooTight := !ample && (a.Request < today.Request || a.Target > today.Target)
	return a.score < g.maxScore && s.requestedBy(a.rerun) <= g.maxRequested && g.reached(r) &&
		r.scalesNoMoreOften(s.todaysRisks()) && !tooTight
}
