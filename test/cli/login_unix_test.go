//go:build unix

package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// withLogin returns the plugin, configured with an exec credential plugin that takes the given time. It also returns
// the path of a file to which the credential plugin appends a line each time it runs.
func withLogin(t *testing.T, takes time.Duration) (_ plugintest.Program, runs string) {
	t.Helper()
	server := fakeapi.Config{TLS: true, Token: clusterToken}.Start(t, readFile(t, shopFile))
	path := server.Kubeconfig(t)
	runs = tempFile(t, "runs", "")
	config, err := clientcmd.LoadFromFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const version = "client.authentication.k8s.io/v1"
	credential := fmt.Sprintf(`{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": %q}}`,
		version, clusterToken)
	config.AuthInfos["fake"] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion:      version,
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command:         "sh",
		Args: []string{
			"-c", `echo >>"$0"; sleep "$1"; echo "$2"`, runs, fmt.Sprint(takes.Seconds()), credential,
		},
	}}
	if err := clientcmd.WriteToFile(*config, path); err != nil {
		t.Fatal(err)
	}
	return plugin.With("KUBECONFIG="+path, "KUBERC=off", "KUBECTL_KUBERC="), runs
}

func TestDeadlinesStartAfterALogin(t *testing.T) {
	t.Parallel()
	var result plugintest.Result
	// The run is repeated until the deadline is long enough for the requests themselves.
	for _, deadline := range plugintest.IncreasingTimeouts() {
		slow, runs := withLogin(t, deadline+time.Second/2)
		result = slow.Run(t, "pod", "deploy/api", "--kubelet=never", "--request-timeout="+deadline.String())
		if count := strings.Count(readFile(t, runs), "\n"); count != 1 {
			t.Fatalf("the credential plugin ran %d times", count)
		}
		if !plugintest.TimedOut.MatchString(result.Stdout + result.Stderr) {
			break
		}
	}
	plugintest.Contains(t, result.Stdout+result.Stderr, "2 pods use 320m each", "Its HPA scales up")
}

func TestKubercDecidesWhichCredentialPluginsRun(t *testing.T) {
	t.Parallel()
	const (
		header    = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ncredentialPluginPolicy: "
		allowlist = "Allowlist\ncredentialPluginAllowlist: "
	)
	for policy, refusal := range map[string]string{
		"AllowAll":                    "",
		allowlist + "[{command: sh}]": "",
		allowlist + "[{name: sh}]":    "",
		allowlist + "[{command: ls}]": "not permitted",
		"DenyAll":                     "DenyAll",
		"Allowlist":                   "allowlist is unspecified",
	} {
		live, runs := withLogin(t, 0)
		kuberc := tempFile(t, "kuberc", header+policy)
		live = live.WithLongTimeout().With("KUBERC=" + kuberc)
		args := []string{"hpa", "api"}
		if refusal == "" {
			live.Text(t, args...)
			continue
		}
		live.Fails(t, args, refusal)
		live.With("KUBERC="+os.DevNull).Fails(t, append(args, "--kuberc", kuberc), refusal)
		if readFile(t, runs) != "" {
			t.Errorf("%s: the credential plugin ran", policy)
		}
		live.With("KUBECTL_KUBERC=false").Text(t, args...)
	}
}
