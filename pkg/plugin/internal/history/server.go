// Package history reads the past from Prometheus, or from anything that speaks its query API.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// maxAnswerBytes is several times the largest answer that a query here is sized for.
const maxAnswerBytes = 256 << 20

// Server is where to send queries.
type Server struct {
	Address   *url.URL
	Transport http.RoundTripper
	Header    http.Header
	// Matchers, in PromQL, narrow every query to one cluster.
	Matchers []string
	Timeout  time.Duration
}

// URL is for the Prometheus client.
func (s *Server) URL(endpoint string, _ map[string]string) *url.URL {
	return s.Address.JoinPath(endpoint)
}

// Do is for the Prometheus client. It turns the client's POST into a GET, which needs only read access to a
// proxy, and follows no redirect, which could carry the headers elsewhere.
func (s *Server) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	address := *s.Address
	address.Path, address.RawPath = request.URL.Path, ""
	query := request.URL.RawQuery
	if request.Body != nil {
		form, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, nil, err
		}
		query = string(form)
	}
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+query, "&")
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(get.Header, s.Header)
	client := http.Client{
		Transport:     s.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(get)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch code := response.StatusCode; {
	case len(body) > maxAnswerBytes:
		err = fmt.Errorf("the answer is larger than the limit of %d MiB", maxAnswerBytes>>20)
	case code != http.StatusOK && code != http.StatusBadRequest && code != http.StatusUnprocessableEntity:
		err = fmt.Errorf("it answered %d %s", code, http.StatusText(code))
	}
	return response, body, err
}

// failure words an error without the address, which may hold credentials.
func failure(err error) string {
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err
	}
	if refused, ok := errors.AsType[*promv1.Error](err); ok && refused.Type == promv1.ErrBadResponse {
		return "its answer is not Prometheus's"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer came in time"
	}
	text := []rune(strings.Join(strings.Fields(err.Error()), " "))
	return string(text[:min(len(text), 200)])
}

var matcherSyntax = regexp.MustCompile(`^([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*(.*)$`)

// ParseMatcher turns cluster=prod or cluster="prod" into PromQL.
func ParseMatcher(text string) (string, error) {
	match := matcherSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return "", fmt.Errorf("%q is not a label matcher, like cluster=prod", text)
	}
	value, err := strconv.Unquote(match[3])
	if err != nil {
		value = match[3]
	}
	return match[1] + match[2] + strconv.Quote(value), nil
}

// series selects a cAdvisor metric of real containers: the pod's own series and its sandbox's would count them twice.
func (s *Server) series(metric string, matchers ...string) string {
	realContainers := []string{`container!=""`, `container!="POD"`}
	return metric + "{" + strings.Join(slices.Concat(realContainers, matchers, s.Matchers), ",") + "}"
}

func equals(label, value string) string { return label + "=" + strconv.Quote(value) }

func matches(label string, patterns []string) string {
	return label + "=~" + strconv.Quote(strings.Join(patterns, "|"))
}

// partLabel tells apart the two halves of a query. They travel together so that both see the same data.
const partLabel = "cpuwhy_part"

func inParts(first, second string) string {
	const labelled = `label_replace(%s, %q, %q, "", "")`
	return fmt.Sprintf(labelled, first, partLabel, "1") + " or " + fmt.Sprintf(labelled, second, partLabel, "2")
}

func isFirstPart(metric model.Metric) bool { return metric[partLabel] == "1" }

var errSeveralClusters = errors.New(
	"it has these pods in several clusters; choose one with --prometheus-match cluster=NAME")

// oneCluster keeps the pods of other clusters, which may have the same names, out of the figures.
type oneCluster struct{ name model.LabelValue }

func (c *oneCluster) check(metric model.Metric) error {
	name := metric["cluster"]
	if c.name = cmp.Or(c.name, name); name != "" && name != c.name {
		return errSeveralClusters
	}
	return nil
}
