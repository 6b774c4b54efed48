package cli

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestNowIsTheAPIServers(t *testing.T) {
	t.Parallel()
	// Its pod b started 20 seconds before the sample, and was Ready for only the last 5 of them.
	shop := readFile(t, shopFile)
	before, podB, _ := strings.Cut(shop, "name: api-7f-b\n")
	young := strings.NewReplacer(
		"2026-02-01T00:00:05Z", "2026-03-01T11:59:55Z", "2026-02-01T00:00:0", "2026-03-01T11:59:4")
	server := fakeapi.New(t, before+"name: api-7f-b\n"+young.Replace(podB))
	now := time.Unix(shopSampledAt+5, 0)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, server http.HandlerFunc) {
		date := now
		if strings.Contains(r.URL.Path, "/proxy/") || strings.Contains(r.URL.Path, "metrics.k8s.io") {
			date = now.Add(24 * time.Hour) // the clock of another machine
		}
		w.Header().Set("Date", date.UTC().Format(http.TimeFormat))
		server(w, r)
	})
	live := pluginFor(t, server)
	for _, command := range []string{"hpa", "pod"} {
		hpa := reportOf(t, live, command, "deploy/api").HPAs[0]
		plugintest.Figure(t, "utilization", hpa.Metrics[0].Utilization, 75)
		plugintest.Figure(t, "proposedReplicas", hpa.ProposedReplicas, 2)
	}
}
