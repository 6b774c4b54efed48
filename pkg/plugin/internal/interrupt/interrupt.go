// Package interrupt lets Ctrl-C stop the wait for a function that takes no context.
package interrupt

import "context"

// Run calls work in a goroutine and returns its result. If the context is canceled first, Run returns the context's
// error at once, and the goroutine is left running.
func Run[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
