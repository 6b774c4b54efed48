// Package bounded reads a server's answers, so that endless ones cost little more memory than the limit of one.
package bounded

import (
	"bytes"
	"context"
	"fmt"
	"io"
)

const (
	// MaxBytes is well above the samples of the largest cluster, which the metrics API sends in one page.
	MaxBytes = 256 << 20
	// usualBytes holds a page of large pods. A buffer doubles as it grows, which is only harmless up to about here.
	usualBytes = 4 << 20
	chunkBytes = 1 << 20
)

// ErrTooLarge is the error for an answer that reaches MaxBytes.
var ErrTooLarge = fmt.Errorf("the answer is larger than the limit of %d MiB", MaxBytes>>20)

// Reader lets only one of its answers at a time grow beyond the usual size.
type Reader struct{ turn chan struct{} }

// NewReader returns a Reader for the answers of one server.
func NewReader() Reader { return Reader{make(chan struct{}, 1)} }

// ReadInto appends the answer to the buffer.
func (r Reader) ReadInto(ctx context.Context, buffer *bytes.Buffer, answer io.Reader) error {
	size, err := buffer.ReadFrom(io.LimitReader(answer, usualBytes))
	if err != nil || size < usualBytes {
		return err
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var chunks [][]byte
	for {
		chunk := bytes.NewBuffer(make([]byte, 0, chunkBytes+bytes.MinRead))
		more, err := chunk.ReadFrom(io.LimitReader(answer, chunkBytes))
		chunks, size = append(chunks, chunk.Bytes()), size+more
		switch {
		case size >= MaxBytes:
			return ErrTooLarge
		case err != nil:
			return err
		case more == chunkBytes:
			continue
		}
		buffer.Grow(int(size) - usualBytes)
		for _, chunk := range chunks {
			buffer.Write(chunk)
		}
		return nil
	}
}
