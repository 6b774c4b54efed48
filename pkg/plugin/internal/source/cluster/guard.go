package cluster

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/bounded"
)

// maxRefusalBytes is for an answer that is no success, of which client-go reads all.
const maxRefusalBytes = 1 << 20

// Guard holds every client of a configuration, that of discovery included, to one host and to answers of a bounded
// size. It moves a password out of the address, which errors, logs and the cache's file names would repeat.
func Guard(config *rest.Config) {
	var login *url.Userinfo
	config.Host, login = SplitLogin(config.Host)
	var server string
	if address, _, err := rest.DefaultServerUrlFor(config); err == nil { // the first client reports the error
		server = address.Host
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &guard{next, server, login} })
}

// SplitLogin takes any user and password out of an address, which need not have a scheme.
func SplitLogin(address string) (string, *url.Userinfo) {
	var added string
	if !strings.Contains(address, "://") {
		added = "//"
	}
	parsed, err := url.Parse(added + address)
	if err != nil || parsed.User == nil {
		return address, nil
	}
	login := parsed.User
	parsed.User = nil
	return strings.TrimPrefix(parsed.String(), added), login
}

// guard is below the wrappers that add the credentials. Those would add them to a redirected request too.
type guard struct {
	http.RoundTripper
	server string
	login  *url.Userinfo
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.login != nil && request.URL.Host == g.server {
		password, _ := g.login.Password()
		request = request.Clone(request.Context())
		request.SetBasicAuth(g.login.Username(), password)
	}
	response, err := g.RoundTripper.RoundTrip(request)
	switch {
	case err != nil, response.StatusCode == http.StatusSwitchingProtocols:
		return response, err
	case response.StatusCode < http.StatusMultipleChoices:
		response.Body = http.MaxBytesReader(nil, response.Body, bounded.MaxBytes)
		return response, nil
	}
	defer response.Body.Close()
	if to, err := request.URL.Parse(response.Header.Get("Location")); err == nil && origin(to) != origin(request.URL) &&
		response.StatusCode < http.StatusBadRequest {
		return nil, fmt.Errorf("it redirects to %s://%s, which is not followed, to keep your credentials from it",
			to.Scheme, to.Host)
	}
	return withShortBody(response)
}

// WrappedRoundTripper lets client-go reach the transport below.
func (g *guard) WrappedRoundTripper() http.RoundTripper { return g.RoundTripper }

func origin(address *url.URL) string {
	port := "80"
	if address.Scheme == "https" {
		port = "443"
	}
	return address.Scheme + "://" + strings.ToLower(address.Hostname()) + ":" + cmp.Or(address.Port(), port)
}

// withShortBody keeps the status of a refusal whose text is too long, since that decides what it means.
func withShortBody(response *http.Response) (*http.Response, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxRefusalBytes {
		body = []byte(tooLarge(maxRefusalBytes))
		response.Header.Set("Content-Type", "text/plain")
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

func tooLarge(limit int64) string {
	return fmt.Sprintf("the answer is larger than the limit of %d MiB", limit>>20)
}
