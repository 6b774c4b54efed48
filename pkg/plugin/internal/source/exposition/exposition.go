// Package exposition picks a few series out of a page of Prometheus metrics.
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
	// maxPageBytes is some twenty times the page of a full node or a busy API server.
	maxPageBytes = 256 << 20
	maxLineBytes = 1 << 20
	// maxKeptBytes bounds what is parsed, which takes many times its size in memory.
	maxKeptBytes = 32 << 20
)

// Series is one line of a page.
type Series struct {
	Family string
	Value  float64
	// Time is zero unless the page gives one.
	Time   time.Time
	labels []*dto.LabelPair
}

// Label returns the first of the named labels that has a value. Labels get renamed between versions.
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

// Select parses the lines that are wanted, and drops the rest unparsed, which saves most of the cost.
// It leaves out values that are negative or absurd.
func Select(page io.Reader, wanted func(family, labels []byte) bool) ([]Series, error) {
	var kept bytes.Buffer
	limited := &io.LimitedReader{R: page, N: maxPageBytes}
	lines := bufio.NewScanner(limited)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	for lines.Scan() {
		line := lines.Bytes()
		if end := bytes.IndexAny(line, "{ "); end > 0 && wanted(line[:end], line[end+1:]) {
			kept.Write(line)
			kept.WriteByte('\n')
			if kept.Len() > maxKeptBytes {
				const tooMuch = "its metrics page has more than the limit of %d MiB in the series that are read"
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

// Parse returns all the series of a text whose size is already bounded.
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
			if ms := metric.GetTimestampMs(); ms > 0 && ms < math.MaxUint32*1000 {
				s.Time = time.UnixMilli(ms).UTC()
			}
			if s.Value >= 0 && s.Value <= snapshot.MaxFigure {
				all = append(all, s)
			}
		}
	}
	return all, nil
}
