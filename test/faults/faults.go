// Package faults breaks each endpoint that a command reads, in each way, through a proxy on loopback.
package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// fault answers in place of the server, which it may also ask.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

func instead(handler http.HandlerFunc) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) { handler(w, r) }
}

var all = map[string]fault{
	"401": instead(fakeapi.Status(http.StatusUnauthorized)),
	"403": instead(fakeapi.Status(http.StatusForbidden)),
	"404": instead(fakeapi.Status(http.StatusNotFound)),
	"500": instead(fakeapi.Status(http.StatusInternalServerError)),
	"503": instead(fakeapi.Status(http.StatusServiceUnavailable)),
	"429": instead(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "1")
		fakeapi.Status(http.StatusTooManyRequests)(w, r)
	}),
	"hang":    instead(fakeapi.Hang),
	"garbage": instead(fakeapi.Body("k8s\x00\x1b[2J<html>\xff")),
	"cut off": func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		whole := httptest.NewRecorder()
		r.Header.Del("Upgrade")
		server.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()+1))
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	},
	"expired token": func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		query := r.URL.Query()
		if !query.Has("limit") || query.Has("continue") {
			fakeapi.Status(http.StatusGone)(w, r)
			return
		}
		query.Set("limit", "1")
		r.URL.RawQuery = query.Encode()
		server.ServeHTTP(w, r)
	},
}

func endpoint(r *http.Request) string {
	return r.URL.Path + " " + r.URL.Query().Get("labelSelector") + " " + r.URL.Query().Get("fieldSelector")
}

// Matrix is a plugin, and the server that it is to reach through the proxy.
type Matrix struct {
	Plugin plugintest.Program
	Server http.Handler
	// Stable matches the JSON paths of figures that are the same in each run.
	Stable *regexp.Regexp
}

// run returns the result, and the endpoints that were read.
func (m Matrix) run(t *testing.T, args, broken string, with fault) (plugintest.Result, []string) {
	var mu sync.Mutex
	read := map[string]bool{}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/portforward") {
			t.Errorf("%s sent %s %s", args, r.Method, r.URL)
		}
		mu.Lock()
		read[endpoint(r)] = true
		mu.Unlock()
		if endpoint(r) == broken {
			w.Header().Set("Content-Type", "application/json")
			with(w, r, m.Server)
		} else {
			m.Server.ServeHTTP(w, r)
		}
	}))
	timeout := "--request-timeout=2s"
	if with == nil {
		timeout = "--request-timeout=1m"
	}
	result := m.Plugin.With("KUBECONFIG="+os.DevNull).Run(t, append(strings.Fields(args), "--server="+proxy.URL, "--cache-dir=", timeout, "-o", "json")...)
	proxy.CloseClientConnections()
	proxy.Close()
	mu.Lock()
	defer mu.Unlock()
	return result, slices.Sorted(maps.Keys(read))
}

// Try runs a command once for each endpoint and fault, and returns the number of cases.
func (m Matrix) Try(t *testing.T, args string) int {
	t.Helper()
	clean, endpoints := m.run(t, args, "", nil)
	want := m.figures(clean.Stdout)
	if clean.Code != 0 || len(want) == 0 {
		t.Fatalf("%s: %+v", args, clean)
	}
	var group errgroup.Group
	group.SetLimit(16) // most cases only wait
	for _, broken := range endpoints {
		for name, with := range all {
			group.Go(func() error {
				result, _ := m.run(t, args, broken, with)
				if problem := m.judge(result, want); problem != "" {
					t.Errorf("%s, with %s at %s: %s", args, name, broken, problem)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // failures go to t
	return len(endpoints) * len(all)
}

func (m Matrix) judge(result plugintest.Result, want map[string]float64) string {
	switch {
	case strings.Contains(result.Stdout+result.Stderr, "\x1b"):
		return "a control character reached the output"
	case result.Code == 1 && result.Stdout == "" && strings.Count(result.Stderr, "\n") == 1:
		return ""
	case result.Code != 0 || result.Stderr != "":
		return fmt.Sprintf("got %+v", result)
	}
	var verdict plugintest.Verdict
	if err := json.Unmarshal([]byte(result.Stdout), &verdict); err != nil {
		return err.Error()
	}
	// A 404 for a workload is an answer, not a fault.
	explained := len(verdict.Gaps) > 0 || verdict.Finding("hpa-no-target") != nil
	got := m.figures(result.Stdout)
	for path, value := range want {
		// Without the metrics API the controller is blind too, and so really keeps its count.
		if verdict.Finding("hpa-no-metrics") != nil && strings.HasSuffix(path, "/desiredReplicas") {
			continue
		}
		if figure, present := got[path]; present && figure != value {
			return fmt.Sprintf("%s is %v, not %v", path, figure, value)
		} else if !present && !explained {
			return path + " is absent without a gap"
		}
	}
	return ""
}

// figures flattens a report's stable numbers, naming each entry of a list by its name.
func (m Matrix) figures(report string) map[string]float64 {
	figures := map[string]float64{}
	var walk func(path string, node any)
	walk = func(path string, node any) {
		switch node := node.(type) {
		case float64:
			if m.Stable.MatchString(path) {
				figures[path] = node
			}
		case []any:
			for _, item := range node {
				walk(path, item)
			}
		case map[string]any:
			name, _ := node["name"].(string)
			for key, value := range node {
				walk(path+"/"+name+"/"+key, value)
			}
		}
	}
	var tree any
	_ = json.Unmarshal([]byte(report), &tree) // no figures if it is not JSON
	walk("", tree)
	return figures
}
