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
	// limitSize matches a CPU limit such as "500m", "one-core" or "2 cores".
	limitSize = `(\d{1,6}m|(?:one|two|\d{1,3}(?:\.\d+)?)[- ](?:cores?|CPUs?|vCPUs?))`
	// otherResources matches the things other than CPU that have a limit and that people alert on.
	otherResources = `(mem|\bram\b|heap|disk|storage|volume|\bpvcs?\b|inode|file|\bfds?\b|connection|\bpool|` +
		`\brate\b|quota|network|bandwidth|iops|gpu|\bpids?\b|thread|queue|budget|spend|内存|磁盘)`
	maxAlerts = 1000
)

var (
	percentWord  = lazyregexp.New(`(\d{1,3}(?:[.,]\d+)?)%\**$`)
	throttlingOf = lazyregexp.New(
		`^throttling of CPU(?: in namespace (\S+))?(?: for container (\S+))?(?: in pod (\S+))?`)
	ofTheLimit = lazyregexp.New(`(?i)^of (?:(?:the|its|their|an?|our|my) )?(?:(?:pod|container)(?:'s)? )?` +
		`(?:` + limitSize + ` )?(cpu )?limits?\b(?: (?:of |\()` + limitSize + `)?`)
	otherResource   = lazyregexp.New(otherResources)
	onOtherResource = lazyregexp.New(`^(on|for|of) (\w+ ){0,2}` + otherResources)
	aboutAlerts     = lazyregexp.New(`(?i)alert|alarm|\bpage[sd]?\b|paging|\bfir(es?|ed|ing)\b|monitor|告警`)
	namedAlertRules = []found.AlertRule{
		found.ThrottlingAlert, found.MaxedOutAlert, found.MismatchAlert, found.OvercommitAlert,
		found.QuotasAlert, found.NodeUsageAlert, found.NodeLoadAlert,
	}
)

// readAlert reads an alert. The cursor is at the name of its rule, or at the percentage in its text or in a sentence
// about it.
func (s *scanner) readAlert() int {
	word := s.at(0)
	if strings.Contains(word, "CPU") || strings.Contains(word, "KubeHpa") || strings.Contains(word, "NodeSystem") {
		isNamed := func(rule found.AlertRule) bool { return strings.Contains(word, string(rule)) }
		if i := slices.IndexFunc(namedAlertRules, isNamed); i >= 0 {
			s.addAlert(found.Alert{Rule: namedAlertRules[i]})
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
	const longestPhrase = 12
	phrase := s.phrase(1, longestPhrase)
	if match := throttlingOf().FindStringSubmatch(phrase); match != nil && percent <= 100 {
		name := func(text string) string {
			text = strings.Trim(text, `"'*.,`)
			if mayBeName(text) {
				return text
			}
			return ""
		}
		pod := s.Pods.GetOrAdd(snapshot.Key{Namespace: name(match[1]), Name: cmp.Or(name(match[3]), snapshot.Unnamed)})
		s.addAlert(found.Alert{
			Rule: found.ThrottlingAlert, Percent: &percent, Pod: pod.Key,
			Container: cmp.Or(name(match[2]), snapshot.Unnamed),
		})
		s.Assume("The alert's figure covers 5 min, as in the usual Prometheus stacks.")
		return 1 + wordsIn(match[0])
	}
	match := ofTheLimit().FindStringSubmatch(phrase)
	if match == nil {
		return 0
	}
	// A percentage of a limit counts only if the words nearby mention an alert, and the limit is not of another
	// resource.
	const wordsAround, wordsBefore, wordsAfter = 20, 8, 4
	around := s.phrase(-min(s.cursor, wordsAround), 2*wordsAround)
	before := strings.ToLower(s.phrase(-min(s.cursor, wordsBefore), min(s.cursor, wordsBefore)))
	sinceCPU := before[strings.LastIndex(before, "cpu")+1:]
	after := strings.ToLower(s.phrase(1+wordsIn(match[0]), wordsAfter))
	ofAnother := otherResource().MatchString(sinceCPU) || onOtherResource().MatchString(after)
	saysCPU := match[2] != ""
	if !aboutAlerts().MatchString(around) || ofAnother && !saysCPU {
		return 0
	}
	s.addAlert(found.Alert{Rule: found.OfTheLimitAlert, Percent: &percent, Limit: parseLimitSize(match[1] + match[3])})
	return 1 + wordsIn(match[0])
}

func (s *scanner) addAlert(a found.Alert) {
	s.Recognise("an alert")
	if len(s.Pasted.Alerts) < maxAlerts {
		s.Pasted.Alerts = append(s.Pasted.Alerts, a)
	} else {
		s.AddGap("the later alerts", fmt.Sprintf("only the first %d are read", maxAlerts), "Paste fewer at a time.")
	}
}

var toDigits = strings.NewReplacer("-", " ", "one", "1", "two", "2")

// parseLimitSize returns the millicores in a match of limitSize, or nil.
func parseLimitSize(text string) *int64 {
	number, _, _ := strings.Cut(toDigits.Replace(strings.ToLower(text)), " ")
	return aboveZero(cpu.Parse(number))
}
