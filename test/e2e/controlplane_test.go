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

// These tests are not parallel: each loads and measures the control plane, of which there is only one.

// idleDeployment has no pods, so that changing it costs only the controller.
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

// newClient has no rate limit, and acts as an administrator of this name.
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

// repeat sends requests, one at a time and at most at this pace, until the test ends.
func repeat(t *testing.T, every time.Duration, request func(count int) *rest.Request) {
	var loop sync.WaitGroup
	t.Cleanup(loop.Wait)
	loop.Go(func() {
		pace := time.NewTicker(every)
		defer pace.Stop()
		for count := 0; t.Context().Err() == nil; count++ {
			request(count).Do(t.Context()) // a failure shows as a missing finding
			<-pace.C
		}
	})
}

func TestAListLoopIsNamed(t *testing.T) {
	client := newClient(t, "noisy")
	repeat(t, time.Millisecond, func(int) *rest.Request { return client.Get().AbsPath("/api/v1/pods") })
	await(t, "control-plane apiserver --sample=5s", func(r report) bool {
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
	await(t, "control-plane controller-manager --sample=5s", func(r report) bool {
		return slices.ContainsFunc(r.Findings, func(f plugintest.Finding) bool {
			return f.ID == "controller-hot-loop" && strings.Contains(f.Summary, "Queue deployment ")
		})
	})
}
