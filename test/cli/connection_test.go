package cli

import (
	"net/http"
	"slices"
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
	r := reportOf(t, plugin.WithLongTimeout(), "pod", "api-7f-b",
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

func TestACommandFromADumpRepeatsTheGivenContext(t *testing.T) {
	t.Parallel()
	atMax := plugin.WithStdin(edited(t, readFile(t, shopFile), "maxReplicas: 10", "maxReplicas: 2"))
	r := reportOf(t, atMax, "hpa", "-f", "-", "--context=staging")
	plugintest.Contains(t, r.Finding("hpa-at-max").Advice[0].Command, "kubectl --context=staging -n shop")
}

func TestACommandFromASnapshotReachesOnlyTheClusterThatWasRead(t *testing.T) {
	t.Parallel()
	read, onRead := newShop(t, fakeapi.Protobuf)
	_, onOther := newShop(t, fakeapi.Protobuf) // This server's context has the same name.
	byContext, byServer := tempFile(t, "a.json", ""), tempFile(t, "b.json", "")
	server := "--server=" + read.URL
	onRead.Text(t, "deploy/api", "--save", byContext)
	onOther.Text(t, "deploy/api", "--save", byServer, server)
	for name, c := range map[string]struct {
		plugin plugintest.Program
		args   []string
		want   string
	}{
		"the same kubeconfig":            {onRead, list(byContext), "kubectl --context=fake -n"},
		"a namesake of the context":      {onOther, list(byContext), ""},
		"saved with --server":            {onOther, list(byServer), ""},
		"and opened with it":             {onOther, list(byServer, server), "kubectl " + server + " -n"},
		"and opened with its context":    {onRead, list(byServer, "--context=fake"), "kubectl --context=fake -n"},
		"and opened with another's name": {onOther, list(byServer, "--context=fake"), ""},
	} {
		r := reportOf(t, c.plugin, append(list("-f"), c.args...)...)
		command := r.Finding("throttled").Advice[0].Command
		hasGap := slices.ContainsFunc(r.Gaps, func(g plugintest.Gap) bool {
			return strings.Contains(g.What, "commands")
		})
		wantCommand := c.want != ""
		if !strings.HasPrefix(command, c.want) || (command != "") != wantCommand || hasGap == wantCommand {
			t.Errorf("%s: got %q and the gaps %v", name, command, r.Gaps)
		}
	}
	if strings.Contains(readFile(t, byServer), read.URL) {
		t.Error("the server's address was saved")
	}
}

func TestAnAnswerWithoutCommandsDoesNotSayThatTheyAreMissing(t *testing.T) {
	t.Parallel()
	_, onRead := newShopOnFullNode(t)
	_, onOther := newShop(t, fakeapi.Protobuf)
	path := tempFile(t, "saved.json", "")
	onRead.Text(t, "node", "--save", path)
	text := onOther.Text(t, "node", "-f", path, "-o", "wide")
	plugintest.Contains(t, text, "warning")
	if strings.Contains(text, "commands for this advice") {
		t.Errorf("advice on a node has no commands to leave out:\n%s", text)
	}
}
