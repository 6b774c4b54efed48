package prometheus

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// minStep is the shortest step of a range query.
	minStep = 15 * time.Second
	// maxSteps is the number of minutes in a week.
	maxSteps = 7 * 24 * 60
	// maxPoints is enough for maxSteps of about a hundred containers.
	maxPoints = 110 * maxSteps
	// backtestStep is the longest step that a backtest accepts. To stay within it, a query may read up to
	// backtestPointsFactor times maxPoints.
	backtestStep         = 5 * time.Minute
	backtestPointsFactor = 4
	// chunkSteps limits the steps in one request, as Prometheus does. Where a step is shorter than a minute, the
	// limit is fineChunkSteps, which keeps the request below the 48 hours that Azure allows.
	chunkSteps, fineChunkSteps = 11_000, 4000
	// chunkPoints limits the points in one response, and so the memory that is needed.
	chunkPoints = 150_000
	// maxChunks stops the splitting of a range that the store rejects for some reason other than its length.
	maxChunks = 64
)

// queryRange is the range and the step of a query, with an estimate of the number of series that it returns.
type queryRange struct {
	promv1.Range
	series int
	// until is the end that was asked for. End is that time, rounded down to a multiple of the step.
	until time.Time
}

// rangeEndingAt returns a range of the given length with the finest step that the limits allow. Like a scrape interval,
// the step either divides a minute or is a whole number of minutes, which usesScrapeTimestamps relies on. The range is
// aligned to a multiple of the step, so that a later run evaluates the same timestamps.
func rangeEndingAt(until time.Time, length time.Duration, series int) queryRange {
	step := finestStep(length, maxPoints/series)
	if step > backtestStep && finestStep(length, backtestPointsFactor*maxPoints/series) <= backtestStep {
		step = backtestStep
	}
	end := roundedDown(until, step)
	return queryRange{promv1.Range{Start: end.Add(-length.Truncate(step)), End: end, Step: step}, series, until}
}

// roundedDown returns the last time up to t that is a whole number of steps after the Unix epoch.
func roundedDown(t time.Time, step time.Duration) time.Time {
	return time.Unix(t.Unix()-t.Unix()%int64(step.Seconds()), 0)
}

// finestStep returns the shortest step that covers length in at most the given number of steps. It tries 15s, 30s, and
// then each whole number of minutes.
func finestStep(length time.Duration, steps int) time.Duration {
	step := minStep
	for step*time.Duration(max(1, min(maxSteps, steps))) < length {
		step += min(step, time.Minute)
	}
	return step
}

func (r queryRange) steps() int { return int(r.End.Sub(r.Start)/r.Step) + 1 }

func (r queryRange) stepsPerChunk() int {
	most := chunkSteps
	if r.Step < time.Minute {
		most = fineChunkSteps
	}
	return max(1, min(r.steps(), most, chunkPoints/r.series))
}

// coarser returns the range with its step multiplied, so that it has at most about the given number of steps.
func (r queryRange) coarser(steps int) queryRange {
	r.Step *= time.Duration(r.steps()/steps + 1)
	r.Start = r.End.Add(-r.End.Sub(r.Start).Truncate(r.Step))
	return r
}

// queryInChunks runs a range query in chunks, newest first, and passes each result to handle. It halves the chunks for
// as long as the store rejects them as too large. If a request fails after some data has been read, it returns a
// warning instead of an error.
func (s *Store) queryInChunks(
	ctx context.Context, query string, over queryRange, handle func(model.Matrix),
) (warnings []string, err error) {
	var cluster clusterGuard
	steps := over.stepsPerChunk()
	for chunk := over.Range; !chunk.End.Before(over.Start); {
		chunk.Start = chunk.End.Add(-min(time.Duration(steps-1)*over.Step, chunk.End.Sub(over.Start)))
		client := &apiClient{Store: s}
		answer, given, err := promv1.NewAPI(client).QueryRange(ctx, query, chunk)
		read := over.End.Sub(chunk.End)
		switch {
		case isQueryTooLarge(err) && steps > max(1, over.steps()/maxChunks):
			steps = (steps + 1) / 2
			continue
		case isServerError(err) && steps > fineChunkSteps:
			steps = fineChunkSteps // The store may be failing only for its older data.
			continue
		case err != nil && read == 0:
			return nil, err
		case err != nil:
			stopped := fmt.Sprintf("only the last %s could be read, and then %s",
				words.Duration(read), describeError(err))
			return slices.Insert(warnings, 0, stopped), nil
		}
		matrix, _ := answer.(model.Matrix)
		for _, series := range matrix {
			if err := cluster.check(series.Metric); err != nil {
				return nil, err
			}
		}
		handle(matrix)
		warnings = append(warnings, client.warnings(given)...)
		chunk.End = chunk.Start.Add(-over.Step)
	}
	return warnings, nil
}

// gauge is one series of a query's result. Consecutive equal values are merged.
type gauge struct {
	labels model.Metric
	values snapshot.GaugeSeries
}

// readGauges runs a range query and returns its series, sorted by their labels. Each value is multiplied by the series'
// scale, and is assumed to hold for the step that ends at its timestamp.
func (s *Store) readGauges(
	ctx context.Context, query string, over queryRange, scale func(model.Metric) float64,
) (gauges []gauge, warnings []string, err error) {
	chunks, labels := map[string][]snapshot.GaugeSeries{}, map[string]model.Metric{}
	warnings, err = s.queryInChunks(ctx, query, over, func(matrix model.Matrix) {
		for _, series := range matrix {
			var values snapshot.GaugeSeries
			key, factor := series.Metric.String(), scale(series.Metric)
			for _, point := range series.Values {
				at := float64(point.Timestamp.Unix())
				value := math.Round(float64(point.Value)*factor*1e3) / 1e3 // Three decimal places are kept.
				if isValidTime(at-over.Step.Seconds()) && isValidValue(value) {
					values = appendValue(values, snapshot.GaugeValue{at - over.Step.Seconds(), at, value})
				}
			}
			chunks[key] = append(chunks[key], values)
			labels[key] = series.Metric
		}
	})
	for _, key := range slices.Sorted(maps.Keys(chunks)) {
		g := gauge{labels: labels[key]}
		slices.Reverse(chunks[key])
		for _, value := range slices.Concat(chunks[key]...) {
			g.values = appendValue(g.values, value)
		}
		gauges = append(gauges, g)
	}
	return gauges, warnings, err
}

// appendValue appends a value to a series, or extends the last value if it is equal. It trims any overlap with the last
// value, because a store may shift the steps of a chunk to align them with its cache.
func appendValue(values snapshot.GaugeSeries, next snapshot.GaugeValue) snapshot.GaugeSeries {
	if len(values) == 0 {
		return append(values, next)
	}
	last := &values[len(values)-1]
	switch {
	case next.To() <= last.To():
	case next.From() <= last.To() && next.Value() == last.Value():
		*last = snapshot.GaugeValue{last.From(), next.To(), last.Value()}
	default:
		values = append(values, snapshot.GaugeValue{max(next.From(), last.To()), next.To(), next.Value()})
	}
	return values
}

func isValidTime(seconds float64) bool { return seconds > 0 && seconds < math.MaxInt32 }

func isValidValue(value float64) bool { return value >= 0 && value < snapshot.MaxFigure }
