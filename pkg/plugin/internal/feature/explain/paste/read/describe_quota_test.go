package read_test

import (
	"strings"
	"testing"
)

func TestDescribeQuota(t *testing.T) {
	const header = "Name: team\nNamespace: shop\nResource Used Hard\n-------- ---- ----\n"
	run(t,
		is("full", header+"limits.cpu 4 4\nrequests.cpu 500m 2\nsecrets 3 10\n",
			"^Quota shop/team is used up on limits.cpu (4000m of 4000m)", "1500m of 2000m of requests.cpu left"),
		is("with room", header+"cpu 1500m 2\n", "^Quota shop/team has 500m of 2000m of cpu left", "!used up"),
		is("full of pods", header+"pods 10 10\nlimits.cpu 1 8\n", "used up on pods (10 of 10)"),
		// kubectl describe leaves out a scopeSelector, so no text shows that a quota covers every pod.
		is("with a scope", strings.Replace(header, "Resource", "Scopes: BestEffort\nResource", 1)+"pods 10 10\n",
			"so new pods that count against it are refused"),
		is("two, on one line", "Name: a Resource Used Hard --- --- --- cpu 2 2 Name: b Resource Used Hard cpu 1 2",
			"Quota a is used up", "Quota b has 1000m"),
	)
}
