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
	// maxSteps is a week of minutes, and maxPoints that of about a hundred containers.
	maxSteps  = 7 * 24 * 60
	maxPoints = 110 * maxSteps
	// backtestStep is the longest that a backtest takes. To keep to it, so many times maxPoints are read.
	backtestStep, backtestPoints = 5 * time.Minute, 4
	// A piece is what one request asks for. Its steps stay under Prometheus's 11,000 and, where they are under a
	// minute, under Azure's 48 hours. Its points bound our memory.
	pieceSteps  = 4000
	piecePoints = 150_000
	// mostPieces ends the halving of a range that is refused for some other reason than its length.
	mostPieces = 64
)

// span is a range of steps that ends now, and about how many series a query of it gives.
type span struct {
	promv1.Range
	series int
}

// spanOf takes the finest step that the limits allow. It divides a minute or is whole minutes, as scrape intervals
// are, which lets onScraperClock tell. Each step is at a whole multiple of it, so that a later question gets the same
// steps.
func spanOf(end time.Time, length time.Duration, series int) span {
	step := finestStep(length, maxPoints/series)
	if step > backtestStep && finestStep(length, backtestPoints*maxPoints/series) <= backtestStep {
		step = backtestStep
	}
	end = time.Unix(end.Unix()-end.Unix()%int64(step.Seconds()), 0)
	return span{promv1.Range{Start: end.Add(-length.Truncate(step)), End: end, Step: step}, series}
}

func finestStep(length time.Duration, steps int) time.Duration {
	step := 15 * time.Second
	for step*time.Duration(max(1, min(maxSteps, steps))) < length {
		step += min(step, time.Minute)
	}
	return step
}

func (s span) steps() int { return int(s.End.Sub(s.Start)/s.Step) + 1 }

// coarser has at most about so many steps.
func (s span) coarser(steps int) span {
	s.Step *= time.Duration(s.steps()/steps + 1)
	s.Start = s.End.Add(-s.End.Sub(s.Start).Truncate(s.Step))
	return s
}

// eachPiece runs a query over a span, newest piece first, and halves the pieces while the store refuses them as too
// large. Once something has been read, a failure is only a warning.
func (s *Store) eachPiece(
	ctx context.Context, query string, over span, take func(model.Matrix),
) (warnings []string, err error) {
	var cluster oneCluster
	steps := max(1, min(over.steps(), pieceSteps, piecePoints/over.series))
	for piece := over.Range; !piece.End.Before(over.Start); {
		piece.Start = piece.End.Add(-min(time.Duration(steps-1)*over.Step, piece.End.Sub(over.Start)))
		e := &exchange{Store: s}
		answer, given, err := promv1.NewAPI(e).QueryRange(ctx, query, piece)
		switch read := over.End.Sub(piece.End); {
		case askedTooMuch(err) && steps > max(1, over.steps()/mostPieces):
			steps = (steps + 1) / 2
			continue
		case err != nil && read == 0:
			return nil, err
		case err != nil:
			stopped := fmt.Sprintf("only the last %s could be read, and then %s", words.Duration(read), failure(err))
			return slices.Insert(warnings, 0, stopped), nil
		}
		matrix, _ := answer.(model.Matrix)
		for _, series := range matrix {
			if err := cluster.check(series.Metric); err != nil {
				return nil, err
			}
		}
		take(matrix)
		warnings, piece.End = append(warnings, e.warnings(given)...), piece.Start.Add(-over.Step)
	}
	return warnings, nil
}

// gauge is a series by the labels that a query has kept, with equal values run together.
type gauge struct {
	labels model.Metric
	levels snapshot.GaugeSeries
}

// readGauges takes each value to hold for the step that ends with it, and multiplies it by its scale.
func (s *Store) readGauges(
	ctx context.Context, query string, over span, scale func(model.Metric) float64,
) (gauges []gauge, warnings []string, err error) {
	pieces, labels := map[string][]snapshot.GaugeSeries{}, map[string]model.Metric{}
	warnings, err = s.eachPiece(ctx, query, over, func(matrix model.Matrix) {
		for _, series := range matrix {
			var levels snapshot.GaugeSeries
			key, factor := series.Metric.String(), scale(series.Metric)
			for _, point := range series.Values {
				at, value := float64(point.Timestamp.Unix()), math.Round(float64(point.Value)*factor*1e3)/1e3
				if isTime(at-over.Step.Seconds()) && isFigure(value) {
					levels = extended(levels, snapshot.GaugeValue{at - over.Step.Seconds(), at, value})
				}
			}
			pieces[key], labels[key] = append(pieces[key], levels), series.Metric
		}
	})
	for _, key := range slices.Sorted(maps.Keys(pieces)) {
		g := gauge{labels: labels[key]}
		slices.Reverse(pieces[key])
		for _, level := range slices.Concat(pieces[key]...) {
			g.levels = extended(g.levels, level)
		}
		gauges = append(gauges, g)
	}
	return gauges, warnings, err
}

// extended trims a level that overlaps the last, since a store may move the steps of a piece to suit its cache.
func extended(levels snapshot.GaugeSeries, next snapshot.GaugeValue) snapshot.GaugeSeries {
	if len(levels) == 0 {
		return append(levels, next)
	}
	switch last := &levels[len(levels)-1]; {
	case next.To() <= last.To():
	case next.From() <= last.To() && next.Value() == last.Value():
		*last = snapshot.GaugeValue{last.From(), next.To(), last.Value()}
	default:
		levels = append(levels, snapshot.GaugeValue{max(next.From(), last.To()), next.To(), next.Value()})
	}
	return levels
}

func isTime(seconds float64) bool { return seconds > 0 && seconds < math.MaxInt32 }

func isFigure(value float64) bool { return value >= 0 && value < snapshot.MaxFigure }
