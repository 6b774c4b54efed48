package prometheus

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	// parallelQueries limits the queries that are in progress at once. A query that waits for a retry is one of them,
	// so an overloaded store gets no new queries in the meantime.
	parallelQueries = 4
	// firstRetryAfter is the wait before the first retry if the store sends no Retry-After header.
	firstRetryAfter = 500 * time.Millisecond
)

// retryPolicy says how long to keep asking a store that is slow or overloaded.
type retryPolicy struct {
	retries int
	// longestWait bounds the wait before a retry, which doubles each time.
	longestWait time.Duration
	// extraTime is added to the timeout of a query, for those waits.
	extraTime time.Duration
	// retriesAny503 is true if a 503 is retried even without a Retry-After header.
	retriesAny503 bool
	// maxFailures is how many queries in a row may time out or find the store overloaded. All later queries then fail
	// at once.
	maxFailures int
}

var (
	// interactive is for an answer that somebody waits for. It retries as often as a request to the API server does.
	interactive = retryPolicy{retries: 2, longestWait: time.Second, maxFailures: 1}
	// batch is for the histories of many workloads. One workload can fail on all of its queries without ending it.
	batch = retryPolicy{
		retries: 6, longestWait: 16 * time.Second, extraTime: time.Minute, retriesAny503: true,
		maxFailures: 2 * parallelQueries,
	}
)

// pace limits the load on a store, and stops the queries to a store that no longer answers.
type pace struct {
	retryPolicy
	slots chan struct{}

	mu sync.Mutex
	// failures counts the failed queries since the store last answered, and lastFailure is the error of the newest.
	failures    int
	lastFailure error
}

func newPace(policy retryPolicy) *pace {
	return &pace{retryPolicy: policy, slots: make(chan struct{}, parallelQueries)}
}

// StartBatch prepares the store for reading many workloads, which is worth waiting longer for. It must not be called
// while a query is in progress.
func (s *Store) StartBatch() { s.pace = newPace(batch) }

// begin waits until a query may be sent. The caller has to pass the query's result to end.
func (p *pace) begin(ctx context.Context) (end func(error), err error) {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failures >= p.maxFailures {
		<-p.slots
		return nil, p.lastFailure
	}
	return p.end, nil
}

func (p *pace) end(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	<-p.slots
	if errors.Is(err, context.DeadlineExceeded) || p.staysOverloaded(err) {
		p.failures++
		p.lastFailure = err
	} else if p.failures < p.maxFailures {
		p.failures = 0
	}
}

// staysOverloaded reports whether a query found the store overloaded although it had extra time to wait.
func (p *pace) staysOverloaded(err error) bool {
	r, refused := errors.AsType[*statusError](err)
	return refused && p.extraTime > 0 && !isQueryTooLarge(err) &&
		(r.code == http.StatusTooManyRequests || r.code == http.StatusServiceUnavailable)
}

// shouldRetry reports whether a response says that the store is overloaded, and there is time to wait for a retry
// before the deadline.
func (p retryPolicy) shouldRetry(ctx context.Context, response *http.Response, _ error) (bool, error) {
	if response == nil {
		return false, nil
	}
	mayRecover := p.retriesAny503 || response.Header.Get("Retry-After") != ""
	overloaded := response.StatusCode == http.StatusTooManyRequests ||
		response.StatusCode == http.StatusServiceUnavailable && mayRecover
	deadline, _ := ctx.Deadline()
	wait := retryablehttp.DefaultBackoff(firstRetryAfter, p.longestWait, p.retries, response)
	return overloaded && wait < time.Until(deadline), nil
}
