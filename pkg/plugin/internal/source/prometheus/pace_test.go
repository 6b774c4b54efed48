package prometheus

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"
)

func TestABatchOutlastsAnOverloadAndEndsAtAnOutage(t *testing.T) {
	for _, code := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		var requests, refusals atomic.Int64
		store := serverOfOnes(t, func(float64, float64) (int, string) {
			requests.Add(1)
			if refusals.Add(-1) >= 0 {
				return code, "busy"
			}
			return 0, ""
		})
		store.StartBatch()
		// read has the store refuse that many requests, and reports whether a query succeeds.
		read := func(refused int) bool {
			refusals.Store(int64(refused))
			_, _, err := store.readGauges(t.Context(), "1", rangeEndingAt(now, time.Hour, 1), unscaled)
			return err == nil
		}
		const always = 1000
		for range 2 * batch.maxFailures {
			if read(always) || !read(batch.retries) {
				t.Fatalf("%d: one failed query ended the batch, or a refusal was not retried", code)
			}
		}
		for range batch.maxFailures {
			read(always)
		}
		sent := requests.Load()
		if read(0) || requests.Load() != sent {
			t.Errorf("%d: a store that stayed overloaded was asked again", code)
		}
	}
}

func TestOnlyABatchRetriesA503ThatNamesNoTime(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	response := &http.Response{StatusCode: http.StatusServiceUnavailable}
	for policy, want := range map[retryPolicy]bool{interactive: false, batch: true} {
		if got, _ := policy.shouldRetry(ctx, response, nil); got != want {
			t.Errorf("%+v: got %t", policy, got)
		}
	}
}

func TestAQueryWaitsForOneOfTheOthersToEnd(t *testing.T) {
	p := newPace(batch)
	var end func(error)
	for range parallelQueries {
		end, _ = p.begin(t.Context())
	}
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.begin(canceled); err == nil {
		t.Error("one query too many began")
	}
	end(nil)
	if _, err := p.begin(t.Context()); err != nil {
		t.Error(err)
	}
}
