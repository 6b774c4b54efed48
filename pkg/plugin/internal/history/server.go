// Package history reads the past from Prometheus, or from anything that speaks its query API.
package history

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
	"regexp"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
)

const (
	// maxAnswerBytes is several times the largest answer that a query here is sized for.
	maxAnswerBytes = 256 << 20
	// maxRefusalBytes is as much of an error's text as is read.
	maxRefusalBytes = 64 << 10
)

// Server is where to send queries.
type Server struct {
	// Label is how it is shown and saved, and so holds no credentials.
	Label     string
	Address   *url.URL
	Transport http.RoundTripper
	Header    http.Header
	// Matchers, in PromQL, narrow every query to one cluster.
	Matchers []string
	Timeout  time.Duration
}

// exchange carries one query of the Prometheus client.
type exchange struct {
	*Server
	// partial is VictoriaMetrics' way to warn, which the client does not know.
	partial bool
}

func (e *exchange) URL(endpoint string, _ map[string]string) *url.URL {
	return e.Address.JoinPath(endpoint)
}

// Do turns the client's POST into a GET, which needs only read access to a proxy, and follows no redirect, which
// could carry the headers elsewhere.
func (e *exchange) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	form, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, nil, err
	}
	address := *e.Address
	address.Path, address.RawPath = request.URL.Path, ""
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+string(form), "&")
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(get.Header, e.Header)
	client := http.Client{
		Transport:     e.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(get)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // the status says enough
		return nil, nil, &refusal{response.StatusCode, reasonIn(text)}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if len(body) > maxAnswerBytes {
		return nil, nil, fmt.Errorf("the answer is larger than the limit of %d MiB", maxAnswerBytes>>20)
	}
	e.partial = bytes.Contains(body, []byte(`"isPartial":true`))
	return response, body, err
}

// warnings adds the one that the client missed.
func (e *exchange) warnings(given promv1.Warnings) []string {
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
var tooMuch = regexp.MustCompile(`(?i)too (many|much|long|large|wide|big)|exceed|limit|maximum|more than|memory`)

// askedTooMuch reports whether a shorter range may be answered.
func askedTooMuch(err error) bool {
	r, refused := errors.AsType[*refusal](err)
	return refused && r.code != http.StatusTooManyRequests && tooMuch.MatchString(r.reason) &&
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
