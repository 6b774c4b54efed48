package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const maxReasonLength = 200

// describeError returns a short clause for the user that says why a read failed.
func describeError(err error) string {
	switch {
	case timedOut(err):
		return "no answer came in time"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "the response was cut off"
	case apierrors.IsUnauthorized(err):
		return "the server did not accept your credentials (401)"
	case apierrors.IsTooManyRequests(err):
		return "the server is shedding load (429)"
	case apierrors.IsResourceExpired(err), apierrors.IsGone(err):
		return "the list expired before its last page (410)"
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(large.Limit)
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err
	}
	text := strings.Join(strings.Fields(err.Error()), " ")
	if runes := []rune(text); len(runes) > maxReasonLength {
		text = string(runes[:maxReasonLength]) + "..."
	}
	return text
}

func timedOut(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return ok && network.Timeout() || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}

func isUnknownKind(err error) bool { return err != nil && meta.IsNoMatchError(err) }

// NewStatusError returns the API error for an HTTP status code, so that functions like apierrors.IsForbidden work on
// a response that did not come through client-go.
func NewStatusError(code int) error {
	return apierrors.NewGenericServerResponse(code, http.MethodGet, schema.GroupResource{}, "", "", 0, false)
}

// FatalError returns the error to show when a read fails that the command cannot do without. what names the thing that
// was being read, such as "pods".
func (c *Client) FatalError(what string, err error) error {
	if _, unreachable := errors.AsType[*url.Error](err); unreachable && !timedOut(err) {
		const remedy = `check with "kubectl cluster-info"`
		return fmt.Errorf("cannot reach the API server at %s: %s; %s", c.host, describeError(err), remedy)
	}
	if timedOut(err) {
		return fmt.Errorf("cannot read %s: the API server at %s did not answer within %s",
			what, c.host, c.RequestTimeout)
	}
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("cannot read %s: %s", what, strings.Join(strings.Fields(err.Error()), " "))
	}
	return fmt.Errorf("cannot read %s: %s", what, describeError(err))
}

// whyFailed is like describeError, but for a forbidden read it names the missing permission, such as "list pods".
func whyFailed(permission string, err error) string {
	if apierrors.IsForbidden(err) {
		return "you may not " + permission
	}
	return describeError(err)
}

// GapFor returns the gap for a failed read that the command can do without. what names the fact that stays unknown, and
// permission names the RBAC permission that the read needs, such as "list pods".
func GapFor(topic snapshot.Topic, what, permission string, err error) snapshot.Gap {
	next := "Try again; -v=6 shows each request."
	if apierrors.IsForbidden(err) {
		next = "Ask for the permission to " + permission + "."
	}
	return snapshot.Gap{Topic: topic, What: what, Why: whyFailed(permission, err), Next: next}
}
