// Package prometheus reads CPU history from Prometheus, or from any store that implements its query API.
package prometheus

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/bounded"
)

// maxErrorBytes limits how much of an error response is read.
const maxErrorBytes = 64 << 10

var responseReader = bounded.NewReader()

// Server describes where and how to send queries.
type Server struct {
	// Label names the server in output and in saved files, so it must not contain credentials.
	Label     string
	Address   *url.URL
	Transport http.RoundTripper
	Header    http.Header
	// Matchers are added to every query, to restrict it to one cluster.
	Matchers []Matcher
	Timeout  time.Duration
}

// Store is a Server together with what has been learned about it from its responses while reading one snapshot.
type Store struct {
	Server
	pace *pace
	// unusable is the error that Identify got, such as that the series belong to another cluster. If it is set, every
	// query fails with it.
	unusable error
	// unquotedLabels is true if the store needs a label name such as k8s.cluster.name to be written without quotes.
	unquotedLabels bool
	// syntaxKnown is true once unquotedLabels has been determined.
	syntaxKnown bool
	// rebases is true if the store's counters start from zero at a series' first scrape, instead of at the container's
	// start.
	rebases bool
}

// Open returns a Store for a server. It does not send any request.
func Open(server Server) *Store {
	server.Matchers = slices.Clone(server.Matchers)
	return &Store{Server: server, pace: newPace(interactive)}
}

// query runs an instant query, and returns the result and any warnings.
func (s *Store) query(ctx context.Context, query string, at time.Time) (model.Vector, []string, error) {
	c := &apiClient{Store: s}
	answer, given, err := promv1.NewAPI(c).Query(ctx, query, at)
	vector, _ := answer.(model.Vector)
	return vector, c.warnings(given), err
}

// apiClient implements the Prometheus library's api.Client for a single query.
type apiClient struct {
	*Store
	// partial is true if the response had "isPartial":true. VictoriaMetrics uses that field instead of a warning, and
	// the library does not know it.
	partial bool
}

func (c *apiClient) URL(endpoint string, _ map[string]string) *url.URL {
	return c.Address.JoinPath(endpoint)
}

// Do implements api.Client.
func (c *apiClient) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	if c.unusable != nil {
		return nil, nil, c.unusable
	}
	end, err := c.pace.begin(ctx)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout+c.pace.extraTime)
	defer cancel()
	response, body, err := c.get(ctx, request)
	end(err)
	return response, body, err
}

// client returns an HTTP client with retries. It does not follow redirects, which could send the credentials in the
// headers to another host.
func (s *Store) client() *retryablehttp.Client {
	return &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     s.Transport,
			Timeout:       s.Timeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax:     s.pace.retries,
		RetryWaitMin: firstRetryAfter,
		RetryWaitMax: s.pace.longestWait,
		CheckRetry:   s.pace.shouldRetry,
		Backoff:      retryablehttp.DefaultBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
}

// get sends the library's POST request as a GET, which needs only read access when it goes through the API server's
// proxy.
func (c *apiClient) get(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	form, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, nil, err
	}
	address := *c.Address
	address.Path = request.URL.Path
	address.RawPath = ""
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+string(form), "&")
	get, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(get.Header, c.Header)
	response, err := c.client().Do(get)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		// If the body cannot be read, the status code is enough.
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		return nil, nil, &statusError{response.StatusCode, reasonIn(text)}
	}
	var body bytes.Buffer
	if err := responseReader.ReadInto(ctx, &body, response.Body); err != nil {
		return nil, nil, err
	}
	c.partial = bytes.Contains(body.Bytes(), []byte(`"isPartial":true`))
	return response, body.Bytes(), nil
}

// warnings returns a response's warnings, including one for a partial response. It drops "PromQL info" notes, which are
// about the query and not about the data.
func (c *apiClient) warnings(given promv1.Warnings) []string {
	given = slices.DeleteFunc(given, func(warning string) bool { return strings.HasPrefix(warning, "PromQL info:") })
	if c.partial {
		return append(given, "some of its storage nodes did not answer")
	}
	return given
}

// statusError is a response with a status other than 200, and the reason that the server gave.
type statusError struct {
	code   int
	reason string
}

func (r *statusError) Error() string {
	status := fmt.Sprintf("it answered %d %s", r.code, http.StatusText(r.code))
	if r.reason == "" || strings.EqualFold(r.reason, http.StatusText(r.code)) {
		return status
	}
	return status + ": " + r.reason
}

// reasonIn returns the message in an error response from Prometheus, from the API server, or from a gateway that sends
// plain text. It returns "" for an HTML page.
func reasonIn(body []byte) string {
	var given struct{ Error, Message string }
	if json.Unmarshal(body, &given) == nil {
		return cmp.Or(given.Error, given.Message)
	}
	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte("<")) {
		return ""
	}
	return string(body)
}

// tooLargeMessage matches the messages with which stores reject a query that covers too long a time or loads too many
// samples.
var tooLargeMessage = lazyregexp.New(`(?i)too (many|much|long|large|wide|big)|exceed|limit|maximum|more than|memory`)

// isQueryTooLarge reports whether a query failed because of its size, so that a shorter range may succeed.
func isQueryTooLarge(err error) bool {
	r, refused := errors.AsType[*statusError](err)
	return refused && r.code != http.StatusTooManyRequests && tooLargeMessage().MatchString(r.reason) &&
		!strings.Contains(r.reason, "deadline exceeded")
}

func isServerError(err error) bool {
	r, refused := errors.AsType[*statusError](err)
	return refused && r.code >= http.StatusInternalServerError
}

// describeError returns an error's message for the user. It omits the URL, which may contain credentials.
func describeError(err error) string {
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err
	}
	if refused, ok := errors.AsType[*promv1.Error](err); ok && refused.Type == promv1.ErrBadResponse {
		return "its response is not from a Prometheus API"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer came in time"
	}
	return shorten(err.Error())
}

// shorten cuts the middle out of a long message. It keeps the end because some stores quote the whole query before they
// give the cause.
func shorten(message string) string {
	const head, tail = 100, 200
	text := []rune(strings.Join(strings.Fields(message), " "))
	if len(text) <= head+tail {
		return string(text)
	}
	return string(text[:head]) + " ... " + string(text[len(text)-tail:])
}
