package fakeapi

import (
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
	// maxPageSize is small, so that every list of a few objects takes several pages.
	maxPageSize = 3
	// resourceVersion never moves, because the objects are fixed.
	resourceVersion = 7
)

// continueToken has the form of a real server's.
type continueToken struct {
	APIVersion      string `json:"v"`
	ResourceVersion int    `json:"rv"`
	Start           string `json:"start"`
}

func continueAt(key string) string {
	text, err := json.Marshal(continueToken{"meta.k8s.io/v1", resourceVersion, key})
	utilruntime.Must(err)
	return base64.RawURLEncoding.EncodeToString(text)
}

func startOf(encoded string) (key string, err error) {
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

func servePage(w http.ResponseWriter, r *http.Request, found selection) {
	start, err := startOf(r.URL.Query().Get("continue"))
	if err != nil {
		Status(http.StatusBadRequest)(w, r)
		return
	}
	items := slices.DeleteFunc(found.objects, func(o object) bool { return o.key() < start })
	next := ""
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit")) // without one, the list is whole
	if size := min(limit, maxPageSize); size > 0 && len(items) > size {
		items, next = items[:size], continueAt(items[size].key())
	}
	respond(w, r, http.StatusOK, newList(found.kind, items, next))
}

// ServeExpiringList gives half of a list, and then says that its continue token is too old.
// Like a real server it offers another token, which would give a list that never existed as a whole.
func (s *Server) ServeExpiringList(w http.ResponseWriter, r *http.Request) {
	switch found, refusal := s.find(r.URL); {
	case r.URL.Query().Has("continue"):
		failure(metav1.Status{
			ListMeta: metav1.ListMeta{Continue: continueAt("")},
			Code:     http.StatusGone,
			Reason:   metav1.StatusReasonExpired,
			Message:  "The provided continue parameter is too old to display a consistent list result.",
		})(w, r)
	case refusal != nil:
		refusal(w, r)
	default:
		respond(w, r, http.StatusOK, newList(found.kind, found.objects[:len(found.objects)/2], continueAt("/")))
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
		if !isCustom { // only the items of a custom kind repeat it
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
