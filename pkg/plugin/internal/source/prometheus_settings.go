package source

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/prometheus/common/config"
	"golang.org/x/net/http/httpguts"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
)

// These environment variables hold the defaults for --prometheus and --prometheus-config.
const (
	PrometheusAddressVariable = "CPUWHY_PROMETHEUS"
	PrometheusConfigVariable  = "CPUWHY_PROMETHEUS_CONFIG"
)

// PrometheusSettings holds the values of the --prometheus flags. They are plain strings that Resolve validates, because
// pflag would print an invalid value in its error, secrets included.
type PrometheusSettings struct {
	Address, ConfigFile, TokenFile string
	Headers, Matchers              []string
}

var errCredentialsNeedURL = errors.New("the API server's proxy does not pass credentials on; give --prometheus a URL")

// Resolve validates the settings, applies the defaults from the environment, and returns a finder for them. If the
// environment sets both an address and a config file, the credentials in that file are sent to no other address.
func (f *PrometheusSettings) Resolve(userAgent string) (*PrometheusFinder, error) {
	envAddress := strings.TrimSpace(os.Getenv(PrometheusAddressVariable))
	p := &PrometheusFinder{server: prometheus.Server{Header: http.Header{"User-Agent": {userAgent}}}}
	address, origin := f.Address, "--prometheus"
	if address == "" {
		address, origin = envAddress, PrometheusAddressVariable
	}
	if service, ok := cluster.ParseServiceAddress(address); ok {
		p.services = []cluster.ServiceAddress{service}
	} else if address != "" {
		parsed, err := url.Parse(address)
		isHTTPURL := err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
		if !isHTTPURL {
			return nil, errors.New(origin + " takes an http or https URL, or NAMESPACE/SERVICE:PORT")
		}
		p.server.Address, p.server.Label, p.server.Transport = parsed, parsed.Host, http.DefaultTransport
	}
	configFile, origin := f.ConfigFile, "--prometheus-config"
	if configFile == "" && p.server.Address != nil && (envAddress == "" || envAddress == address) {
		configFile, origin = os.Getenv(PrometheusConfigVariable), PrometheusConfigVariable
	}
	if configFile != "" {
		if p.server.Address == nil {
			return nil, errCredentialsNeedURL
		}
		transport, err := configuredTransport(configFile)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		p.server.Transport = transport
	}
	for _, text := range f.Matchers {
		matcher, err := prometheus.ParseMatcher(text)
		if err != nil {
			return nil, fmt.Errorf("--prometheus-match: %w", err)
		}
		p.server.Matchers = append(p.server.Matchers, matcher)
	}
	return p, f.addHeaders(&p.server)
}

// quotedValue matches the value that the YAML library quotes in an error. It is removed, because it may be a password.
var quotedValue = lazyregexp.New("(?s) `.*`")

// configuredTransport returns the transport that a Prometheus HTTP client config file describes.
func configuredTransport(path string) (http.RoundTripper, error) {
	text, err := readSmallFile(path)
	if err != nil {
		return nil, err
	}
	settings, err := config.LoadHTTPConfig(text)
	if err != nil {
		return nil, errors.New(strings.Join(strings.Fields(quotedValue().ReplaceAllString(err.Error(), "")), " "))
	}
	settings.SetDirectory(filepath.Dir(path))
	return config.NewRoundTripperFromConfig(*settings, "prometheus")
}

// maxSmallFileBytes limits the size of a config file or a token file.
const maxSmallFileBytes = 1 << 20

func readSmallFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := files.ReadText(file, maxSmallFileBytes)
	return string(text), err
}

var errHeaderForm = errors.New(
	`a header for Prometheus is not of the form "Name: value", or its token has several lines`)

// addHeaders adds the user's headers and bearer token to the server's requests. It rejects credentials unless the
// server has a URL, because the API server's proxy would not pass them on.
func (f *PrometheusSettings) addHeaders(server *prometheus.Server) error {
	headers := f.Headers
	if f.TokenFile != "" {
		token, err := readSmallFile(f.TokenFile)
		if err != nil {
			return fmt.Errorf("--prometheus-token-file: %w", err)
		}
		headers = append(headers, "Authorization: Bearer "+strings.TrimSpace(token))
	}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		switch {
		case !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return errHeaderForm
		case server.Address == nil && (name == "Authorization" || strings.HasPrefix(name, "Impersonate-")):
			return errCredentialsNeedURL
		}
		server.Header.Add(name, value)
	}
	return nil
}
