// Package faults breaks each endpoint that a command reads, in each way, and holds the result against a table.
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

// The faults.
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

// causes match how a gap or an error names each fault, so that one with another cause does not pass for it.
var causes = map[Fault]*regexp.Regexp{
	Unauthorized:  regexp.MustCompile(`(?i)\b401\b|unauthorized`),
	Forbidden:     regexp.MustCompile(`(?i)you may not|forbidden`),
	NotFound:      regexp.MustCompile(`(?i)not found|no metrics API`),
	Overloaded:    regexp.MustCompile(`(?i)\b429\b|too many requests`),
	InternalError: regexp.MustCompile(`(?i)internal server error`),
	Unavailable:   regexp.MustCompile(`(?i)service unavailable`),
	Hang:          plugintest.TimedOut,
	Garbage:       regexp.MustCompile(`not what was asked for|its answer (is not|has none)|has no CPU series`),
	CutOff:        regexp.MustCompile(`cut off|unexpected EOF`),
	ExpiredToken:  regexp.MustCompile(`expired before its last page`),
}

// answer takes the place of the server's own, which is healthy.
func (f Fault) answer(server *fakeapi.Server, healthy http.HandlerFunc) http.HandlerFunc {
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

// passesObjects reports whether part of a real answer arrives, so that its encoding matters.
func (f Fault) passesObjects() bool { return f == CutOff || f == ExpiredToken }

func shedLoad(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Retry-After", "0") // the retries, without their wait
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
