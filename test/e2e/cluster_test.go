//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// idleDeployment has no pods, so that changing it costs only the controller.
const idleDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {replicas: 0, selector: {matchLabels: {app: app}},
	template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: "lab.test/burn:1"}]}}}}`

func TestANodesRequestsMatchKubectls(t *testing.T) {
	t.Parallel()
	needScenarios(t)
	described := regexp.MustCompile(`\n  cpu +(\d+m?) \(`)
	await(t, "node", func(r report) bool {
		n := r.Nodes[0]
		match := described.FindStringSubmatch(kubectl.Text(t, "describe", "node", n.Name))
		total := resource.MustParse(match[1])
		return (plugintest.Is(n.RequestedMillicores, total.MilliValue()) || plugintest.Is(n.DescribedRequestedMillicores, total.MilliValue())) && n.OutsidePodsMillicores != nil
	})
	awaitText(t, "pod -n shop unit-slip", "short.")
	if code := plugin.Run(t, "node", "--node-budget=100m", "--fail-on=warning").Code; code != 3 {
		t.Errorf("exit %d over the budget", code)
	}
}

// repeat calls the API server at a fixed pace until the test ends.
func repeat(t *testing.T, every time.Duration, as rest.ImpersonationConfig, call func(rest.Interface, int) *rest.Request) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	config.QPS, config.Impersonate, config.NegotiatedSerializer = -1, as, scheme.Codecs.WithoutConversion()
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		pace := time.NewTicker(every)
		defer pace.Stop()
		for i := 0; t.Context().Err() == nil; i++ {
			call(client, i).Do(t.Context()) // a failure shows as a missing finding
			<-pace.C
		}
	}()
}

func TestAPatchLoopIsAHotLoop(t *testing.T) {
	namespace := newNamespace(t, "hot", idleDeployment)
	repeat(t, time.Second/5, rest.ImpersonationConfig{}, func(client rest.Interface, i int) *rest.Request {
		return client.Patch(types.MergePatchType).AbsPath("/apis/apps/v1/namespaces", namespace, "deployments/app").
			Body(fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"annotations": {"n": "%d"}}}}}`, i))
	})
	await(t, "control-plane controller-manager", func(r report) bool {
		return slices.ContainsFunc(r.Findings, func(f plugintest.Finding) bool {
			return f.ID == "controller-hot-loop" && strings.Contains(f.Summary, "Queue deployment ")
		})
	})
}

func TestAListLoopIsNamed(t *testing.T) {
	repeat(t, time.Millisecond, rest.ImpersonationConfig{UserName: "noisy", Groups: []string{"system:masters"}}, func(client rest.Interface, _ int) *rest.Request {
		return client.Get().AbsPath("/api/v1/pods")
	})
	namesClients := serverMinor(t) >= 28
	await(t, "control-plane apiserver --sample=5s", func(r report) bool {
		api := r.Components[0]
		return len(api.APICalls) > 0 && api.APICalls[0].Verb+" "+api.APICalls[0].Resource == "LIST pods" &&
			(!namesClients || r.Finding("apiserver-heavy-client") != nil && api.Clients[0].User == "noisy")
	})
}

// The token is one that the controller manager accepts, so a refusal shows that it was never sent.
func TestNoTokenCrossesTheForwardWithoutTheFlag(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "token", `{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
		metadata: {name: token, annotations: {kubernetes.io/service-account.name: default}}}`)
	for _, role := range []string{"cpuwhy-nodes", "cpuwhy-control-plane"} {
		grant(t, "system:serviceaccount:"+namespace+":default", namespace, role)
	}
	var token string
	eventually(t, time.Minute, func() error {
		result := kubectl.Run(t, "-n", namespace, "get", "secret", "token", "-o", "go-template={{.data.token | base64decode}}")
		token = result.Stdout
		return failure(result)
	})
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &api.AuthInfo{Token: token}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*config, path); err != nil {
		t.Fatal(err)
	}
	args, wantGaps := "control-plane --sample=2s --kubeconfig="+path, 0
	if serverMinor(t) < 28 {
		wantGaps = 1 // the clients
	}
	const manager = 2
	await(t, args+" --insecure-forward-token", func(r report) bool {
		return len(r.Components) == 4 && len(r.Components[manager].Queues) > 0 && len(r.Gaps) == wantGaps
	})
	await(t, args, func(r report) bool {
		if len(r.Components[manager].Queues) > 0 {
			t.Fatal("the controller manager answered, so the token was sent")
		}
		return strings.Contains(fmt.Sprint(r.Gaps), "--insecure-forward-token")
	})
}
