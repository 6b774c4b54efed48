package read

import (
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// amount matches a metric's value or target, such as 60%, 500m or <unknown>.
const amount = `(<\w+>|\d[\d.]*[a-zA-Z]{0,2}%?)`

var (
	referenceCell = lazyregexp.New(`^([A-Z][a-zA-Z]+)(?:\.[a-z0-9.]+)?/([^/]+)(?:/scale)?$`)
	targetsCell   = lazyregexp.New(
		`^(?:(cpu|memory): ?)?` + amount + ` ?/ ?` + amount + `( \(avg\))?(?:[,.?!;:"')]+| |$) ?`)
	// oldTargetCells matches the columns TARGET and CURRENT of the oldest layout.
	oldTargetCells = lazyregexp.New(`^(\d+%) (<\w+>|\d+%)(?: |$)`)
	moreTargets    = lazyregexp.New(`^\+ \d+ more\.* ?`)
	aboutHPAs      = lazyregexp.New(`(?i)\bhpas?\b|autoscal|\btargets?\b`)
)

// reference parses an HPA's scale target, such as Deployment/api.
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

// setValues sets a metric's reading and target. They are percentages if the target ends in %, and otherwise averages or
// totals.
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

// readHPARow reads a row of kubectl get hpa. The cursor is at the REFERENCE cell.
func (s *scanner) readHPARow() int {
	target, ok := reference(s.at(0))
	if !ok {
		return 0
	}
	h, taken := s.readTargetsOnwards(1)
	if h == nil {
		return 0
	}
	h.Key, ok = s.rowKey(hpaTable)
	if !ok {
		h.Key = snapshot.Key{Namespace: s.command.Namespace, Name: s.uniqueName(target.Name)}
	}
	if _, repeat, repeated := strings.Cut(h.Name, "#"); repeated && isMasked(target.Name) {
		target.Name += "#" + repeat
	}
	h.Target = target
	s.addHPARow(h)
	return taken
}

func (s *scanner) addHPARow(h *found.HPA) {
	h.Precedence = found.FromCluster
	h.Table = s.tables + 1
	s.HPAs = append(s.HPAs, h)
	h.EnsureStatus()
	s.Recognise(hpaTable)
	s.markRowRead(hpaTable)
}

// readTargetsOnwards reads the cells of a row from TARGETS on. It returns the HPA and the offset after those cells, or
// nil if there is no TARGETS cell at the offset.
func (s *scanner) readTargetsOnwards(offset int) (h *found.HPA, end int) {
	const longestCell = 24
	phrase := strings.TrimLeft(s.phrase(offset, longestCell), `"'(`)
	metrics, rest := parseTargets(phrase)
	if len(metrics) == 0 {
		return nil, 0
	}
	more := moreTargets().FindString(rest)
	h = &found.HPA{HPA: snapshot.HPA{Metrics: metrics}, AllMetrics: more == ""}
	if more != "" {
		s.AddGap("some of the HPA's metrics", "get hpa shows only two, and another may decide", found.PasteDescribeHPA)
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
		// A count of 0 is left unknown, because an HPA that has never run shows 0 too.
		if *current > 0 {
			h.EnsureStatus().Current = current
		}
	}
	if lived, isAge := age(s.at(end)); isAge && !s.startsLine(end) {
		h.Age = lived
		end++
	}
	return h, end
}

// parseTargets returns the metrics of the TARGETS cell at the start of a phrase, and the rest of the phrase.
func parseTargets(phrase string) (metrics []snapshot.Metric, rest string) {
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
		metrics = append(metrics, m)
		phrase = phrase[len(match[0]):]
	}
	return metrics, phrase
}

// readTargetsCell reads a TARGETS cell with no name before it. The cell is in a sentence, or in a row whose start is
// cut off.
func (s *scanner) readTargetsCell() int {
	word := strings.TrimLeft(s.at(0), `"'(`)
	labelled := strings.HasPrefix(word, "cpu:") || strings.HasPrefix(word, "memory:")
	startsCell := labelled || startsWithDigit(word) || strings.HasPrefix(word, "<")
	hasSlash := strings.Contains(word+s.at(1), "/") || s.at(2) == "/"
	if !startsCell || !hasSlash || s.table.isSkipped() {
		return 0
	}
	h, taken := s.readTargetsOnwards(0)
	if h == nil {
		return 0
	}
	first := &h.Metrics[0]
	isAverage := first.Type == snapshot.ExternalMetric
	const wordsAround = 30
	context := s.phrase(-min(s.cursor, wordsAround), 2*wordsAround)
	switch {
	case first.TargetUnknown, !first.IsUtilization() && !isAverage && (!labelled || !aboutHPAs().MatchString(context)):
		return 0
	case h.HasMin && h.Max >= h.Min:
		h.Name = s.command.Name
		if s.table.format == hpaTable && !s.command.watches && s.table.hasRows {
			return 0 // This is a damaged row among other rows, and there is no telling which HPA it is about.
		}
		s.addHPARow(h)
	case s.table.format == hpaTable && !s.shapeOf(s.line.first).isProse() && s.startsLine(taken) &&
		s.cursor > s.line.first:
		return 0
	case labelled || isAverage || strings.HasPrefix(word, "<") || aboutHPAs().MatchString(context):
		h.Precedence = found.FromSentence
		h.AllMetrics = false
		h.Min, h.Max, h.HasMin = 0, 0, false
		h.Status = nil
		s.HPAs = append(s.HPAs, h)
		s.Recognise("a TARGETS cell")
		s.line.used = true
	default:
		return 0
	}
	return taken
}
