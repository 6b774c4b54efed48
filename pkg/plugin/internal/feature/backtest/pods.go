package backtest

import (
	"slices"
	"sort"
)

// fleet is the pods of a backtest. They are alike but for their age, so only the young ones are told apart.
type fleet struct {
	settled int32
	// young are oldest first.
	young []cohort
}

// cohort is pods that become Ready together, at a second of the backtest.
type cohort struct {
	readyAt float64
	pods    int32
}

func (f *fleet) size() int32 {
	pods := f.settled
	for _, c := range f.young {
		pods += c.pods
	}
	return pods
}

// resize takes the youngest away first, as a ReplicaSet does.
func (f *fleet) resize(pods int32, readyAt float64) {
	surplus := f.size() - pods
	if surplus < 0 {
		f.young = append(f.young, cohort{readyAt, -surplus})
	}
	for ; surplus > 0 && len(f.young) > 0; f.young = f.young[:len(f.young)-1] {
		if last := &f.young[len(f.young)-1]; last.pods > surplus {
			last.pods -= surplus
			return
		}
		surplus -= f.young[len(f.young)-1].pods
	}
	f.settled -= max(surplus, 0)
}

// replace swaps settled pods for ones that have just become Ready.
func (f *fleet) replace(pods int32, now float64) {
	if pods = min(pods, f.settled); pods > 0 {
		i := sort.Search(len(f.young), func(i int) bool { return f.young[i].readyAt >= now })
		f.settled, f.young = f.settled-pods, slices.Insert(f.young, i, cohort{now, pods})
	}
}

// settle stops telling apart the pods that were Ready by a time.
func (f *fleet) settle(readyBy float64) {
	for len(f.young) > 0 && f.young[0].readyAt <= readyBy {
		f.settled, f.young = f.settled+f.young[0].pods, f.young[1:]
	}
}
