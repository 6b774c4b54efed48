package read_test

import "testing"

func TestK9s(t *testing.T) {
	const old = "│ NAMESPACE↑ NAME PF READY RESTARTS STATUS CPU MEM %CPU/R %CPU/L %MEM/R %MEM/L IP NODE AGE │\n"
	run(t,
		is("pods", sample(t, "k9s"), "^Pod shop/busy-7858f49484-49zlw is close to its CPU limit", "[near-limit]",
			"worked out from the truncated percentages of k9s"),
		is("older columns", old+"│ shop web-0 ● 1/1 0 Running 300↑ 50 150 30 77 4 10.0.0.1 n1 2d │\n",
			"^Pod shop/web-0 uses 300m. That is 150% of its request and 30% of its limit", "request ~200m"),
		is("only some limits", old+"│ shop web-0 ● 2/2 0 Running 300 50 150 600 77 4 10.0.0.1 n1 2d │\n",
			"adds up only the limits that exist", "!near-limit"),
		is("nodes", "NAME↑ STATUS ROLE TAINTS VERSION PODS CPU CPU/A %CPU MEM\n"+
			"n1 Ready worker 0 v1.34.3 25 812 1900 42 969\n",
			"^Node n1 uses 812m, 42% of its allocatable"),
		is("no header", "│ web-0 ● 1/1   Running   0   300   150   30 │\n", "^line 1 could not be read"),
	)
}
