//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// These tests do not run in parallel, because each of them loads and measures the same control plane.

// idleDeployment has no pods, so that changing it causes work only for the Deployment controller.
const idleDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: 0
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec: {containers: [{name: app, image: "lab.test/burn:1"}]}`

// newClient returns a client without a rate limit, which impersonates the user as a member of system:masters.
func newClient(t *testing.T, user string) rest.Interface {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	config.QPS = -1
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// repeat sends requests in the background until the test ends. It sends one at a time, and at most one per interval.
func repeat(t *testing.T, interval time.Duration, request func(count int) *rest.Request) {
	var loop sync.WaitGroup
	t.Cleanup(loop.Wait)
	loop.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for count := 0; t.Context().Err() == nil; count++ {
			request(count).Do(t.Context()) // A failed request shows up as a missing finding.
			<-ticker.C
		}
	})
}

func TestAListLoopIsNamed(t *testing.T) {
	client := newClient(t, "noisy")
	repeat(t, time.Millisecond, func(int) *rest.Request { return client.Get().AbsPath("/api/v1/pods") })
	waitForReport(t, "control-plane apiserver --sample=5s", func(r report) bool {
		api := r.Components[0]
		if busiest := api.APICalls[0]; busiest.Verb != "LIST" || busiest.Resource != "pods" {
			return false
		}
		namesClients := serverMinor >= 28
		return !namesClients || r.Finding("apiserver-heavy-client") != nil && api.Clients[0].User == "noisy"
	})
}

func TestAPatchLoopIsAHotLoop(t *testing.T) {
	const patch = `{"spec": {"template": {"metadata": {"annotations": {"count": "%d"}}}}}`
	path := "/apis/apps/v1/namespaces/" + newNamespace(t, "hot", idleDeployment) + "/deployments/app"
	client := newClient(t, "restless")
	repeat(t, time.Second/5, func(count int) *rest.Request {
		return client.Patch(types.MergePatchType).AbsPath(path).Body(fmt.Appendf(nil, patch, count))
	})
	waitForReport(t, "control-plane controller-manager --sample=5s", func(r report) bool {
		return slices.ContainsFunc(r.Findings, func(f plugintest.Finding) bool {
			return f.ID == "controller-hot-loop" && strings.Contains(f.Summary, "Queue deployment ")
		})
	})
}
