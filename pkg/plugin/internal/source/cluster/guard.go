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

// maxErrorBodyBytes limits the body of an unsuccessful response, which client-go would otherwise read in full.
const maxErrorBodyBytes = 1 << 20

// Guard restricts every client that is created from config, including the discovery client, to one host and to
// responses of a limited size. It also moves any password from the address into a request header, because errors, logs
// and the cache's file names repeat the address.
func Guard(config *rest.Config) {
	var userinfo *url.Userinfo
	config.Host, userinfo = SplitUserinfo(config.Host)
	var server string
	if address, _, err := rest.DefaultServerUrlFor(config); err == nil { // Creating a client reports the error.
		server = address.Host
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &guard{next, server, userinfo} })
}

// SplitUserinfo returns the address without its user name and password, and returns those separately. The address need
// not have a scheme.
func SplitUserinfo(address string) (string, *url.Userinfo) {
	var added string
	if !strings.Contains(address, "://") {
		added = "//"
	}
	parsed, err := url.Parse(added + address)
	if err != nil || parsed.User == nil {
		return address, nil
	}
	userinfo := parsed.User
	parsed.User = nil
	return strings.TrimPrefix(parsed.String(), added), userinfo
}

// guard is the transport that Guard installs. It rejects a redirect to another origin, because it sits below the
// wrappers that add the credentials, and they would add them to the redirected request too.
type guard struct {
	http.RoundTripper
	server   string
	userinfo *url.Userinfo
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.userinfo != nil && request.URL.Host == g.server {
		password, _ := g.userinfo.Password()
		request = request.Clone(request.Context())
		request.SetBasicAuth(g.userinfo.Username(), password)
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
	isRedirect := response.StatusCode < http.StatusBadRequest
	to, err := request.URL.Parse(response.Header.Get("Location"))
	if isRedirect && err == nil && origin(to) != origin(request.URL) {
		return nil, fmt.Errorf("it redirects to %s://%s, which is not followed, to protect your credentials",
			to.Scheme, to.Host)
	}
	return withShortBody(response)
}

// WrappedRoundTripper returns the underlying transport, so that client-go can unwrap it.
func (g *guard) WrappedRoundTripper() http.RoundTripper { return g.RoundTripper }

// origin returns the scheme, host and port of an address, in a form that can be compared.
func origin(address *url.URL) string {
	port := "80"
	if address.Scheme == "https" {
		port = "443"
	}
	return address.Scheme + "://" + strings.ToLower(address.Hostname()) + ":" + cmp.Or(address.Port(), port)
}

// withShortBody reads the body of an unsuccessful response, and replaces it with a short message if it is too long. The
// response keeps its status code, because the code decides how the failure is reported.
func withShortBody(response *http.Response) (*http.Response, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxErrorBodyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxErrorBodyBytes {
		body = []byte(tooLarge(maxErrorBodyBytes))
		response.Header.Set("Content-Type", "text/plain")
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

func tooLarge(limit int64) string {
	return fmt.Sprintf("the response is larger than the limit of %d MiB", limit>>20)
}
