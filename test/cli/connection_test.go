package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kballard/go-shellquote"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestACommandReachesTheSameClusterAsTheSameUser(t *testing.T) {
	t.Parallel()
	server, _ := newShop(t, fakeapi.Protobuf)
	kubeconfig := "--kubeconfig=" + server.Kubeconfig(t)
	r := reportOf(t, plugin.Patient(), "pod", "api-7f-b",
		kubeconfig, "--token=secret", "--as=jo", "--as-group=on call", "--as-group=dev", "--as-uid=7")
	words, err := shellquote.Split(r.Finding("throttled").Advice[0].Command)
	want := []string{
		"kubectl", "--context=fake", kubeconfig, "--as=jo", "--as-group=on call", "--as-group=dev", "--as-uid=7",
		"-n", "shop", "set", "resources", "deployment/api", "-c", "app", "--limits=cpu=4000m",
	}
	if diff := cmp.Diff(want, words); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestACommandFromAFileKeepsTheFilesContext(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf)
	path := tempFile(t, "saved.json", "")
	live.Text(t, "pod", "deploy/api", "--as=saver", "--save", path)
	r := reportOf(t, plugin, "pod", "-f", path, "--as=reader", "--context=elsewhere")
	plugintest.Contains(t, r.Finding("throttled").Advice[0].Command, "kubectl --context=fake --as=reader -n shop")
}

func TestHintsReachTheSameClusterAsTheSameUser(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf, readFile(t, schedulerFile))
	live.Flags = append(live.Flags, "--context=fake", "--as=$jo")
	const flags = "--context=fake '--as=$jo'"

	plugintest.Contains(t, live.Text(t, "pod", "-n", "kube-system"), "kubectl cpuwhy "+flags+" control-plane")
	plugintest.Contains(t, plugin.Text(t, "node", "-f", scenesDir+"/nodes.yaml", "-o", "wide", "--as=jo"),
		"kubectl --as=jo top pod -A")

	server.Handle(shopSamples, fakeapi.Status(http.StatusServiceUnavailable))
	path := tempFile(t, "saved.json", "")
	plugintest.Contains(t, live.Text(t, "pod", "--save", path), "kubectl "+flags+" describe apiservice")
	if saved := readFile(t, path); strings.Contains(saved, "$jo") {
		t.Errorf("the flags were saved:\n%s", saved)
	}

	server.Close()
	live.Fails(t, []string{"pod"}, "kubectl "+flags+" cluster-info")
}
