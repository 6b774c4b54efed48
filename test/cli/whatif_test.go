package cli

import (
	"strings"
	"testing"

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
			if isLive := !strings.Contains(args, "-f "); plugintest.Is(o.Fits, true) != isLive {
				t.Errorf("%s: fits is %v", args, o.Fits)
			}
		}
		plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--what-if=limit=2"),
			"Cannot tell throttled", "true demand is unknown")
		plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--what-if=limit=none"), "Loses throttled")
	})
}

func TestWhatIfOnManifestsAlone(t *testing.T) {
	t.Parallel()
	deployment, hpa := shopManifests(t)
	hpa, _, _ = strings.Cut(hpa, "status:")
	text := plugin.Reading(deployment+"---\n"+hpa).Text(t, "pod", "-f", "-", "--what-if=request=1,target=95")
	plugintest.Contains(t, text, "Gains hpa-target-unreachable", "requested in all 800m 2000m")
}

func TestWhatIfMistakes(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"deploy/steady --what-if=cpu=1":         "like request=200m,limit=1",
		"deploy/steady --what-if=request=1Gi":   "like request=200m",
		"deploy/steady --what-if=load=NaN":      "like load=1.5",
		"deploy/steady --what-if=replicas=0":    "like replicas=4",
		"deploy/steady --what-if=load=1,load=2": "given twice",
		"deploy/steady --what-if=request=2":     "above a limit of 500m",
		"deploy/blind --what-if=request=1":      "need -c",
		"deploy/bursty --what-if=target=50":     "needs an HPA",
	} {
		plugin.Fails(t, strings.Fields("pod --demo "+args), want)
	}
}
