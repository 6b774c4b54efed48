//go:build unix

package cli

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
)

// checkExitsOn sends the signal once, and checks that the plugin exits as interrupted although its output is still
// unread.
func (s runningPlugin) checkExitsOn(t *testing.T, signal syscall.Signal) {
	t.Helper()
	if err := s.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	_ = s.Wait()
	if s.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("%q ended with %s", s.Args[1:], s.ProcessState)
	}
}

func TestOneSignalEndsASearch(t *testing.T) {
	t.Parallel()
	// The output is larger than the terminal's buffer, so the plugin cannot finish before the signal arrives.
	s, _ := start(t, plugin, true, "hpa", "--demo", "steady", "--tune", "-o", "json")
	s.readUntil(t, "\r")
	s.checkExitsOn(t, syscall.SIGINT)
}

func TestOneSignalEndsOutputThatNobodyReads(t *testing.T) {
	t.Parallel()
	s, _ := start(t, plugin, false, "pod", "-o", "json", "-f", largeSnapshot(t, 10, 100))
	s.readUntil(t, "{")
	s.checkExitsOn(t, syscall.SIGINT)
}

func TestOneSignalEndsALoginOrADiscovery(t *testing.T) {
	t.Parallel()
	server := fakeapi.Config{TLS: true}.Start(t)
	asked := make(chan struct{}, 100)
	server.Handle("/api", func(w http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		fakeapi.Hang(w, r)
	})
	s, _ := start(t, pluginFor(t, server), false, "pod", "widget/api")
	<-asked
	s.checkExitsOn(t, syscall.SIGTERM)

	path := server.Kubeconfig(t)
	config, err := clientcmd.LoadFromFile(path)
	if err != nil {
		t.Fatal(err)
	}
	config.AuthInfos["fake"] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		// The credential plugin runs until the test ends.
		Command: "sh", Args: []string{"-c", "while echo waiting >&2; do sleep 1; done"},
	}}
	if err := clientcmd.WriteToFile(*config, path); err != nil {
		t.Fatal(err)
	}
	for _, args := range []string{"api", "hpa api", "widget api", "control-plane", "node -w"} {
		s, _ := start(t, plugin.With("KUBECONFIG="+path, "KUBERC=off"), false, strings.Fields(args)...)
		s.readUntil(t, "waiting")
		s.checkExitsOn(t, syscall.SIGTERM)
	}
}
