package advise

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/admit"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// mostClimbs bounds the time that one goal takes.
const mostClimbs = 8

// attempt is one point, backtested.
type attempt struct {
	*whatif.Rerun
	point   point
	refusal *admit.Refusal
}

type search struct {
	*space
	// attempts are in the order of their making, so that the outcome does not depend on which ended first.
	attempts []attempt
	seen     map[string]bool
	progress func(tried int)
}

// search tries a grid, and climbs from the best of it for each goal. Only the earlier part of the history steers
// that. The later part, and the whole, can then strike settings out.
func (t *Tuning) search(progress func(int)) {
	today := &t.Today().Whole
	t.Short = isShort(today)
	s := &search{space: spaceOf(t), seen: map[string]bool{"": true}, progress: progress}
	s.try(s.seeds())

	if t.Short {
		t.Short = !s.offer(safe) && (!inTrouble(today) || !s.offer(safer))
	}
	if s.offer(cheaper); !inTrouble(today) {
		slices.Reverse(t.Candidates)
	}
	if restless(today) {
		s.offer(calmer)
	}
	t.Tried = len(s.attempts)
}

func (s *search) try(points []point) {
	var fresh []attempt
	for _, p := range points {
		if settings := s.change(p).Settings(); !s.seen[settings] && s.plausible(p) {
			s.seen[settings], fresh = true, append(fresh, attempt{point: p})
		}
	}
	var running errgroup.Group
	running.SetLimit(runtime.GOMAXPROCS(0))
	for i := range fresh {
		running.Go(func() (err error) {
			a := &fresh[i]
			if a.Rerun, err = s.TryAnyCount(s.change(a.point)); err == nil {
				a.refusal = s.refusal(a.Rerun)
				a.Forget()
			}
			return nil
		})
		s.progress(len(s.attempts) + i + 1)
	}
	_ = running.Wait()
	s.attempts = append(s.attempts, slices.DeleteFunc(fresh, func(a attempt) bool { return a.Rerun == nil })...)
}

// offer reports whether some settings reach the goal. They may have been offered for another already.
func (s *search) offer(g goal) bool {
	admitted := func(a attempt) bool { return a.refusal == nil }
	for climbs, tried := 0, 0; climbs < mostClimbs && tried < len(s.attempts); climbs++ {
		tried = len(s.attempts)
		ranked := s.ranked(g)
		if best := slices.IndexFunc(ranked, admitted); best >= 0 {
			s.try(s.around(ranked[best].point))
		}
	}
	for _, a := range s.ranked(g) {
		later, whole := s.compare(&a.Later, &s.Today().Later), s.compare(&a.Whole, &s.Today().Whole)
		if !later.noRiskier() || !g.holds(later) || !whole.noRiskier() || !g.reached(whole) {
			continue
		}
		if !admitted(a) {
			s.Wall = cmp.Or(s.Wall, a.refusal)
			continue
		}
		if !slices.ContainsFunc(s.Candidates, func(c Candidate) bool { return c.Rerun == a.Rerun }) {
			s.Candidates = append(s.Candidates, Candidate{Rerun: a.Rerun, Goal: g.name})
		}
		return true
	}
	return false
}

func (s *search) compare(run, today *measure.RunFigures) comparison {
	return comparison{run, today, s.Past.Load.CappedSeconds >= troubling*s.Past.Load.KnownSeconds}
}

// ranked are those that reach the goal in the earlier part, cheapest first.
func (s *search) ranked(g goal) []attempt {
	reaching := slices.DeleteFunc(slices.Clone(s.attempts), func(a attempt) bool {
		c := s.compare(&a.Earlier, &s.Today().Earlier)
		// Where today's pods are short already, almost anything is no riskier.
		presses := isShort(&a.Earlier) && (a.Request < s.Today().Request || a.Target > s.Today().Target)
		return presses || !c.noRiskier() || !g.reached(c) || !s.fewEnough(a.point, a.Earlier.MeanReplicas)
	})
	slices.SortStableFunc(reaching, func(x, y attempt) int { return cmp.Compare(s.price(x), s.price(y)) })
	return reaching
}

// price adds to the cost for each setting that changes, so that each has to earn its place; for a restart; and for
// more pods, which take memory.
func (s *search) price(a attempt) float64 {
	const perSetting, forRestart, perDoubling = 0.02, 0.04, 0.15
	surcharge := perSetting*float64(strings.Count(a.Change.Settings(), "=")) +
		perDoubling*max(0, math.Log2(a.Earlier.MeanReplicas/s.Today().Earlier.MeanReplicas))
	if a.Change.EditsPods() {
		surcharge += forRestart
	}
	return costOf(&a.Earlier) * (1 + surcharge)
}
