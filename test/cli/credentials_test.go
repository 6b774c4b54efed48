package cli

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const (
	clusterToken = "cluster-secret"
	ownSecret    = "own-secret"
)

// prometheusLogin is one way to pass the plugin credentials for Prometheus, separate from those for the cluster.
type prometheusLogin struct {
	name              string
	flags             []string
	inURL             bool
	wantAuthorization string
}

func TestAPrometheusURLGetsOnlyItsOwnCredentials(t *testing.T) {
	t.Parallel()
	tokenFile := tempFile(t, "token", "\ufeff"+ownSecret+"\r\n")
	bearer, basic := "Bearer "+ownSecret, "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+ownSecret))
	for _, login := range []prometheusLogin{
		// A leak of the cluster's token would show here, because client-go never replaces an existing header.
		{name: "none"},
		{name: "token file", flags: []string{"--prometheus-token-file", tokenFile}, wantAuthorization: bearer},
		{name: "header", flags: []string{"--prometheus-header=Authorization: " + bearer}, wantAuthorization: bearer},
		{name: "password", inURL: true, wantAuthorization: basic},
	} {
		t.Run(login.name+" over HTTP", func(t *testing.T) { login.try(t, fakeapi.Config{}) })
		t.Run(login.name+" over HTTPS", func(t *testing.T) {
			if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
				t.Skip("Go ignores SSL_CERT_FILE on this system")
			}
			login.try(t, fakeapi.Config{TLS: true})
		})
	}
}

func (login prometheusLogin) try(t *testing.T, prometheusConfig fakeapi.Config) {
	apiServer := fakeapi.Config{TLS: true, Token: clusterToken}.Start(t, readFile(t, shopFile))
	prometheus := prometheusConfig.Start(t)
	prometheus.Handle("/api/v1/query", fakePrometheus)
	address := prometheus.URL
	if login.inURL {
		address = withPassword(address, ownSecret)
	}
	live := pluginFor(t, apiServer).With("SSL_CERT_FILE=" + tempFile(t, "ca.pem", string(prometheus.CertificatePEM())))
	saved := tempFile(t, "saved.json", "")
	args := []string{"pod", "deploy/api", "--since=1h", "--save", saved, "--prometheus", address}

	text := live.Text(t, append(args, login.flags...)...)

	plugintest.Contains(t, text, "peaked at 900m", "throttled in 70%")
	checkCredentials(t, apiServer, "Bearer "+clusterToken, ownSecret)
	checkCredentials(t, prometheus, login.wantAuthorization, clusterToken)
	if strings.Contains(text+readFile(t, saved), "secret") {
		t.Errorf("a secret was shown or saved:\n%s", text)
	}
}

// checkCredentials checks that the server received requests, that all of them carried the wanted Authorization header,
// and that none contained the secret of the other server.
func checkCredentials(t *testing.T, server *fakeapi.Server, wantAuthorization, othersSecret string) {
	t.Helper()
	requests := server.Requests()
	if len(requests) == 0 {
		t.Errorf("%s was never asked", server.URL)
	}
	for _, r := range requests {
		if got := r.Header.Get("Authorization"); got != wantAuthorization {
			t.Errorf("%s came with the Authorization %q, want %q", r.URL.Path, got, wantAuthorization)
		}
		if strings.Contains(fmt.Sprint(r, r.Header), othersSecret) {
			t.Errorf("%s came with %s", r.URL.Path, othersSecret)
		}
	}
}

func TestNoRedirectToAnotherHostIsFollowed(t *testing.T) {
	t.Parallel()
	for path, args := range map[string]string{
		cadvisorPath:                "pod deploy/api",
		"/pods$":                    "pod deploy/api",
		"/apis/metrics.k8s.io/":     "hpa api",
		"/api$":                     "pod widget/x", // Discovery uses a separate client.
		"/metrics$":                 "control-plane",
		"/services/thanos:9090/pro": "pod deploy/api --since=1h --prometheus=monitoring/thanos:9090",
	} {
		server := fakeapi.Config{TLS: true, Token: clusterToken}.Start(t, readFile(t, shopFile))
		elsewhere := fakeapi.New(t)

		server.Handle(path, http.RedirectHandler(elsewhere.URL+"/x", http.StatusTemporaryRedirect).ServeHTTP)
		result := pluginFor(t, server).Run(t, strings.Fields(args)...)
		plugintest.Contains(t, result.Stdout+result.Stderr, "redirects to "+elsewhere.URL+", which is not followed")
		if requests := elsewhere.Requests(); len(requests) > 0 {
			t.Errorf("%s: the other host got %v", path, requests)
		}
	}
}

func TestARedirectWithinTheServerIsFollowed(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle(cadvisorPath, http.RedirectHandler("/moved", http.StatusFound).ServeHTTP)
	server.Handle("/moved", shopKubelet(""))
	plugintest.Contains(t, live.Text(t, "pod", "api-7f-b"), "throttled in 40%")
}

func TestThePasswordOfAServerIsSentAndNeverShown(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	address := withPassword(server.URL, ownSecret)
	bare := strings.TrimPrefix(address, "http://")
	closed := fakeapi.New(t)
	closed.Close()
	for args, want := range map[string]string{
		"pod api-7f-b --server=" + address:                         "--server=" + server.URL,
		"pod api-7f-b --server=" + bare:                            "--server=" + server.Listener.Addr().String(),
		"pod api-7f-b -v=9 --server=" + address:                    server.URL + "/version",
		"pod widget/x --server=" + address:                         "error:",
		"pod --server=" + withPassword(closed.URL, ownSecret):      "cannot reach the API server at " + closed.URL,
		"pod --server=http://me:" + ownSecret + "%zz@127.0.0.1:1":  "is not a URL",
		"pod --server=http://me:" + ownSecret + "/x@127.0.0.1:1":   "is not a URL",
		"pod --proxy-url=ftp://me:" + ownSecret + "@127.0.0.1:1":   "is not a URL",
		"pod --proxy-url=http://me:" + ownSecret + "#@127.0.0.1:1": "is not a URL",
	} {
		result := live.Run(t, strings.Fields(args)...)
		plugintest.Contains(t, result.Stdout+result.Stderr, want)
		if strings.Contains(fmt.Sprint(result), ownSecret) {
			t.Errorf("%s shows the password:\n%+v", args, result)
		}
	}
	checkCredentials(t, server, "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+ownSecret)), clusterToken)
}

func TestAHeaderForAPrometheusServiceIsSentButNotLogged(t *testing.T) {
	t.Parallel()
	const proxy = "/services/prometheus:9090/proxy/"
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle(proxy, fakePrometheus)
	result := live.Run(t, "pod", "deploy/api", "--since=1h", "-v=9",
		"--prometheus=monitoring/prometheus:9090", "--prometheus-header=X-Api-Key: "+ownSecret)
	plugintest.Contains(t, result.Stderr, proxy)
	if strings.Contains(result.Stdout+result.Stderr, ownSecret) {
		t.Error("the header's value was logged")
	}
	var sent int
	for _, r := range server.Requests() {
		if r.Header.Get("X-Api-Key") != ownSecret {
			continue
		}
		sent++
		if !strings.Contains(r.URL.Path, proxy) {
			t.Errorf("the header was also sent with %s", r)
		}
	}
	if sent == 0 {
		t.Error("the header was not sent")
	}
}
