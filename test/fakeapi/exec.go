package fakeapi

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// Command stands in for a command in a container. It returns the status that the kubelet would send at its end.
type Command func(stdout, stderr io.Writer) metav1.Status

// Prints returns a command that prints the text and succeeds.
func Prints(text string) Command {
	return func(stdout, _ io.Writer) metav1.Status {
		_, _ = io.WriteString(stdout, text)
		return metav1.Status{Status: metav1.StatusSuccess}
	}
}

// Exits returns a command that prints the text to standard error, and exits with the code.
func Exits(code int, text string) Command {
	return func(_, stderr io.Writer) metav1.Status {
		_, _ = io.WriteString(stderr, text)
		cause := metav1.StatusCause{Type: remotecommand.ExitCodeCauseType, Message: strconv.Itoa(code)}
		return metav1.Status{
			Status: metav1.StatusFailure, Reason: remotecommand.NonZeroExitCodeReason,
			Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{cause}},
		}
	}
}

// CannotStart returns a command that the container runtime fails to start, with this message.
func CannotStart(message string) Command {
	return func(_, _ io.Writer) metav1.Status {
		return metav1.Status{Status: metav1.StatusFailure, Message: message}
	}
}

// Exec returns a handler for a pod's exec subresource. Like an API server before Kubernetes 1.30, it rejects WebSockets
// and accepts SPDY.
func Exec(command Command) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			Status(http.StatusBadRequest)(w, r)
			return
		}
		if _, err := httpstream.Handshake(r, w, []string{remotecommand.StreamProtocolV4Name}); err != nil {
			return // Handshake has already sent the error response.
		}
		const streamCount = 3
		opened := make(chan httpstream.Stream, streamCount)
		connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, sendWhenOpen(opened))
		if connection == nil {
			return
		}
		defer connection.Close()
		streams := map[string]httpstream.Stream{}
		for len(streams) < streamCount {
			select {
			case stream := <-opened:
				streams[stream.Headers().Get(corev1.StreamType)] = stream
			case <-connection.CloseChan():
				return
			}
		}
		status := command(streams[corev1.StreamTypeStdout], streams[corev1.StreamTypeStderr])
		_ = json.NewEncoder(streams[corev1.StreamTypeError]).Encode(status)
		for _, stream := range streams {
			_ = stream.Close()
		}
		<-connection.CloseChan()
	}
}

func sendWhenOpen(opened chan<- httpstream.Stream) httpstream.NewStreamHandler {
	return func(stream httpstream.Stream, replySent <-chan struct{}) error {
		go func() {
			<-replySent
			opened <- stream
		}()
		return nil
	}
}
