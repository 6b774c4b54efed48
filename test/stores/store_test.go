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
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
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
}

// serve starts a store and a fake API server that both have the workloads, and returns a plugin that uses them.
func (h history) serve(t testing.TB) plugintest.Program {
	// The time is truncated to a whole minute. The steps of a query are on whole minutes too, so they fall on the same
	// samples in every run.
	now := time.Now().Truncate(time.Minute)
	dir := t.TempDir()
	samples, data := filepath.Join(dir, "samples"), filepath.Join(dir, "data")
	h.writeSamples(t, samples, now)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	address := listener.Addr().String()
	if h.store == victoriaMetrics {
		h.start(t, address, h.store, "-storageDataPath="+data, "-httpListenAddr="+address)
		fillVictoria(t, address, samples)
	} else {
		fill := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", "-q", samples, data)
		if output, err := fill.CombinedOutput(); err != nil {
			t.Fatalf("promtool: %v: %s", err, output)
		}
		h.start(t, address, h.store,
			"--config.file="+os.DevNull, "--storage.tsdb.path="+data, "--web.listen-address="+address)
	}
	var objects []string
	for _, w := range h.workloads {
		if !w.inOtherCluster {
			objects = append(objects, w.objects(now))
		}
	}
	server := fakeapi.New(t, objects...)
	// With the kubelet denied, the plugin asks the store instead.
	server.Handle("/proxy/", fakeapi.Status(http.StatusForbidden))
	env := append(server.Env(t), "CPUWHY_PROMETHEUS=http://"+address)
	return plugintest.Program{Path: binary, Env: env}.WithLongTimeout()
}

// lastSeries is written after all other series. Once a store returns it, the store has ingested everything.
const lastSeries = "filled"

func (h history) writeSamples(t testing.TB, path string, now time.Time) {
	file, err := os.Create(path)
	must(t, err)
	out := bufio.NewWriter(file)
	s := scraper{stack: h.stack, now: now, from: h.from, outage: h.outage, random: rand.New(rand.NewPCG(1, 1))}
	s.write = func(series string, at, value float64) {
		stamp := strconv.FormatFloat(float64(now.Unix())+at, 'f', 3, 64)
		if h.store == victoriaMetrics {
			stamp = strings.Replace(stamp, ".", "", 1)
		}
		_, _ = fmt.Fprintf(out, "%s %.4f %s\n", series, value, stamp) // Flush reports any write error.
	}
	for _, w := range h.workloads {
		s.scrape(w)
	}
	s.write(lastSeries, -hour, 1)
	_, _ = out.WriteString("# EOF\n")
	must(t, errors.Join(out.Flush(), file.Close()))
}

func (h history) start(t testing.TB, address, program string, args ...string) {
	store := exec.CommandContext(t.Context(), program, append(args, h.flags...)...)
	must(t, store.Start())
	t.Cleanup(func() { _ = store.Wait() }) // Wait returns an error, because the process is killed.
	waitForResponse(t, "http://"+address+"/api/v1/query?query=1", "success")
}

func fillVictoria(t testing.TB, address, samples string) {
	file, err := os.Open(samples)
	must(t, err)
	response, err := http.Post("http://"+address+"/api/v1/import/prometheus", "text/plain", file)
	must(t, err)
	must(t, response.Body.Close())
	waitForResponse(t, "http://"+address+"/internal/force_flush", "")
	waitForResponse(t, "http://"+address+"/api/v1/export?match[]="+lastSeries, lastSeries)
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
