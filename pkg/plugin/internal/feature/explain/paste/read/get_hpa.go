package read

import (
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const amount = `(<\w+>|\d[\d.]*[a-zA-Z]{0,2}%?)`

var (
	referenceCell = lazyregexp.New(`^([A-Z][a-zA-Z]+)(?:\.[a-z0-9.]+)?/([^/]+)(?:/scale)?$`)
	targetsCell   = lazyregexp.New(`^(?:(cpu|memory): ?)?` + amount + ` ?/ ?` + amount + `( \(avg\))?(?:[,.?!;:"')]+| |$) ?`)
	// The oldest layout has the columns TARGET and CURRENT.
	oldTargetCells = lazyregexp.New(`^(\d+%) (<\w+>|\d+%)(?: |$)`)
	moreTargets    = lazyregexp.New(`^\+ \d+ more\.* ?`)
	aboutHPAs      = lazyregexp.New(`(?i)\bhpas?\b|autoscal|\btargets?\b`)
)

func reference(word string) (snapshot.Ref, bool) {
	if word == "" || word[0] < 'A' || word[0] > 'Z' || !strings.Contains(word, "/") {
		return snapshot.Ref{}, false
	}
	match := referenceCell().FindStringSubmatch(word)
	if match == nil || !mayBeName(match[2]) {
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
	h, taken := s.readTargetsOnwards(1)
	if h == nil {
		return 0
	}
	if h.Key, ok = s.rowKey(hpaTable); !ok {
		h.Key = snapshot.Key{Namespace: s.command.Namespace, Name: s.distinct(target.Name)}
	}
	if _, repeat, repeated := strings.Cut(h.Name, "#"); repeated && isMasked(target.Name) {
		target.Name += "#" + repeat
	}
	h.Target = target
	s.addHPARow(h)
	return taken
}

func (s *scanner) addHPARow(h *found.HPA) {
	h.Standing, h.Table, s.HPAs = found.Shown, s.tables+1, append(s.HPAs, h)
	h.EnsureStatus()
	s.Recognise(hpaTable)
	s.rowRead(hpaTable)
}

// readTargetsOnwards reads the cells from TARGETS on. It returns the offset after them, or no HPA.
func (s *scanner) readTargetsOnwards(offset int) (h *found.HPA, end int) {
	phrase := strings.TrimLeft(s.phrase(offset, 24), `"'(`)
	metrics, rest := readTargets(phrase)
	if len(metrics) == 0 {
		return nil, 0
	}
	more := moreTargets().FindString(rest)
	h = &found.HPA{HPA: snapshot.HPA{Metrics: metrics}, AllMetrics: more == ""}
	if more != "" {
		s.Gap("some of the HPA's metrics", "get hpa shows only two, and another may decide", found.PasteDescribeHPA)
	}
	end = offset + wordsIn(phrase[:len(phrase)-len(rest)+len(more)])
	low, high := count(strings.Replace(s.at(end), "<unset>", "1", 1)), count(s.at(end+1))
	if low == nil || high == nil {
		return h, end
	}
	h.Min, h.Max, h.HasMin = *low, *high, true
	end += 2
	if current := count(s.at(end)); current != nil && !s.startsLine(end) {
		end++
		// An HPA that has never run shows 0 too.
		if *current > 0 {
			h.EnsureStatus().Current = current
		}
	}
	if lived, isAge := age(s.at(end)); isAge && !s.startsLine(end) {
		h.Age, end = lived, end+1
	}
	return h, end
}

func readTargets(phrase string) (metrics []snapshot.Metric, rest string) {
	if old := oldTargetCells().FindStringSubmatch(phrase); old != nil {
		m := snapshot.Metric{Type: snapshot.ResourceMetric, Name: snapshot.CPU}
		setValues(&m, old[2], old[1], false)
		return []snapshot.Metric{m}, phrase[len(old[0]):]
	}
	cell := targetsCell()
	for match := cell.FindStringSubmatch(phrase); match != nil; match = cell.FindStringSubmatch(phrase) {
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

// readTargetsCell reads a TARGETS cell that has no name before it: in a sentence, or in a row that has lost its start.
func (s *scanner) readTargetsCell() int {
	word := strings.TrimLeft(s.at(0), `"'(`)
	labelled := strings.HasPrefix(word, "cpu:") || strings.HasPrefix(word, "memory:")
	if !labelled && !isDigit(word) && !strings.HasPrefix(word, "<") ||
		!strings.Contains(word+s.at(1), "/") && s.at(2) != "/" || s.table.isForeign() {
		return 0
	}
	h, taken := s.readTargetsOnwards(0)
	if h == nil {
		return 0
	}
	first := &h.Metrics[0]
	isAverage := first.Type == snapshot.ExternalMetric
	context := s.phrase(-min(s.cursor, 30), 60)
	switch {
	case first.TargetUnknown, !first.IsUtilization() && !isAverage && (!labelled || !aboutHPAs().MatchString(context)):
		return 0
	case h.HasMin && h.Max >= h.Min:
		if h.Name = s.command.Name; s.table.format == hpaTable && !s.command.watches && s.table.hasRows {
			return 0 // a damaged row among others, which may be of any of them
		}
		s.addHPARow(h)
	case s.table.format == hpaTable && !s.shapeOf(s.line.first).isProse() && s.startsLine(taken) &&
		s.cursor > s.line.first:
		return 0
	case labelled || isAverage || strings.HasPrefix(word, "<") || aboutHPAs().MatchString(context):
		h.Standing, h.AllMetrics, h.HasMin, h.Min, h.Max, h.Status = found.Quoted, false, false, 0, 0, nil
		s.HPAs = append(s.HPAs, h)
		s.Recognise("a TARGETS cell")
		s.line.used = true
	default:
		return 0
	}
	return taken
}
