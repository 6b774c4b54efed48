// Package interrupt lets Ctrl-C end work that takes no context.
package interrupt

import "context"

// Run returns the result of work, or the context's error as soon as that is cancelled. Work that is given up on runs
// until the process ends.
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
