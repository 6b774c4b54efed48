//go:build stores

package stores

import (
	"encoding/json"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// startVictoria fills a VictoriaMetrics, and starts it again. All samples can then be queried, and the peak memory of
// the process is not that of the import.
func (h history) startVictoria(t testing.TB, address string, now time.Time) *exec.Cmd {
	dir := t.TempDir()
	samples := filepath.Join(dir, "samples")
	h.writeJSONLines(t, samples, now)
	args := []string{"-storageDataPath=" + filepath.Join(dir, "data"), "-httpListenAddr=" + address}
	importing := h.start(t, address, args...)
	for _, namespace := range h.namespaces {
		file, err := os.Open(samples)
		must(t, err)
		url := "http://" + address + "/api/v1/import?extra_label=namespace=" + namespace
		response, err := http.Post(url, "text/plain", file)
		must(t, err)
		must(t, response.Body.Close())
	}
	must(t, importing.Process.Signal(os.Interrupt))
	must(t, importing.Wait())
	return h.start(t, address, args...)
}

// jsonLine is one series in the import format of VictoriaMetrics. Its timestamps are in milliseconds.
type jsonLine struct {
	Metric     model.Metric `json:"metric"`
	Values     []float64    `json:"values"`
	Timestamps []int64      `json:"timestamps"`
}

var labelPair = regexp.MustCompile(`(\w[\w.]*)"?="([^"]*)"`)

// metricOf returns the labels of a series, without its namespace.
func metricOf(series string) model.Metric {
	name, labels, _ := strings.Cut(series, "{")
	metric := model.Metric{model.MetricNameLabel: model.LabelValue(name)}
	for _, pair := range labelPair.FindAllStringSubmatch(labels, -1) {
		metric[model.LabelName(pair[1])] = model.LabelValue(pair[2])
	}
	delete(metric, "namespace")
	return metric
}

func (h history) writeJSONLines(t testing.TB, path string, now time.Time) {
	file, err := os.Create(path)
	must(t, err)
	lines := map[string]*jsonLine{}
	s := h.scraper(now)
	s.write = func(series string, at, value float64) {
		line := lines[series]
		if line == nil {
			line = &jsonLine{Metric: metricOf(series)}
			lines[series] = line
		}
		line.Values = append(line.Values, math.Round(value*1e4)/1e4)
		line.Timestamps = append(line.Timestamps, now.UnixMilli()+int64(math.Round(at*1000)))
	}
	for _, w := range h.workloads {
		s.scrape(w)
		for _, line := range lines {
			must(t, json.NewEncoder(file).Encode(line))
		}
		clear(lines)
	}
	must(t, file.Close())
}
