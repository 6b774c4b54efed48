// Package bounded reads HTTP response bodies with a memory limit. Even many endless responses at once cost little more
// memory than the limit for a single response.
package bounded

import (
	"bytes"
	"context"
	"fmt"
	"io"
)

const (
	// MaxBytes is the size limit for one response. It is well above the pod metrics of the largest cluster, which the
	// metrics API sends in a single page.
	MaxBytes = 256 << 20
	// usualBytes is enough for a page of large pods. A buffer doubles as it grows, which wastes too much memory above
	// this size, so the rest of a response is read in chunks of chunkBytes.
	usualBytes = 4 << 20
	chunkBytes = 1 << 20
)

// errTooLarge is returned for a response that reaches MaxBytes.
var errTooLarge = fmt.Errorf("the response is larger than the limit of %d MiB", MaxBytes>>20)

// Reader reads responses concurrently, but lets only one at a time grow beyond usualBytes.
type Reader struct{ largeSlot chan struct{} }

// NewReader returns a Reader for the responses of one server.
func NewReader() Reader { return Reader{make(chan struct{}, 1)} }

// ReadInto appends the response body to the buffer. It returns an error if the body reaches MaxBytes.
func (r Reader) ReadInto(ctx context.Context, buffer *bytes.Buffer, body io.Reader) error {
	size, err := buffer.ReadFrom(io.LimitReader(body, usualBytes))
	if err != nil || size < usualBytes {
		return err
	}
	select {
	case r.largeSlot <- struct{}{}:
		defer func() { <-r.largeSlot }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var chunks [][]byte
	for {
		chunk := bytes.NewBuffer(make([]byte, 0, chunkBytes+bytes.MinRead))
		read, err := chunk.ReadFrom(io.LimitReader(body, chunkBytes))
		chunks = append(chunks, chunk.Bytes())
		size += read
		switch {
		case size >= MaxBytes:
			return errTooLarge
		case err != nil:
			return err
		case read == chunkBytes:
			continue
		}
		buffer.Grow(int(size) - usualBytes)
		for _, chunk := range chunks {
			buffer.Write(chunk)
		}
		return nil
	}
}
