//go:build stores

// Package stores runs the plugin against real Prometheus and VictoriaMetrics servers. They are filled with generated
// series, so the correct answers are known.
package stores

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cpuwhy-stores")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = plugintest.Build(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// history describes the data to fill a store with.
type history struct {
	stack
	workloads []*workload
	from      int
	outage    [2]int
	// flags are additional command-line flags for the store.
	flags []string
	// namespaces, unless it is empty, replaces the namespace shop. Each gets a copy of all workloads. It needs
	// VictoriaMetrics.
	namespaces []string
}

// served is a running store, and a plugin that uses it.
type served struct {
	plugintest.Program
	store *exec.Cmd
	// queries counts the requests that the plugin has sent to the store, and rawReads those for raw counters.
	queries, rawReads *atomic.Int64
}

// serve starts a store and a fake API server that both have the workloads, and returns a plugin that uses them.
func (h history) serve(t testing.TB) plugintest.Program { return h.serveCounting(t).Program }

func (h history) serveCounting(t testing.TB) served {
	// The time is truncated to a whole minute. The steps of a query are on whole minutes too, so they fall on the same
	// samples in every run.
	now := time.Now().Truncate(time.Minute)
	if len(h.namespaces) == 0 {
		h.namespaces = []string{"shop"}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	address := listener.Addr().String()
	s := served{queries: &atomic.Int64{}, rawReads: &atomic.Int64{}}
	if h.store == victoriaMetrics {
		s.store = h.startVictoria(t, address, now)
	} else {
		s.store = h.startPrometheus(t, address, now)
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	counting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.queries.Add(1)
		if strings.Contains(r.URL.Query().Get("query"), `"cpuwhy_part", "used"`) {
			s.rawReads.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(counting.Close)

	var objects []string
	for _, namespace := range h.namespaces {
		for _, w := range h.workloads {
			if !w.inOtherCluster {
				moved := strings.ReplaceAll(w.objects(now), "namespace: shop", "namespace: "+namespace)
				objects = append(objects, moved)
			}
		}
	}
	server := fakeapi.Config{PageSize: 500}.Start(t, objects...)
	// With the kubelet denied, the plugin asks the store instead.
	server.Handle("/proxy/", fakeapi.Status(http.StatusForbidden))
	env := append(server.Env(t), "CPUWHY_PROMETHEUS="+counting.URL)
	s.Program = plugintest.Program{Path: binary, Env: env}.WithLongTimeout()
	return s
}

func (h history) scraper(now time.Time) scraper {
	return scraper{stack: h.stack, now: now, from: h.from, outage: h.outage, random: rand.New(rand.NewPCG(1, 1))}
}

func (h history) startPrometheus(t testing.TB, address string, now time.Time) *exec.Cmd {
	dir := t.TempDir()
	samples, data := filepath.Join(dir, "samples"), filepath.Join(dir, "data")
	file, err := os.Create(samples)
	must(t, err)
	out := bufio.NewWriter(file)
	s := h.scraper(now)
	s.write = func(series string, at, value float64) {
		// Flush reports any write error.
		_, _ = fmt.Fprintf(out, "%s %.4f %.3f\n", series, value, float64(now.Unix())+at)
	}
	for _, w := range h.workloads {
		s.scrape(w)
	}
	_, _ = out.WriteString("# EOF\n")
	must(t, errors.Join(out.Flush(), file.Close()))
	fill := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", "-q", "--max-block-duration=24h",
		samples, data)
	if output, err := fill.CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v: %s", err, output)
	}
	return h.start(t, address,
		"--config.file="+os.DevNull, "--storage.tsdb.path="+data, "--web.listen-address="+address)
}

func (h history) start(t testing.TB, address string, args ...string) *exec.Cmd {
	store := exec.CommandContext(t.Context(), h.store, append(args, h.flags...)...)
	must(t, store.Start())
	t.Cleanup(func() { _ = store.Wait() }) // Wait returns an error, because the process is killed.
	waitForResponse(t, "http://"+address+"/api/v1/query?query=1", "success")
	return store
}

func waitForResponse(t testing.TB, url, part string) {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if response, err := http.Get(url); err == nil {
			body, _ := io.ReadAll(response.Body)
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK && strings.Contains(string(body), part) {
				return
			}
		}
	}
	t.Fatalf("%s never gave %q", url, part)
}
