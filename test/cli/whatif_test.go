package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestWhatIfOnAClusterAndOnFiles(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding)
		for _, args := range []string{"hpa api", "pod deploy/api", "pod api-7f-a", "hpa -f " + shopFile} {
			w := reportOf(t, live, strings.Fields(args+" --what-if=request=200m --what-if=target=80")...).WhatIf
			o := w.Outcomes[0]
			plugintest.Figure(t, args+": utilization", w.HPAs[0].Metrics[0].Utilization, 160)
			if o.Settled.Replicas != 4 || o.Settled.TotalRequestedMillicores != 800 {
				t.Errorf("%s: got %+v", args, w)
			}
			isLive := !strings.Contains(args, "-f ")
			if plugintest.Is(o.Fits, true) != isLive {
				t.Errorf("%s: fits is %v", args, o.Fits)
			}
		}
		plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--what-if=limit=2"),
			"May remain throttled", "true demand is unknown")
		plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--what-if=limit=none"), "Would end throttled")
	})
}

func TestWhatIfOnManifestsAlone(t *testing.T) {
	t.Parallel()
	deployment, hpa := shopManifests(t)
	hpa, _, _ = strings.Cut(hpa, "status:")
	text := plugin.WithStdin(deployment+"---\n"+hpa).Text(t, "pod", "-f", "-", "--what-if=request=1,target=95")
	plugintest.Contains(t, text, "Would cause hpa-target-unreachable", "requested in all 800m 2000m")
}

func TestWhatIfMistakes(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"deploy/steady --what-if=cpu=1":         "like request=200m,limit=1",
		"deploy/steady --what-if=request=1Gi":   "like request=200m",
		"deploy/steady --what-if=load=NaN":      "like load=1.5",
		"deploy/steady --what-if=replicas=0":    "like replicas=4",
		"deploy/steady --what-if=load=1,load=2": "given twice",

		"deploy/blind --what-if=request=1":  "need -c",
		"deploy/bursty --what-if=target=50": "needs an HPA",
	} {
		plugin.Fails(t, strings.Fields("pod --demo "+args), want)
	}
}

// Without a change, workload steady is healthy. It has two pods at 42% of their request, and an HPA with 2 to 6
// replicas and a target of 75%.
func TestFailOnCountsWhatAChangeWouldBring(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"hpa steady --what-if=load=1.5":          "",
		"pod deploy/steady --what-if=target=900": "nothing today; hpa-target-unreachable with the change",
		"hpa steady --what-if=load=8":            "nothing today; hpa-at-max with the change",
		// The finding near-limit is about a pod. It counts although the HPA's view does not show it.
		"hpa steady --what-if=load=30": "nothing today; near-limit and hpa-at-max",
		// This finding counts although it lasts only until the HPA has scaled up.
		"pod deploy/steady --what-if=load=10": "nothing today; near-limit",
		"hpa capped --what-if=target=900":     "hpa-at-max today;",
	} {
		result := plugin.Run(t, strings.Fields(args+" --demo --fail-on=warning")...)
		passed := result.Code == 0 && result.Stderr == ""
		tripped := result.Code == 3
		if want == "" && !passed || want != "" && !tripped {
			t.Errorf("%s: got %+v", args, result)
		}
		plugintest.Contains(t, result.Stderr, want)
	}
	plugin.Text(t, "hpa", "steady", "--demo", "--what-if=target=900", "--fail-on=critical")
}

func TestRowsShowTheWhatIf(t *testing.T) {
	t.Parallel()
	for args, want := range map[string][]string{
		"pod --sort-by=cpu": {
			"api-7f-b 680m 170% 68% 340% ? above-request",
			"api-7f-a 600m 150% 60% 300% ? above-request",
		},
		"hpa": {"api cpu 160%/50% 2-10 2 4 scaling up"},
	} {
		got := rowsOf(plugin.Text(t, strings.Fields(args+" --no-headers --what-if=load=2 -f "+shopFile)...))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", args, diff)
		}
	}
}

// In sampled.yaml, --sample measured api-0 at 150m, while the metrics API reports 50m for both api-0 and api-1. Each
// pod has a request of 100m and a limit of 200m.
func TestAWhatIfStartsFromTheSample(t *testing.T) {
	t.Parallel()
	for load, want := range map[string]struct {
		usage       int64
		utilization int
	}{"1": {150, 100}, "0.5": {75, 50}, "1.2": {180, 120}} {
		w := reportOf(t, plugin, "pod", "api-0", "-f", scenesDir+"/sampled.yaml", "--what-if=load="+load).WhatIf
		plugintest.Figure(t, "use at load "+load, w.Pods[0].UsageMillicores, want.usage)
		plugintest.Figure(t, "utilization at load "+load, w.HPAs[0].Metrics[0].Utilization, want.utilization)
	}
}
