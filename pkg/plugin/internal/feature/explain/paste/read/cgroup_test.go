package read_test

import "testing"

func TestCgroupFiles(t *testing.T) {
	run(t,
		is("v2", sample(t, "cgroup-v2"), "30% of its 4000", "95.5s", "500m limit allows 50ms"),
		is("v1, twice", sample(t, "cgroup-v1-twice"), "50% of its 200 active periods between the readings, for 2.5s"),
		is("impossible", "nr_periods 10\nnr_throttled 20\n", "more throttled periods than periods"),
	)
}
