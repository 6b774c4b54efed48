package read_test

import (
	"strings"
	"testing"
)

func TestAlerts(t *testing.T) {
	throttled := func(percent string) string {
		return percent + "% throttling of CPU in namespace shop for container app in pod web-0.\n"
	}
	run(t,
		is("throttling", sample(t, "alert"), "^Container app of pod shop/web-0 ran out of its CPU limit in 62%",
			"[throttled]"),
		is("in HTML", "<td>"+throttled("30.25")+"</td>", "in 30% of the periods"),
		is("too many", strings.Repeat(throttled("30"), 1001), "only the first 1000 are read"),
		is("negligible", throttled("2"), "That is negligible", "!warning"),
		is("beside the pod's settings and use",
			throttled("40")+"web-0 50m 9Mi\n\nresources:\n  limits:\n    cpu: 500m\n",
			"averages only 10% of the limit now, so it works in bursts"),
		is("only its name", "alertname=KubeCPUOvercommit", "^The alert KubeCPUOvercommit is about requests, not use"),
		is("of the limit", "We get paged at 90% of the CPU limit.", "^The alert's 90% is of one container's CPU limit"),
		is("of memory", "An alert says memory is at 90% of the limit.", "!alert's 90%"),
		is("a wish is no alert", "I want to scale at 80% of the limit.", "!alert's 80%"),
	)
}
