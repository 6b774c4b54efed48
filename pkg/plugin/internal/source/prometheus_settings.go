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

// The environment's defaults for --prometheus and --prometheus-config.
const (
	PrometheusAddressVariable = "CPUWHY_PROMETHEUS"
	PrometheusConfigVariable  = "CPUWHY_PROMETHEUS_CONFIG"
)

// PrometheusSettings are plain strings, checked here, because pflag's errors would print their secrets.
type PrometheusSettings struct {
	Address, ConfigFile, TokenFile string
	Headers, Matchers              []string
}

var errNoURL = errors.New("the API server's proxy does not pass credentials on; give --prometheus a URL")

// Resolve adds the environment's defaults. Its credentials go only with its address, if it has one.
func (f *PrometheusSettings) Resolve(userAgent string) (*PrometheusFinder, error) {
	usual := strings.TrimSpace(os.Getenv(PrometheusAddressVariable))
	p := &PrometheusFinder{server: prometheus.Server{Header: http.Header{"User-Agent": {userAgent}}}}
	address, origin := f.Address, "--prometheus"
	if address == "" {
		address, origin = usual, PrometheusAddressVariable
	}
	if service, is := cluster.ParseServiceAddress(address); is {
		p.services = []cluster.ServiceAddress{service}
	} else if address != "" {
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return nil, errors.New(origin + " takes an http or https URL, or NAMESPACE/SERVICE:PORT")
		}
		p.server.Address, p.server.Label, p.server.Transport = parsed, parsed.Host, http.DefaultTransport
	}
	configFile, origin := f.ConfigFile, "--prometheus-config"
	if configFile == "" && p.server.Address != nil && (usual == "" || usual == address) {
		configFile, origin = os.Getenv(PrometheusConfigVariable), PrometheusConfigVariable
	}
	if configFile != "" {
		var err error
		if p.server.Address == nil {
			return nil, errNoURL
		} else if p.server.Transport, err = configuredTransport(configFile); err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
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

// quotedValue is how the YAML library repeats a value in an error. That may be a password.
var quotedValue = lazyregexp.New("(?s) `.*`")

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

func readSmallFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := files.Text(file, 1<<20)
	return string(text), err
}

var errHeaderForm = errors.New(
	`a header for Prometheus is not of the form "Name: value", or its token has several lines`)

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
			return errNoURL
		}
		server.Header.Add(name, value)
	}
	return nil
}
