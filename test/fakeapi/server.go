// Package fakeapi is an API server on loopback that serves fixed objects, and any fault that a test asks for.
package fakeapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// Server answers gets and paged lists in JSON.
type Server struct {
	*httptest.Server
	objects []*unstructured.Unstructured

	mu        sync.Mutex
	overrides []override
	requests  []string
}

type override struct {
	pathPart string
	handler  http.HandlerFunc
}

// New serves the objects of YAML documents until the test ends.
func New(t testing.TB, documents ...string) *Server {
	t.Helper()
	s := &Server{}
	decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(strings.Join(documents, "\n---\n")), 4096)
	for {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if object.Object != nil {
			s.objects = append(s.objects, &object)
		}
	}
	s.Handle("/version", Body(`{"gitVersion": "v1.34.3"}`))
	s.Server = httptest.NewServer(s)
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// Env is the environment that points the plugin at the server, as context "fake" in namespace "shop".
func (s *Server) Env(t testing.TB) []string {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "kubeconfig")
	config := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "fake",
		"clusters": [{"name": "fake", "cluster": {"server": %q}}],
		"contexts": [{"name": "fake", "context": {"cluster": "fake", "namespace": "shop"}}]}`, s.URL)
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"KUBECONFIG=" + path, "KUBECACHEDIR=" + dir}
}

// Handle takes over every path that contains pathPart; a trailing $ anchors it. The latest call wins.
func (s *Server) Handle(pathPart string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overrides = slices.Insert(s.overrides, 0, override{pathPart, handler})
}

// Requests returns the method and URI of each request so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.Method+" "+r.URL.RequestURI())
	handler := s.ServeObjects
	if i := slices.IndexFunc(s.overrides, func(o override) bool { return strings.Contains(r.URL.Path+"$", o.pathPart) }); i >= 0 {
		handler = s.overrides[i].handler
	}
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	handler(w, r)
}

// Body answers with fixed text.
func Body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

// Status answers with an error, in the API server's form.
func Status(code int32) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(code))
		_ = json.NewEncoder(w).Encode(metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
			Status:   metav1.StatusFailure, Code: code, Message: strings.ToLower(http.StatusText(int(code))),
		})
	}
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
