package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const schedulerSecurePort = "10999"

// newGuardedScheduler starts a scheduler that accepts only the kubeconfig's token, and rejects other requests with the
// given status code. It returns the plugin, and a counter of the requests that carried credentials.
func newGuardedScheduler(t *testing.T, denialCode int) (live plugintest.Program, credentials *atomic.Int64) {
	t.Helper()
	const token = "token-of-the-kubeconfig"
	server := fakeapi.Config{TLS: true, Token: token}.Start(t, readFile(t, shopFile), readFile(t, schedulerFile))
	credentials = new(atomic.Int64)
	scheduler := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorization := r.Header.Get("Authorization")
		if authorization != "" {
			credentials.Add(1)
		}
		if authorization != "Bearer "+token {
			w.WriteHeader(denialCode)
			return
		}
		_, _ = fmt.Fprintf(w, "process_cpu_seconds_total 1\nworkqueue_adds_total{name=\"volumes\"} 1\n")
	}))
	server.Handle("/portforward", fakeapi.PortForward(t, schedulerSecurePort, scheduler))
	return pluginFor(t, server), credentials
}

func TestNoTokenCrossesTheForwardWithoutTheFlag(t *testing.T) {
	t.Parallel()
	for _, denialCode := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		live, credentials := newGuardedScheduler(t, denialCode)
		plugintest.Contains(t, live.Text(t, "control-plane", "scheduler", "--sample=1s"),
			"your token, which was not sent", "Pass --insecure-forward-token")
		if count := credentials.Load(); count > 0 {
			t.Errorf("the pod got credentials %d times", count)
		}
	}
}

func TestTheTokenCrossesTheForwardWithTheFlag(t *testing.T) {
	t.Parallel()
	live, _ := newGuardedScheduler(t, http.StatusForbidden)
	r := reportOf(t, live, "control-plane", "scheduler", "--sample=1s", "--insecure-forward-token")
	if len(r.Gaps) > 0 || len(r.Components) != 1 || len(r.Components[0].Queues) != 1 {
		t.Errorf("got %+v", r)
	}
}
