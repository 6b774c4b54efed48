// Package fakeapi provides a fake API server on loopback, which serves fixed objects and any fault that a test injects.
package fakeapi

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Config holds the options of a server. The zero value serves plain HTTP, and uses protobuf where a real API server
// would.
type Config struct {
	Encoding Encoding
	TLS      bool
	// PageSize, if set, replaces the small default for the most items in one page of a list.
	PageSize int
	// Token, if set, is the bearer token that every request must carry. It is written to the kubeconfig. client-go
	// sends a token only over TLS.
	Token string
}

// Server is a fake API server that answers get requests and paginated list requests.
type Server struct {
	*httptest.Server
	config  Config
	objects []object

	mu           sync.Mutex
	interceptors []Interceptor
	requests     []Request
}

// Interceptor handles a request before the server does. It may call server to get the normal response.
type Interceptor func(w http.ResponseWriter, r *http.Request, server http.HandlerFunc)

// Request is the record of one request that the server received.
type Request struct {
	Method string
	URL    url.URL
	Header http.Header
}

func (r Request) String() string { return r.Method + " " + r.URL.RequestURI() }

// New starts a server with the default Config.
func New(t testing.TB, documents ...string) *Server {
	t.Helper()
	return Config{}.Start(t, documents...)
}

// Start serves the objects in the YAML documents until the test ends. A later object replaces an earlier object of the
// same kind, namespace and name.
func (c Config) Start(t testing.TB, documents ...string) *Server {
	t.Helper()
	objects, err := decodeObjects(strings.Join(documents, "\n---\n"))
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{config: c, objects: objects}
	s.Handle("/version", Body(`{"gitVersion": "v1.34.3"}`))
	s.Server = httptest.NewUnstartedServer(s)
	if c.TLS {
		s.EnableHTTP2 = true
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// CertificatePEM returns the certificate that a client must trust, or nil if the server does not use TLS.
func (s *Server) CertificatePEM() []byte {
	if !s.config.TLS {
		return nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
}

// Kubeconfig writes a kubeconfig for the server and returns its path. The context is named "fake", and its namespace is
// "shop".
func (s *Server) Kubeconfig(t testing.TB) string {
	t.Helper()
	const name = "fake"
	config := clientcmdapi.NewConfig()
	config.CurrentContext = name
	config.Clusters[name] = &clientcmdapi.Cluster{Server: s.URL, CertificateAuthorityData: s.CertificatePEM()}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: s.config.Token}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: "shop"}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*config, path); err != nil {
		t.Fatal(err)
	}
	return path
}

// Env returns the environment variables that point the plugin at the server.
func (s *Server) Env(t testing.TB) []string {
	t.Helper()
	path := s.Kubeconfig(t)
	return []string{"KUBECONFIG=" + path, "KUBECACHEDIR=" + filepath.Dir(path)}
}

// Intercept adds an interceptor, which runs before all interceptors that were added earlier.
func (s *Server) Intercept(interceptor Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptors = append(s.interceptors, interceptor)
}

// Handle sends every request whose path contains pathPart to the handler. A trailing $ in pathPart matches the end of
// the path. If several handlers match, the one added last wins.
func (s *Server) Handle(pathPart string, handler http.HandlerFunc) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.HandlerFunc) {
		if strings.Contains(r.URL.Path+"$", pathPart) {
			handler(w, r)
		} else {
			server(w, r)
		}
	})
}

// Requests returns all requests that the server has received so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ServeHTTP records the request, checks its token, and passes it through the interceptors to ServeObjects.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.Method, *r.URL, r.Header.Clone()})
	interceptors := s.interceptors
	s.mu.Unlock()

	if s.config.Encoding == JSON {
		r.Header.Set("Accept", runtime.ContentTypeJSON)
	}
	if token := s.config.Token; token != "" && r.Header.Get("Authorization") != "Bearer "+token {
		Status(http.StatusUnauthorized)(w, r)
		return
	}
	handler := s.ServeObjects
	for _, intercept := range interceptors {
		next := handler
		handler = func(w http.ResponseWriter, r *http.Request) { intercept(w, r, next) }
	}
	handler(w, r)
}
