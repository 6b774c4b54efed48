// Package faults runs the fault matrix. It breaks each endpoint that a command reads, in every way that it knows, and
// compares the result with a table of expected results.
package faults

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// Fault is a way for an endpoint to fail.
type Fault string

// These are the faults that the matrix injects.
const (
	Unauthorized  Fault = "401"
	Forbidden     Fault = "403"
	NotFound      Fault = "404"
	Overloaded    Fault = "429"
	InternalError Fault = "500"
	Unavailable   Fault = "503"
	Hang          Fault = "hang"
	Garbage       Fault = "garbage"
	CutOff        Fault = "cut-off"
	ExpiredToken  Fault = "expired-token"
)

// causes holds, for each fault, the pattern by which a gap or an error names that fault. It keeps a gap or an error
// with a different cause from passing the test.
var causes = map[Fault]*regexp.Regexp{
	Unauthorized:  regexp.MustCompile(`(?i)\b401\b|unauthorized`),
	Forbidden:     regexp.MustCompile(`(?i)you may not|forbidden`),
	NotFound:      regexp.MustCompile(`(?i)not found|no metrics API`),
	Overloaded:    regexp.MustCompile(`(?i)\b429\b|too many requests`),
	InternalError: regexp.MustCompile(`(?i)internal server error`),
	Unavailable:   regexp.MustCompile(`(?i)service unavailable`),
	Hang:          plugintest.TimedOut,
	Garbage:       regexp.MustCompile(`not what was asked for|its response (is not|has none)|has no CPU series`),
	CutOff:        regexp.MustCompile(`cut off|unexpected EOF`),
	ExpiredToken:  regexp.MustCompile(`expired before its last page`),
}

// handler returns a handler that injects the fault. healthy is the handler that would normally respond.
func (f Fault) handler(server *fakeapi.Server, healthy http.HandlerFunc) http.HandlerFunc {
	return map[Fault]http.HandlerFunc{
		Unauthorized:  fakeapi.Status(http.StatusUnauthorized),
		Forbidden:     fakeapi.Status(http.StatusForbidden),
		NotFound:      fakeapi.Status(http.StatusNotFound),
		Overloaded:    shedLoad,
		InternalError: fakeapi.Status(http.StatusInternalServerError),
		Unavailable:   fakeapi.Status(http.StatusServiceUnavailable),
		Hang:          fakeapi.Hang,
		Garbage:       fakeapi.Body("k8s\x00\x1b[2J<html>\xff"),
		CutOff:        cutOff(healthy),
		ExpiredToken:  server.ServeExpiringList,
	}[f]
}

// sendsPartialBody reports whether the fault lets part of a real response through, in which case the encoding of the
// response matters.
func (f Fault) sendsPartialBody() bool { return f == CutOff || f == ExpiredToken }

func shedLoad(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Retry-After", "0") // This makes the client retry without waiting.
	fakeapi.Status(http.StatusTooManyRequests)(w, r)
}

func cutOff(healthy http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		r.Header.Del("Upgrade")
		healthy(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()+1))
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	}
}
