package read_test

import "testing"

func TestCAdvisor(t *testing.T) {
	const labels = `{container="app", namespace="shop", pod="web-0"} `
	run(t,
		is("two scrapes", sample(t, "cadvisor"),
			"^The cgroup of shop/web-0/app was throttled in 50% of its 200 active periods over the last 20s",
			"uses 45m between the readings, 45% of its limit", "[throttled]", "0% 10m ? shop/web-0/proxy", "!POD"),
		is("a table in Prometheus", "container_cpu_cfs_periods_total"+labels+"\n1000\n"+
			"container_cpu_cfs_throttled_periods_total"+labels+"\n300\n",
			"30% of its 1000 active periods since it started"),
		is("one total is no rate", "container_cpu_usage_seconds_total"+labels+"1.5e+03\n", "only totals", "!1500"),
	)
}
