// Package fakeapi is an API server on loopback that serves fixed objects, and any fault that a test asks for.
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

// Config says how a server speaks. The zero value is plain HTTP, in protobuf where a real server would use it.
type Config struct {
	Encoding Encoding
	TLS      bool
	// Token is required of each request, and is in the kubeconfig. client-go sends it only over TLS.
	Token string
}

// Server answers gets and paged lists.
type Server struct {
	*httptest.Server
	config  Config
	objects []object

	mu           sync.Mutex
	interceptors []Interceptor
	requests     []Request
}

// Interceptor answers a request in place of the server, which it may also ask.
type Interceptor func(w http.ResponseWriter, r *http.Request, server http.HandlerFunc)

// Request is what the server was asked.
type Request struct {
	Method string
	URL    url.URL
	Header http.Header
}

func (r Request) String() string { return r.Method + " " + r.URL.RequestURI() }

// New starts a server of the zero Config.
func New(t testing.TB, documents ...string) *Server {
	t.Helper()
	return Config{}.Start(t, documents...)
}

// Start serves the objects of YAML documents until the test ends. A later object replaces one of the same name.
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

// CertificatePEM is what a client must trust. It is nil without TLS.
func (s *Server) CertificatePEM() []byte {
	if !s.config.TLS {
		return nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
}

// Kubeconfig writes a file that has the server as context "fake", in namespace "shop", and returns its path.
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

// Env is the environment that points the plugin at the server.
func (s *Server) Env(t testing.TB) []string {
	t.Helper()
	path := s.Kubeconfig(t)
	return []string{"KUBECONFIG=" + path, "KUBECACHEDIR=" + filepath.Dir(path)}
}

// Intercept puts an interceptor before all that the server has so far.
func (s *Server) Intercept(interceptor Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptors = append(s.interceptors, interceptor)
}

// Handle takes over every path that contains pathPart; a trailing $ anchors it. The latest call wins.
func (s *Server) Handle(pathPart string, handler http.HandlerFunc) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.HandlerFunc) {
		if strings.Contains(r.URL.Path+"$", pathPart) {
			handler(w, r)
		} else {
			server(w, r)
		}
	})
}

// Requests returns each request so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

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
