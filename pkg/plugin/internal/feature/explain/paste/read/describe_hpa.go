package read

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// These patterns are the parts of a metric's line in kubectl describe hpa.
const (
	describedResource = `resource (cpu|memory)(?: of container "?([a-z0-9-]+)"?)? on pods`
	describedCustom   = `"([^" ]+)"( on pods| on \S+)?`
	describedUnit     = `(?: ?\((?:as a percentage of request|target (average )?value)\))?`
	describedFigures  = amount + `(?: \(([\d.]+[a-zA-Z]{0,2})\))? ?/ ?` + amount
)

var (
	describedLine = lazyregexp.New(
		`^(?:` + describedResource + `|` + describedCustom + `)` + describedUnit + `: ` + describedFigures)
	scalingPolicy = lazyregexp.New(`^Type: (Pods|Percent) Value: (\d+) Period: (\d+) seconds`)
)

// describedHPA returns the HPA whose description is being read, and starts a new HPA if there is none.
func (s *scanner) describedHPA() *found.HPA {
	d := &s.described
	if d.hpa == nil {
		if d.node != nil || d.isPod() {
			s.endDescription()
		}
		d.hpa = &found.HPA{HPA: snapshot.HPA{Key: s.describedKey(snapshot.HPAKind)}, Precedence: found.FromCluster}
		d.hpa.EnsureStatus()
		s.HPAs = append(s.HPAs, d.hpa)
		s.Recognise("describe hpa")
	}
	return d.hpa
}

// readHPADescription reads one field of kubectl describe hpa.
func (s *scanner) readHPADescription() int {
	word := s.at(0)
	switch {
	case s.is(0, "Reference:"):
		if target, ok := reference(s.at(1)); ok {
			if h := s.described.hpa; h != nil && h.Target.Name != "" && h.Target.Name != target.Name {
				s.endDescription()
			}
			s.describedHPA().Target = target
			return 2
		}
	case word == "resource" || word[0] == '"':
		return s.readDescribedMetric()
	case (word == "Min" || word == "Max") && (s.at(1) == "replicas:" || s.at(1) == "pods:") && count(s.at(2)) != nil:
		h := s.describedHPA()
		if word == "Min" {
			h.Min, h.HasMin = *count(s.at(2)), true
		} else {
			h.Max = *count(s.at(2))
		}
		return 3
	case word == "pods:" && s.at(2) == "current" && s.at(3) == "/":
		status := s.describedHPA().EnsureStatus()
		status.Current, status.Desired = count(s.at(1)), count(s.at(4))
		return 5
	case (word == "Target" || word == "Current") && s.at(1) == "CPU" && s.at(2) == "utilization:":
		h := s.describedHPA()
		if len(h.Metrics) == 0 {
			h.Metrics = []snapshot.Metric{{Type: snapshot.ResourceMetric, Name: snapshot.CPU}}
		}
		if word == "Target" {
			h.Metrics[0].Target.Utilization = percentage(s.at(3))
		} else {
			h.Metrics[0].Reported.Utilization = percentage(s.at(3))
		}
		return 4
	}
	return cmp.Or(s.readHPACondition(), s.readBehavior())
}

func (s *scanner) readDescribedMetric() int {
	if s.at(1) != "on" && s.at(1) != "(target" && s.at(1) != snapshot.CPU && s.at(1) != snapshot.Memory {
		return 0
	}
	const longestLine = 18
	match := describedLine().FindStringSubmatch(s.phrase(0, longestLine))
	if match == nil {
		return 0
	}
	resource, container, custom, customScope := match[1], match[2], match[3], match[4]
	saysAverage, reading, readingAsAmount, target := match[5] != "", match[6], match[7], match[8]
	m := snapshot.Metric{Type: snapshot.ResourceMetric, Name: resource + custom, Container: container}
	switch {
	case m.Container != "":
		m.Type = snapshot.ContainerResourceMetric
	case resource != "":
	case customScope == " on pods":
		m.Type = snapshot.PodsMetric
	case customScope != "":
		m.Type = snapshot.ObjectMetric
	default:
		m.Type = snapshot.ExternalMetric
	}
	setValues(&m, reading, target, m.IsResource() || m.Type == snapshot.PodsMetric || saysAverage)
	m.Reported.AverageMilli = cmp.Or(m.Reported.AverageMilli, thousandths(readingAsAmount))
	sameMetric := func(known snapshot.Metric) bool {
		return known.Name == m.Name && known.Container == m.Container && known.IsUtilization() == m.IsUtilization()
	}
	if h := s.described.hpa; h != nil && slices.ContainsFunc(h.Metrics, sameMetric) {
		// A repeated metric starts a later description of the same HPA.
		s.described = description{key: s.described.key}
	}
	s.describedHPA().AddMetric(m)
	return wordsIn(match[0])
}

var hpaConditions = []string{"AbleToScale", "ScalingActive", "ScalingLimited"}

func (s *scanner) readHPACondition() int {
	hasStatus := s.at(1) == "True" || s.at(1) == "False"
	if !hasStatus || !slices.Contains(hpaConditions, restoreFirstChar(s.at(0), hpaConditions...)) {
		return 0
	}
	message, taken := s.message(3, s.at(1) == "False")
	setCondition(s.describedHPA(), s.at(0), &snapshot.Condition{Status: s.at(1), Reason: s.at(2), Message: message})
	return taken
}

// setCondition stores an HPA condition by its type. It goes by the end of the name, since the first character may be
// missing.
func setCondition(h *found.HPA, name string, condition *snapshot.Condition) {
	status := h.EnsureStatus()
	switch {
	case strings.HasSuffix(name, "Scale"):
		status.AbleToScale = condition
	case strings.HasSuffix(name, "Active"):
		status.ScalingActive = condition
	default:
		status.ScalingLimited = condition
	}
}

func (s *scanner) readBehavior() int {
	d := &s.described
	if d.hpa == nil {
		return 0
	}
	if s.hasWords("Scale", "Up:") || s.hasWords("Scale", "Down:") {
		d.hpa.Behavior = cmp.Or(d.hpa.Behavior, &snapshot.Behavior{})
		d.rules = &d.hpa.Behavior.Down
		if s.at(1) == "Up:" {
			d.rules = &d.hpa.Behavior.Up
		}
		*d.rules = snapshot.ScalingRules{}
		return 2
	}
	switch {
	case d.rules == nil:
	case s.hasWords("Stabilization", "Window:") && count(s.at(2)) != nil:
		d.rules.Window = new(snapshot.Seconds(*count(s.at(2))))
		return 3
	case s.hasWords("Select", "Policy:"):
		d.rules.Select = s.at(2)
		return 3
	case s.at(0) == "Type:":
		const policyWords = 7
		if policy, ok := parsePolicy(s.phrase(0, policyWords)); ok {
			d.rules.Policies = append(d.rules.Policies, policy)
			return policyWords
		}
	}
	return 0
}

func parsePolicy(phrase string) (_ snapshot.Policy, ok bool) {
	match := scalingPolicy().FindStringSubmatch(phrase)
	if match == nil {
		return snapshot.Policy{}, false
	}
	value, period := count(match[2]), count(match[3])
	if value == nil || period == nil {
		return snapshot.Policy{}, false
	}
	return snapshot.Policy{Percent: match[1] == "Percent", Value: *value, Period: snapshot.Seconds(*period)}, true
}
