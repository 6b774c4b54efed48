// Package prometheus reads the past from Prometheus, or from anything that speaks its query API.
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
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/bounded"
)

const (
	// maxRefusalBytes is as much of an error's text as is read.
	maxRefusalBytes = 64 << 10
	// maxRetries is as many as the API server gets. firstRetryAfter is the wait where the store names none.
	maxRetries, firstRetryAfter = 2, 500 * time.Millisecond
)

// Server is where to send queries.
type Server struct {
	// Label is how it is shown and saved, and so holds no credentials.
	Label     string
	Address   *url.URL
	Transport http.RoundTripper
	Header    http.Header
	// Matchers narrow every query to one cluster.
	Matchers []Matcher
	Timeout  time.Duration
}

// Store is a server during one reading, with what its answers have shown about it.
type Store struct {
	Server
	// timedOut is set once a query has had no answer, so that no later one waits as long again.
	timedOut atomic.Bool
	// unusable, unless nil, is why none of its series can be taken for this cluster's.
	unusable error
	// bareNames says that it wants a label such as k8s.cluster.name without quotes, and syntaxKnown that it was asked.
	bareNames, syntaxKnown bool
	// rebases says that its counters start at a series' first scrape.
	rebases bool
}

// Open makes no request.
func Open(server Server) *Store {
	server.Matchers = slices.Clone(server.Matchers)
	return &Store{Server: server}
}

// query asks about one moment.
func (s *Store) query(ctx context.Context, query string, at time.Time) (model.Vector, []string, error) {
	e := &exchange{Store: s}
	answer, given, err := promv1.NewAPI(e).Query(ctx, query, at)
	vector, _ := answer.(model.Vector)
	return vector, e.warnings(given), err
}

// exchange carries one query of the Prometheus client.
type exchange struct {
	*Store
	// partial is VictoriaMetrics' way to warn, which the client does not know.
	partial bool
}

func (e *exchange) URL(endpoint string, _ map[string]string) *url.URL {
	return e.Address.JoinPath(endpoint)
}

// Do implements the client's interface.
func (e *exchange) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	if e.unusable != nil {
		return nil, nil, e.unusable
	} else if e.timedOut.Load() {
		return nil, nil, context.DeadlineExceeded
	}
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	response, body, err := e.get(ctx, request)
	if errors.Is(err, context.DeadlineExceeded) {
		e.timedOut.Store(true)
	}
	return response, body, err
}

// client follows no redirect, which could carry the headers elsewhere.
func (s *Store) client() *retryablehttp.Client {
	return &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     s.Transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax:     maxRetries,
		RetryWaitMin: firstRetryAfter,
		RetryWaitMax: 2 * firstRetryAfter,
		CheckRetry:   worthRetrying,
		Backoff:      retryablehttp.DefaultBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
}

// worthRetrying is true of a store that sheds load, unless it asks for a longer wait than the deadline leaves.
func worthRetrying(ctx context.Context, response *http.Response, _ error) (bool, error) {
	if response == nil {
		return false, nil
	}
	unavailable := response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != ""
	shedsLoad := unavailable || response.StatusCode == http.StatusTooManyRequests
	deadline, _ := ctx.Deadline()
	wait := retryablehttp.DefaultBackoff(firstRetryAfter, 2*firstRetryAfter, 1, response)
	return shedsLoad && wait < time.Until(deadline), nil
}

// get turns the client's POST into a GET, which needs only read access to a proxy.
func (e *exchange) get(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	form, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, nil, err
	}
	address := *e.Address
	address.Path, address.RawPath = request.URL.Path, ""
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+string(form), "&")
	get, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(get.Header, e.Header)
	response, err := e.client().Do(get)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // the status says enough
		return nil, nil, &refusal{response.StatusCode, reasonIn(text)}
	}
	var body bytes.Buffer
	if err := answers.ReadInto(ctx, &body, response.Body); err != nil {
		return nil, nil, err
	}
	e.partial = bytes.Contains(body.Bytes(), []byte(`"isPartial":true`))
	return response, body.Bytes(), nil
}

var answers = bounded.NewReader()

// warnings adds the one that the client missed. It leaves out remarks on the query, which say nothing of the data.
func (e *exchange) warnings(given promv1.Warnings) []string {
	given = slices.DeleteFunc(given, func(warning string) bool { return strings.HasPrefix(warning, "PromQL info:") })
	if e.partial {
		return append(given, "some of its storage nodes did not answer")
	}
	return given
}

// refusal is an answer other than 200, with the server's own words.
type refusal struct {
	code   int
	reason string
}

func (r *refusal) Error() string {
	status := fmt.Sprintf("it answered %d %s", r.code, http.StatusText(r.code))
	if r.reason == "" || strings.EqualFold(r.reason, http.StatusText(r.code)) {
		return status
	}
	return status + ": " + r.reason
}

// reasonIn reads the error of Prometheus, of the API server, or of a gateway that writes plain text.
func reasonIn(body []byte) string {
	var given struct{ Error, Message string }
	if json.Unmarshal(body, &given) == nil {
		return cmp.Or(given.Error, given.Message)
	} else if body = bytes.TrimSpace(body); bytes.HasPrefix(body, []byte("<")) {
		return ""
	}
	return string(body)
}

// tooMuch matches how the stores say that a query spans too long a time, or loads too many samples.
var tooMuch = lazyregexp.New(`(?i)too (many|much|long|large|wide|big)|exceed|limit|maximum|more than|memory`)

// askedTooMuch reports whether a shorter range may be answered.
func askedTooMuch(err error) bool {
	r, refused := errors.AsType[*refusal](err)
	return refused && r.code != http.StatusTooManyRequests && tooMuch().MatchString(r.reason) &&
		!strings.Contains(r.reason, "deadline exceeded")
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
	return shortened(err.Error())
}

// shortened keeps both ends, because some stores quote the whole query before they give the cause.
func shortened(message string) string {
	const head, tail = 100, 200
	text := []rune(strings.Join(strings.Fields(message), " "))
	if len(text) <= head+tail {
		return string(text)
	}
	return string(text[:head]) + " ... " + string(text[len(text)-tail:])
}
