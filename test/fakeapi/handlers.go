package fakeapi

import (
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Body answers with fixed text.
func Body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = io.WriteString(w, text)
	}
}

// Status answers with an error, in the API server's form.
func Status(code int32) http.HandlerFunc {
	generic := apierrors.NewGenericServerResponse(int(code), http.MethodGet, schema.GroupResource{}, "", "", 0, false)
	return failure(metav1.Status{
		Code:    code,
		Reason:  generic.Status().Reason,
		Message: strings.ToLower(http.StatusText(int(code))),
	})
}

func failure(status metav1.Status) http.HandlerFunc {
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	status.Status = metav1.StatusFailure
	return func(w http.ResponseWriter, r *http.Request) { respond(w, r, int(status.Code), status.DeepCopy()) }
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
