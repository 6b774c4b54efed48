//go:build e2e

package e2e

import (
	"errors"
	"io"
	"log"
	"net/http/httputil"
	"net/url"
	"regexp"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cpuwhy/kubectl-cpuwhy/test/faults"
)

// Only a real server answers in protobuf, expires tokens of its own form, and has new pods' ReplicaSets to read.
// This test is not parallel, because it would starve the others' workloads.
func TestEachFaultBeforeARealServer(t *testing.T) {
	needScenarios(t)
	await(t, "hpa -n shop steady", reads(1, 70))
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	config.NextProtos = []string{"http/1.1"} // for the port-forward's upgrade
	transport, transportErr := rest.TransportFor(config)
	address, addressErr := url.Parse(config.Host)
	if err := errors.Join(transportErr, addressErr); err != nil {
		t.Fatal(err)
	}
	server := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(address) }, Transport: transport, ErrorLog: log.New(io.Discard, "", 0)}
	matrix := faults.Matrix{Plugin: plugin, Server: server, Stable: regexp.MustCompile(`^//(pods|components)/.*/(request|limit|nodeCapacity)Millicores$|/maxReplicas$`)}
	t.Logf("%d cases", matrix.Try(t, "pod -n shop deploy/steady")+matrix.Try(t, "control-plane scheduler --sample=1s"))
}
