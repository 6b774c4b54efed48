package read_test

import "testing"

func TestGetHPA(t *testing.T) {
	row := func(targets string) string { return "api Deployment/api " + targets + " 2 9 3 4d\n" }
	const header = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\n"
	run(t,
		is("each layout", sample(t, "get-hpa"), "^HPA shop/capped stays at 2", "Of 7 HPAs", "memory is at 1022%"),
		is("two unlabelled", row("30%/80%, 95%/80%"), "Which of the HPA's percentages is CPU"),
		is("one unlabelled", row("30%/80%"), "assumed The HPA's unlabelled percentage is CPU"),
		is("more than it shows", row("cpu: 30%/80% + 1 more..."), "another may decide"),
		is("an average may be CPU", row("499m/600m"), "What metric #1 is", "!does not look at CPU"),
		is("an outside average", "api Deployment/api 14286m/10 (avg) 1 20 7 4d\n", "from 7 to 10 replicas",
			"100 / 10 = 10."),
		is("unknown", row("cpu: <unknown>/80%"), "^HPA api has no reading of CPU", "several causes"),
		is("cut off", "api Deployment/api cpu: 300%/80%", "^HPA api reports that CPU is at 300%", "3.8 times"),
		is("masked alike", header+"xxx Deployment/xxx cpu: 190%/70% 2 6 6 9d\n"+
			"xxx Deployment/xxx cpu: 9%/70% 2 6 2 9d\n"+
			"<app> Deployment/*** cpu: 9%/70% 2 6 2 9d\n", "Of 3 HPAs", "[hpa-at-max]"),
		is("blacked out", "[redacted] Deployment/[redacted] cpu: 9%/70% 2 6 2 9d\n"+
			"███ Deployment/███ cpu: 9%/70% 2 6 2 9d\n", "Of 2 HPAs"),
		is("damaged", header+row("cpu: 9%/70%")+"<my app> Deployment/<my app> cpu: 190%/70% 2 6 6 9d\n",
			"line 3, which could not be read", "^HPA api "),
		is("without its names", "cpu: 120%/60% 2 20 8 3d\n", "^The HPA scales up from 8 to 16"),
		is("a cell in a sentence", "My HPA went from 5%/50% to `305%/50%`. Why?",
			"^The HPA reports that CPU is at 305% of the request", "may use more than it requests"),
		is("an unknown one", "It stays at <unknown>/50%.", "^The HPA has no reading of CPU"),
		is("no cell", "We split the traffic 80%/20% between them.", "^nothing in the text was recognised"),
	)
}
