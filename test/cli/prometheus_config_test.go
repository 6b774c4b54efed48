package cli

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// writePrometheusConfig writes a file for --prometheus-config and returns its path. It writes the other files to the
// same directory, so that the configuration can name them by relative paths.
func writePrometheusConfig(t *testing.T, text string, files map[string][]byte) string {
	t.Helper()
	path := tempFile(t, "prometheus.yaml", text)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(filepath.Dir(path), name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return path
}

func TestAPrivateCAAndAClientCertificate(t *testing.T) {
	t.Parallel()
	certificate, key, err := cert.GenerateSelfSignedCertKey("on-call", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	store := httptest.NewUnstartedServer(http.HandlerFunc(fakePrometheus))
	store.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	store.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	store.StartTLS()
	t.Cleanup(store.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: store.Certificate().Raw})
	files := map[string][]byte{"ca.pem": authority, "me.pem": certificate, "me.key": key}
	_, live := newShop(t, fakeapi.Protobuf)
	for config, want := range map[string]string{
		"tls_config: {ca_file: ca.pem, cert_file: me.pem, key_file: me.key}": "peaked at 900m",
		"tls_config: {ca_file: ca.pem}":                                      "could not be read",
		"tls_config: {cert_file: me.pem, key_file: me.key}":                  "failed to verify certificate",
	} {
		plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--since=1h", "--prometheus", store.URL,
			"--prometheus-config", writePrometheusConfig(t, config, files)), want)
	}
}

func TestLoginsFromTheConfiguration(t *testing.T) {
	t.Parallel()
	issuer := fakeapi.New(t)
	issuer.Handle("/token", fakeapi.Body(`{"access_token": "issued", "token_type": "Bearer"}`))
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+ownSecret))
	for config, want := range map[string]string{
		"\ufeffbasic_auth:\r\n  username: me\r\n  password_file: password\r\n":                       basic,
		"oauth2: {client_id: me, client_secret_file: password, token_url: " + issuer.URL + "/token}": "Bearer issued",
	} {
		apiServer := fakeapi.Config{TLS: true, Token: clusterToken}.Start(t, readFile(t, shopFile))
		store := fakeapi.New(t)
		store.Handle("/api/v1/query", fakePrometheus)
		path := writePrometheusConfig(t, config, map[string][]byte{"password": []byte(ownSecret + "\n")})
		live := pluginFor(t, apiServer).With("CPUWHY_PROMETHEUS="+store.URL, "CPUWHY_PROMETHEUS_CONFIG="+path)
		plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--since=1h"), "peaked at 900m")
		checkCredentials(t, store, want, clusterToken)
		checkCredentials(t, apiServer, "Bearer "+clusterToken, ownSecret)

		another := fakeapi.New(t)
		live.Text(t, "pod", "deploy/api", "--since=1h", "--prometheus", another.URL)
		checkCredentials(t, another, "", ownSecret)
	}
}

func TestTheEnvironmentsStoreIsAskedOnlyAtNeed(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	store := fakeapi.New(t)
	store.Handle("/api/v1/query", fakePrometheus)
	live = live.With("CPUWHY_PROMETHEUS=" + store.URL)
	live.Text(t, "pod", "--demo")
	live.Text(t, "pod", "api-7f-a")
	if len(store.Requests()) > 0 {
		t.Errorf("it asked %s", store.Requests())
	}
	server.Handle(cadvisorPath, fakeapi.Status(http.StatusForbidden))
	plugintest.Contains(t, live.Text(t, "pod", "api-7f-a"), "throttled in 70%")
	live.With("CPUWHY_PROMETHEUS=nonsense").Fails(t, []string{"pod"}, "CPUWHY_PROMETHEUS takes an http or https URL")
}

func TestAFaultyConfigurationIsNamedWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		"basic_auth: hunter2":             "line 1: cannot unmarshal",
		"basic-auth: {password: hunter2}": "field basic-auth not found",
		"tls_config: {ca_file: none.pem}": "none.pem",
	} {
		args := []string{"pod", "--prometheus=http://127.0.0.1:1", "--prometheus-config", tempFile(t, "c.yaml", config)}
		plugin.Fails(t, args, "--prometheus-config:", want)
		if strings.Contains(plugin.Run(t, args...).Stderr, "hunter") {
			t.Errorf("%s: the password was printed", config)
		}
	}
}
