//go:build stores

// Package stores runs the plugin against real Prometheus and VictoriaMetrics, filled with series of known truth.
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

// history is what a store is to hold.
type history struct {
	stack
	workloads []*workload
	from      int
	outage    [2]int
	// flags are the store's own.
	flags []string
}

// serve returns the plugin, with an API server and a store that have the workloads.
func (h history) serve(t testing.TB) plugintest.Program {
	// The steps of a query are on whole minutes too, and so fall on the same samples in each run.
	now, dir := time.Now().Truncate(time.Minute), t.TempDir()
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
		if !w.elsewhere {
			objects = append(objects, w.objects(now))
		}
	}
	server := fakeapi.New(t, objects...)
	server.Handle("/proxy/", fakeapi.Status(http.StatusForbidden)) // The store then stands in for the kubelet.
	env := append(server.Env(t), "CPUWHY_PROMETHEUS=http://"+address)
	return plugintest.Program{Path: binary, Env: env}.Patient()
}

// lastSeries is written after all others, to tell when a store has taken them in.
const lastSeries = "filled"

func (h history) writeSamples(t testing.TB, path string, now time.Time) {
	file, err := os.Create(path)
	must(t, err)
	out := bufio.NewWriter(file)
	s := scraper{stack: h.stack, now: now, from: h.from, outage: h.outage, dice: rand.New(rand.NewPCG(1, 1))}
	s.write = func(series string, at, value float64) {
		stamp := strconv.FormatFloat(float64(now.Unix())+at, 'f', 3, 64)
		if h.store == victoriaMetrics {
			stamp = strings.Replace(stamp, ".", "", 1)
		}
		_, _ = fmt.Fprintf(out, "%s %.4f %s\n", series, value, stamp) // Flush reports it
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
	t.Cleanup(func() { _ = store.Wait() }) // it is killed, which is an error
	awaitAnswer(t, "http://"+address+"/api/v1/query?query=1", "success")
}

func fillVictoria(t testing.TB, address, samples string) {
	file, err := os.Open(samples)
	must(t, err)
	response, err := http.Post("http://"+address+"/api/v1/import/prometheus", "text/plain", file)
	must(t, err)
	must(t, response.Body.Close())
	awaitAnswer(t, "http://"+address+"/internal/force_flush", "")
	awaitAnswer(t, "http://"+address+"/api/v1/export?match[]="+lastSeries, lastSeries)
}

func awaitAnswer(t testing.TB, url, part string) {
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
