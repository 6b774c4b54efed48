package fakeapi

import (
	"bytes"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// Encoding is the best that a server offers.
type Encoding int

const (
	// Protobuf is for a built-in kind, when Accept prefers it. All else is in JSON, as from a real server.
	Protobuf Encoding = iota
	// JSON is for everything, as from some proxies and metrics adapters.
	JSON
)

func (e Encoding) String() string { return [...]string{Protobuf: "protobuf", JSON: "JSON"}[e] }

// builtIn has the kinds with a Go type, and so with a protobuf form.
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
