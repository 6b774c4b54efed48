package paste

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const amount = `(<\w+>|\d[\d.]*[a-zA-Z]{0,2}%?)`

var (
	referenceCell = regexp.MustCompile(`^([A-Z][a-zA-Z]+)(?:\.[a-z0-9.]+)?/([a-z0-9][a-z0-9.-]*)(?:/scale)?$`)
	targetsCell   = regexp.MustCompile(`^(?:(cpu|memory): ?)?` + amount + ` ?/ ?` + amount + `( \(avg\))?(?:,| |$) ?`)
	// The oldest layout has the columns TARGET and CURRENT.
	oldTargetCells = regexp.MustCompile(`^(\d+%) (<\w+>|\d+%)(?: |$)`)
	moreTargets    = regexp.MustCompile(`^\+ \d+ more\.* ?`)
)

func reference(word string) (snapshot.Ref, bool) {
	if word == "" || word[0] < 'A' || word[0] > 'Z' {
		return snapshot.Ref{}, false
	}
	match := referenceCell.FindStringSubmatch(word)
	if match == nil {
		return snapshot.Ref{}, false
	}
	return snapshot.Ref{Kind: match[1], Name: match[2]}, true
}

// setValues fills in a metric's reading and target, which are percentages, averages or totals.
func setValues(m *snapshot.Metric, reading, target string, average bool) {
	switch {
	case strings.HasSuffix(target, "%"):
		m.Reported.Utilization, m.Target.Utilization = percentage(reading), percentage(target)
	case average:
		m.Reported.AverageMilli, m.Target.AverageMilli = thousandths(reading), thousandths(target)
	default:
		m.Reported.TotalMilli, m.Target.TotalMilli = thousandths(reading), thousandths(target)
	}
	m.TargetUnknown = m.Target == snapshot.MetricValue{}
}

// readHPARow reads get hpa, starting at REFERENCE.
func (s *scanner) readHPARow() int {
	target, ok := reference(s.at(0))
	if !ok {
		return 0
	}
	phrase := s.phrase(1, 24)
	metrics, rest := readTargets(phrase)
	if more := moreTargets.FindString(rest); more != "" {
		rest = rest[len(more):]
		s.gap("some of the HPA's metrics", "get hpa shows only two, and another may decide", pasteDescribeHPA)
	}
	key, named := s.rowKey(hpaTable)
	if len(metrics) == 0 || !named {
		return 0
	}
	h, taken := s.hpas.get(key), 1+wordsIn(phrase[:len(phrase)-len(rest)])
	h.Target = target
	if len(h.Metrics) == len(metrics) { // what describe or an earlier row said of them still holds
		for i, known := range h.Metrics {
			metrics[i].Type, metrics[i].Container = known.Type, known.Container
			metrics[i].Name = cmp.Or(known.Name, metrics[i].Name)
			if reflect.DeepEqual(known.Reported.Utilization, metrics[i].Reported.Utilization) && known.IsUtilization() {
				metrics[i].Reported = known.Reported
			}
		}
	}
	h.Metrics = metrics
	low, high := count(strings.Replace(s.at(taken), "<unset>", "1", 1)), count(s.at(taken+1))
	if low != nil && high != nil {
		h.Min, h.Max, h.hasMin = *low, *high, true
		taken += 2
		if current := count(s.at(taken)); current != nil && !s.startsLine(taken) {
			taken++
			// An HPA that has never run shows 0 too.
			if *current > 0 {
				h.status().Current = current
			}
		}
	}
	if _, isAge := age(s.at(taken)); isAge {
		taken++
	}
	h.status()
	s.recognise(hpaTable)
	s.rowRead(hpaTable)
	return taken
}

func readTargets(phrase string) (metrics []snapshot.Metric, rest string) {
	if old := oldTargetCells.FindStringSubmatch(phrase); old != nil {
		m := snapshot.Metric{Type: snapshot.ResourceMetric, Name: snapshot.CPU}
		setValues(&m, old[2], old[1], false)
		return []snapshot.Metric{m}, phrase[len(old[0]):]
	}
	for match := targetsCell.FindStringSubmatch(phrase); match != nil; match = targetsCell.FindStringSubmatch(phrase) {
		m, target := snapshot.Metric{Type: snapshot.ResourceMetric, Name: match[1]}, match[3]
		switch {
		case m.Name != "", strings.HasSuffix(target, "%"):
		case strings.HasSuffix(target, "i"):
			m.Name = snapshot.Memory
		case match[4] != "":
			m.Type, m.Name = snapshot.ExternalMetric, fmt.Sprint("#", len(metrics)+1)
		default:
			m.Type, m.Name = snapshot.PodsMetric, fmt.Sprint("#", len(metrics)+1)
		}
		setValues(&m, match[2], target, true)
		metrics, phrase = append(metrics, m), phrase[len(match[0]):]
	}
	return metrics, phrase
}
