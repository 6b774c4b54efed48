package fakeapi

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

const (
	// defaultPageSize is small, so that even a list of a few objects takes several pages.
	defaultPageSize = 3
	// resourceVersion is a constant, because the objects never change.
	resourceVersion = 7
)

// continueToken has the same fields as the continue token of a real API server.
type continueToken struct {
	APIVersion      string `json:"v"`
	ResourceVersion int    `json:"rv"`
	Start           string `json:"start"`
}

func encodeContinueToken(key string) string {
	text, err := json.Marshal(continueToken{"meta.k8s.io/v1", resourceVersion, key})
	utilruntime.Must(err)
	return base64.RawURLEncoding.EncodeToString(text)
}

func decodeContinueToken(encoded string) (key string, err error) {
	if encoded == "" {
		return "", nil
	}
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return "", err
	}
	var token continueToken
	err = json.Unmarshal(text, &token)
	return token.Start, err
}

func (s *Server) servePage(w http.ResponseWriter, r *http.Request, found selection) {
	start, err := decodeContinueToken(r.URL.Query().Get("continue"))
	if err != nil {
		Status(http.StatusBadRequest)(w, r)
		return
	}
	items := slices.DeleteFunc(found.objects, func(o object) bool { return o.key() < start })
	next := ""
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit")) // Without a limit, the whole list is one page.
	if size := min(limit, cmp.Or(s.config.PageSize, defaultPageSize)); size > 0 && len(items) > size {
		next = encodeContinueToken(items[size].key())
		items = items[:size]
	}
	respond(w, r, http.StatusOK, newList(found.kind, items, next))
}

// ServeExpiringList serves the first half of a list, and rejects the request for the next page because its continue
// token has expired. Like a real API server, it offers a new token in the error. A client that used the new token would
// get an inconsistent list.
func (s *Server) ServeExpiringList(w http.ResponseWriter, r *http.Request) {
	found, sendError := s.find(r.URL)
	switch {
	case r.URL.Query().Has("continue"):
		statusHandler(metav1.Status{
			ListMeta: metav1.ListMeta{Continue: encodeContinueToken("")},
			Code:     http.StatusGone,
			Reason:   metav1.StatusReasonExpired,
			Message:  "The provided continue parameter is too old to display a consistent list result.",
		})(w, r)
	case sendError != nil:
		sendError(w, r)
	default:
		firstHalf := found.objects[:len(found.objects)/2]
		respond(w, r, http.StatusOK, newList(found.kind, firstHalf, encodeContinueToken("/")))
	}
}

func newList(itemKind schema.GroupVersionKind, objects []object, next string) runtime.Object {
	listKind := itemKind.GroupVersion().WithKind(itemKind.Kind + "List")
	list, err := builtIn.New(listKind)
	isCustom := runtime.IsNotRegisteredError(err)
	if isCustom {
		list = &unstructured.UnstructuredList{}
	}
	items := make([]runtime.Object, len(objects))
	for i, o := range objects {
		items[i] = o.typed.DeepCopyObject()
		// A real server repeats the kind in each item only for custom resources.
		if !isCustom {
			items[i].GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		}
	}
	utilruntime.Must(meta.SetList(list, items))
	list.GetObjectKind().SetGroupVersionKind(listKind)
	metadata := list.(metav1.ListInterface)
	metadata.SetResourceVersion(strconv.Itoa(resourceVersion))
	metadata.SetContinue(next)
	return list
}
