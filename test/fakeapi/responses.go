package fakeapi

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// Body returns a handler that responds with fixed text, labelled as JSON.
func Body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = io.WriteString(w, text)
	}
}

// Status returns a handler that fails with the HTTP status code and a Status object, as the API server does.
func Status(code int32) http.HandlerFunc {
	generic := apierrors.NewGenericServerResponse(int(code), http.MethodGet, schema.GroupResource{}, "", "", 0, false)
	return statusHandler(metav1.Status{
		Code:    code,
		Reason:  generic.Status().Reason,
		Message: strings.ToLower(http.StatusText(int(code))),
	})
}

func statusHandler(status metav1.Status) http.HandlerFunc {
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	status.Status = metav1.StatusFailure
	return func(w http.ResponseWriter, r *http.Request) { respond(w, r, int(status.Code), status.DeepCopy()) }
}

// Hang is a handler that never responds. It returns when the client gives up.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Encoding is the most efficient wire format that a server offers.
type Encoding int

const (
	// Protobuf serves built-in kinds in protobuf if the Accept header prefers it, and everything else in JSON, as a
	// real API server does.
	Protobuf Encoding = iota
	// JSON serves everything in JSON, as some proxies and metrics adapters do.
	JSON
)

func (e Encoding) String() string { return [...]string{Protobuf: "protobuf", JSON: "JSON"}[e] }

// builtIn is the scheme of the kinds that have a Go type, and can therefore be encoded in protobuf.
var builtIn = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(metricsv1beta1.AddToScheme(scheme))
	return scheme
}()

var serializers = serializer.NewCodecFactory(builtIn).SupportedMediaTypes()

func respond(w http.ResponseWriter, r *http.Request, code int, answer runtime.Object) {
	mediaType := runtime.ContentTypeJSON
	prefersProtobuf := strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf)
	if prefersProtobuf && builtIn.Recognizes(answer.GetObjectKind().GroupVersionKind()) {
		mediaType = runtime.ContentTypeProtobuf
	}
	info, _ := runtime.SerializerInfoForMediaType(serializers, mediaType)
	var body bytes.Buffer
	utilruntime.Must(info.Serializer.Encode(answer, &body))
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(code)
	_, _ = body.WriteTo(w)
}
