// Package exposition parses selected series from a page of metrics in the Prometheus text exposition format.
package exposition

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// maxPageBytes is about twenty times the metrics page of a full node or a busy API server.
	maxPageBytes = 256 << 20
	maxLineBytes = 1 << 20
	// maxKeptBytes limits the text that is parsed, because parsing takes many times the text's size in memory.
	maxKeptBytes = 32 << 20
	// initialBufferBytes is the size at which the line buffer starts. It can grow to maxLineBytes.
	initialBufferBytes = 64 << 10
	// maxTimestampMillis is in the year 2106. A later timestamp is ignored.
	maxTimestampMillis = math.MaxUint32 * 1000
)

// Series is one sample line of a metrics page.
type Series struct {
	Family string
	Value  float64
	// Time is the sample's timestamp. It is zero if the line has none.
	Time   time.Time
	labels []*dto.LabelPair
}

// Label returns the value of the first of the named labels that is not empty. It takes several names because labels get
// renamed between versions.
func (s Series) Label(names ...string) string {
	for _, name := range names {
		for _, pair := range s.labels {
			if pair.GetName() == name && pair.GetValue() != "" {
				return pair.GetValue()
			}
		}
	}
	return ""
}

// Select parses the lines for which wanted returns true, like Parse. It drops the other lines unparsed, which saves
// most of the cost. wanted receives the metric name and the rest of the line, starting at the first label.
func Select(page io.Reader, wanted func(family, labels []byte) bool) ([]Series, error) {
	var kept bytes.Buffer
	limited := &io.LimitedReader{R: page, N: maxPageBytes}
	lines := bufio.NewScanner(limited)
	lines.Buffer(make([]byte, initialBufferBytes), maxLineBytes)
	for lines.Scan() {
		line := lines.Bytes()
		if end := bytes.IndexAny(line, "{ "); end > 0 && wanted(line[:end], line[end+1:]) {
			kept.Write(line)
			kept.WriteByte('\n')
			if kept.Len() > maxKeptBytes {
				const tooMuch = "the needed series on its metrics page exceed the limit of %d MiB"
				return nil, fmt.Errorf(tooMuch, maxKeptBytes>>20)
			}
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("its metrics page has a line above the limit of %d MiB", maxLineBytes>>20)
	case lines.Err() != nil:
		return nil, lines.Err()
	case limited.N == 0:
		return nil, fmt.Errorf("its metrics page is larger than the limit of %d MiB", maxPageBytes>>20)
	}
	return Parse(&kept)
}

// Parse returns the series of a text, without those whose value is negative or implausibly large. The caller must limit
// the size of the text.
func Parse(text io.Reader) ([]Series, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(text)
	if err != nil {
		return nil, errors.New("its metrics page is malformed")
	}
	var all []Series
	for _, name := range slices.Sorted(maps.Keys(families)) {
		for _, metric := range families[name].GetMetric() {
			s := Series{Family: name, Value: metric.GetUntyped().GetValue(), labels: metric.GetLabel()}
			if ms := metric.GetTimestampMs(); ms > 0 && ms < maxTimestampMillis {
				s.Time = time.UnixMilli(ms).UTC()
			}
			if s.Value >= 0 && s.Value <= snapshot.MaxFigure {
				all = append(all, s)
			}
		}
	}
	return all, nil
}
