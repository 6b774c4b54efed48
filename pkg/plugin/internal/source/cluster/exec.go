package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxStderrBytes is enough for the message of a command that could not start.
const maxStderrBytes = 4 << 10

// Exec describes a command to run in a container.
type Exec struct {
	Pod       snapshot.Key
	Container string
	Command   []string
	// MaxBytes limits the command's standard output.
	MaxBytes int
}

// Exec runs a command as "kubectl exec" does, without standard input, until it ends or the context does. It returns
// what the command printed, even if it failed. It tries WebSockets first, and falls back to SPDY.
func (c *Client) Exec(ctx context.Context, e Exec) (stdout, stderr string, err error) {
	request := c.rest.Post().AbsPath(podsAPI.path(e.Pod.Namespace, e.Pod.Name, "exec")).
		Param("container", e.Container).Param("stdout", "true").Param("stderr", "true")
	for _, word := range e.Command {
		request.Param("command", word)
	}
	executor, status, err := c.newExecutor(request.URL())
	if err != nil {
		return "", "", err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	errTooLarge := fmt.Errorf("the output is larger than the limit of %d MiB", e.MaxBytes>>20)
	out := &cappedBuffer{maxBytes: e.MaxBytes, onFull: func() { cancel(errTooLarge) }}
	errOut := &cappedBuffer{maxBytes: maxStderrBytes, onFull: func() {}}
	// The executor does not watch the context while it waits for the server to upgrade the connection.
	_, err = interrupt.Run(ctx, func() (struct{}, error) {
		return struct{}{}, executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: out, Stderr: errOut})
	})
	if errors.Is(context.Cause(ctx), errTooLarge) {
		err = errTooLarge
	} else if status.wasForbidden() {
		err = NewStatusError(http.StatusForbidden)
	}
	return out.String(), errOut.String(), err
}

// newExecutor returns an executor, and the recorder of the response to its SPDY request.
func (c *Client) newExecutor(address *url.URL) (remotecommand.Executor, *statusRecorder, error) {
	websocket, err := remotecommand.NewWebSocketExecutor(c.RESTConfig, http.MethodGet, address.String())
	if err != nil {
		return nil, nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.RESTConfig)
	if err != nil {
		return nil, nil, err
	}
	status := &statusRecorder{RoundTripper: transport}
	fallback, err := remotecommand.NewSPDYExecutorForTransports(status, upgrader, http.MethodPost, address)
	if err != nil {
		return nil, nil, err
	}
	executor, err := remotecommand.NewFallbackExecutor(websocket, fallback, needsSPDY)
	return executor, status, err
}

// cappedBuffer keeps the first maxBytes that are written to it, and calls onFull for each write beyond them. It has a
// lock, because a cancelled stream may still write while the result is read.
type cappedBuffer struct {
	maxBytes int
	onFull   func()

	mu   sync.Mutex
	text strings.Builder
}

func (b *cappedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	left := b.maxBytes - b.text.Len()
	b.text.Write(data[:min(len(data), left)])
	if len(data) > left {
		b.onFull()
	}
	return len(data), nil
}

func (b *cappedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
