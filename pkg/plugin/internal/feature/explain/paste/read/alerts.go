package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// limitSize is "500m", "one-core" or "2 cores".
	limitSize = `(\d{1,6}m|(?:one|two|\d{1,3}(?:\.\d+)?)[- ](?:cores?|CPUs?|vCPUs?))`
	// otherResources are what else has a limit that people alert on.
	otherResources = `(mem|\bram\b|heap|disk|storage|volume|\bpvcs?\b|inode|file|\bfds?\b|connection|\bpool|` +
		`\brate\b|quota|network|bandwidth|iops|gpu|\bpids?\b|thread|queue|budget|spend|内存|磁盘)`
	maxAlerts = 1000
)

var (
	percentWord  = lazyregexp.New(`(\d{1,3}(?:[.,]\d+)?)%\**$`)
	throttlingOf = lazyregexp.New(`^throttling of CPU(?: in namespace (\S+))?(?: for container (\S+))?(?: in pod (\S+))?`)
	ofTheLimit   = lazyregexp.New(`(?i)^of (?:(?:the|its|their|an?|our|my) )?(?:(?:pod|container)(?:'s)? )?` +
		`(?:` + limitSize + ` )?(cpu )?limits?\b(?: (?:of |\()` + limitSize + `)?`)
	otherResource   = lazyregexp.New(otherResources)
	onOtherResource = lazyregexp.New(`^(on|for|of) (\w+ ){0,2}` + otherResources)
	aboutAlerts     = lazyregexp.New(`(?i)alert|alarm|\bpage[sd]?\b|paging|\bfir(es?|ed|ing)\b|monitor|告警`)
	namedAlertSet   = []found.AlertRule{
		found.ThrottlingAlert, found.MaxedOutAlert, found.MismatchAlert, found.OvercommitAlert,
		found.QuotasAlert, found.NodeUseAlert, found.NodeLoadAlert,
	}
)

// readAlert starts at a rule's name, or at the percentage in an alert's text or in a sentence about one.
func (s *scanner) readAlert() int {
	word := s.at(0)
	if strings.Contains(word, "CPU") || strings.Contains(word, "KubeHpa") || strings.Contains(word, "NodeSystem") {
		isNamed := func(rule found.AlertRule) bool { return strings.Contains(word, string(rule)) }
		if i := slices.IndexFunc(namedAlertSet, isNamed); i >= 0 {
			s.addAlert(found.Alert{Rule: namedAlertSet[i]})
		}
		return 0
	}
	if next := s.at(1); next != "throttling" && next != "of" || !strings.Contains(word, "%") {
		return 0
	}
	figure := percentWord().FindStringSubmatch(word)
	if figure == nil {
		return 0
	}
	percent, _ := decimal(figure[1])
	phrase := s.phrase(1, 12)
	if match := throttlingOf().FindStringSubmatch(phrase); match != nil && percent <= 100 {
		name := func(text string) string {
			if text = strings.Trim(text, `"'*.,`); mayBeName(text) {
				return text
			}
			return ""
		}
		pod := s.Pods.Get(snapshot.Key{Namespace: name(match[1]), Name: cmp.Or(name(match[3]), snapshot.Unnamed)})
		s.addAlert(found.Alert{
			Rule: found.ThrottlingAlert, Percent: &percent, Pod: pod.Key,
			Container: cmp.Or(name(match[2]), snapshot.Unnamed),
		})
		s.Assume("The alert's figure is over 5 min, as in the usual Prometheus stacks.")
		return 1 + wordsIn(match[0])
	}
	match := ofTheLimit().FindStringSubmatch(phrase)
	if match == nil {
		return 0
	}
	around, before := s.phrase(-min(s.cursor, 20), 40), strings.ToLower(s.phrase(-min(s.cursor, 8), min(s.cursor, 8)))
	sinceCPU := before[strings.LastIndex(before, "cpu")+1:]
	after := strings.ToLower(s.phrase(1+wordsIn(match[0]), 4))
	ofAnother := otherResource().MatchString(sinceCPU) || onOtherResource().MatchString(after)
	if !aboutAlerts().MatchString(around) || ofAnother && match[2] == "" {
		return 0
	}
	s.addAlert(found.Alert{Rule: found.OfTheLimitAlert, Percent: &percent, Limit: sizeIn(match[1] + match[3])})
	return 1 + wordsIn(match[0])
}

func (s *scanner) addAlert(a found.Alert) {
	if s.Recognise("an alert"); len(s.Pasted.Alerts) < maxAlerts {
		s.Pasted.Alerts = append(s.Pasted.Alerts, a)
	} else {
		s.Gap("the later alerts", fmt.Sprintf("only the first %d are read", maxAlerts), "Paste fewer at a time.")
	}
}

var inDigits = strings.NewReplacer("-", " ", "one", "1", "two", "2")

func sizeIn(text string) *int64 {
	number, _, _ := strings.Cut(inDigits.Replace(strings.ToLower(text)), " ")
	return aboveZero(cpu.Parse(number))
}
