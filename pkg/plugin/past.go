package plugin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/files"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/history"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// past is --since and the way to Prometheus. Its flags are plain strings, checked here, because pflag's errors
// would print their secrets.
type past struct {
	since, address, tokenFile string
	headers, matchers         []string

	lookBack time.Duration
	server   history.Server
	// service is set where the address is NAMESPACE/SERVICE:PORT.
	service bool
}

func (p *past) addFlags(cmd *cobra.Command, analysis *diagnose.Options) {
	flags := cmd.Flags()
	flags.StringVar(&p.since, "since", "", "Draw a timeline of this `duration` from Prometheus, like 24h or 7d")
	flags.Float64Var(&analysis.AlertPercent, "alert-percent", 80, "The share of the limit that the timeline marks")
	flags.StringVar(&p.address, "prometheus", "",
		"Its `URL`, or NAMESPACE/SERVICE:PORT through the API server; found by itself if there is one")
	flags.StringVar(&p.tokenFile, "prometheus-token-file", "", "A `file` with a bearer token for a --prometheus URL")
	flags.StringArrayVar(&p.headers, "prometheus-header", nil,
		"An extra `header` for Prometheus, like \"X-Scope-OrgID: shop\"")
	flags.StringArrayVar(&p.matchers, "prometheus-match", nil,
		"A label `matcher` that picks this cluster, like cluster=prod")
}

func (p *past) wanted() bool { return p.since != "" || p.address != "" }

var serviceAddress = regexp.MustCompile(`^([a-z0-9-]+)/((?:https?:)?[a-z0-9-]+:[a-z0-9-]+)(/[\w/-]*)?$`)

func (p *past) complete(analysis *diagnose.Options, live bool) error {
	if percent := analysis.AlertPercent; percent <= 0 || percent > 1000 || math.IsNaN(percent) {
		return errors.New("--alert-percent is a share of the limit, like 80")
	}
	if p.since != "" {
		d, err := model.ParseDuration(p.since)
		if p.lookBack = time.Duration(d); err != nil || p.lookBack < time.Minute || p.lookBack > 400*24*time.Hour {
			return fmt.Errorf("--since=%s is not a duration between 1m and 400d, like 24h", p.since)
		}
		analysis.Since = p.lookBack
	}
	if !live && p.address != "" {
		return errors.New("--prometheus needs a cluster; a file keeps the series that --save wrote")
	}
	p.server = history.Server{Transport: http.DefaultTransport, Header: http.Header{"User-Agent": {userAgent()}}}
	if p.service = p.address == "" || serviceAddress.MatchString(p.address); !p.service {
		address, err := url.Parse(p.address)
		if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			return errors.New("--prometheus takes an http or https URL, or NAMESPACE/SERVICE:PORT")
		}
		p.server.Address = address
	}
	for _, text := range p.matchers {
		matcher, err := history.ParseMatcher(text)
		if err != nil {
			return fmt.Errorf("--prometheus-match: %w", err)
		}
		p.server.Matchers = append(p.server.Matchers, matcher)
	}
	return p.completeHeaders()
}

var errHeaderForm = errors.New(
	`a header for Prometheus is not of the form "Name: value", or its token has several lines`)

func (p *past) completeHeaders() error {
	headers := p.headers
	if p.tokenFile != "" {
		file, err := os.Open(p.tokenFile)
		if err != nil {
			return fmt.Errorf("--prometheus-token-file: %w", err)
		}
		defer file.Close()
		token, err := files.Text(file, 1<<20)
		if err != nil {
			return fmt.Errorf("--prometheus-token-file: %w", err)
		}
		headers = append(headers, "Authorization: Bearer "+strings.TrimSpace(string(token)))
	}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		switch {
		case !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return errHeaderForm
		case p.service && (name == "Authorization" || strings.HasPrefix(name, "Impersonate-")):
			return errors.New("the API server's proxy does not pass credentials on; give --prometheus a URL")
		}
		p.server.Header.Add(name, value)
	}
	return nil
}

// add reads Prometheus into the facts: the subjects' past, and the pods' throttling where it is still unknown.
func (p *past) add(
	ctx context.Context, client *cluster.Client, facts *snapshot.Snapshot,
	subjects []snapshot.Subject, pods []*snapshot.Pod,
) {
	if !p.wanted() {
		return
	}
	server, address := p.server, p.address
	server.Timeout = client.Timeout()
	if address == "" {
		var err error
		if address, err = client.FindPrometheus(ctx); err != nil {
			facts.Gaps = append(facts.Gaps, snapshot.Gap{
				Topic: snapshot.TopicHistory,
				What:  "past use",
				Why:   err.Error(),
				Next:  "Pass --prometheus URL, or NAMESPACE/SERVICE:PORT.",
			})
			return
		}
	}
	if match := serviceAddress.FindStringSubmatch(address); match != nil {
		server.Address, server.Transport = client.ServiceProxy(match[1], match[2])
		server.Address = server.Address.JoinPath(match[3])
	} else if p.service {
		return
	}
	if p.lookBack > 0 {
		server.AddUsage(ctx, facts, subjects, p.lookBack)
	}
	server.AddThrottling(ctx, facts, pods)
}
