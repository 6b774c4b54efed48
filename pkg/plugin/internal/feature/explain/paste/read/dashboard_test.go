package read_test

import (
	"strings"
	"testing"
)

func TestDashboard(t *testing.T) {
	const header = " | CPU Usage | CPU Requests | CPU Requests % | CPU Limits | CPU Limits %\n" +
		"-- | -- | -- | -- | -- | --\n"
	const table = "Pod" + header + "api-0 | 0.30 | 0.25 | 120.00% | 2.00 | 15.00%\n"
	const shares = "120% of its request and 15% of its limit"
	run(t,
		is("Markdown", table, "uses 300m", shares),
		is("with tabs", strings.ReplaceAll(table, " | ", "\t"), shares),
		is("a cell on each line", strings.ReplaceAll(table, " | ", "\n"), shares),
		is("empty cells", "Pod"+header+"api-0 | 0.30 |  |  | 2.00 | 15.00%\n", "15% of its limit", "!of its request"),
		is("dashes", "Pod"+header+"api-0 | 0.30 | 0.25 | 120% | - | -\n", "120% of its request", "!of its limit"),
		is("a usage that rounds to 0", "Pod"+header+"api-0 | 0.00 | 0.10 | 3.00% | - | -\n", "uses 3m"),
		is("containers", "Container"+header+"app | 0.30 | 0.25 | 120% | 2 | 15%\nproxy | 0.1 | 0.15 | 67% | 2 | 5%\n",
			"uses 400m", "100% of its request"),
		is("a short row without bars", strings.ReplaceAll("Pod"+header, " | ", " ")+"api-0 0.30 2.00 15%\n",
			"could not be read"),
	)
}
