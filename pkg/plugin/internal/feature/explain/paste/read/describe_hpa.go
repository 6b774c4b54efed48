package read

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// The parts of a metric's line in describe hpa.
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

func (s *scanner) describedHPA() *found.HPA {
	d := &s.described
	if d.hpa == nil {
		if d.node != nil || d.isPod() {
			s.endDescription()
		}
		d.hpa = &found.HPA{HPA: snapshot.HPA{Key: s.describedKey(snapshot.HPAKind)}, Standing: found.Shown}
		d.hpa.EnsureStatus()
		s.HPAs = append(s.HPAs, d.hpa)
		s.Recognise("describe hpa")
	}
	return d.hpa
}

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
		if h := s.describedHPA(); word == "Min" {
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
	match := describedLine().FindStringSubmatch(s.phrase(0, 18))
	if match == nil {
		return 0
	}
	m := snapshot.Metric{Type: snapshot.ResourceMetric, Name: match[1] + match[3], Container: match[2]}
	switch {
	case m.Container != "":
		m.Type = snapshot.ContainerResourceMetric
	case match[1] != "":
	case match[4] == " on pods":
		m.Type = snapshot.PodsMetric
	case match[4] != "":
		m.Type = snapshot.ObjectMetric
	default:
		m.Type = snapshot.ExternalMetric
	}
	setValues(&m, match[6], match[8], m.IsResource() || m.Type == snapshot.PodsMetric || match[5] != "")
	m.Reported.AverageMilli = cmp.Or(m.Reported.AverageMilli, thousandths(match[7]))
	sameMetric := func(known snapshot.Metric) bool {
		return known.Name == m.Name && known.Container == m.Container && known.IsUtilization() == m.IsUtilization()
	}
	if h := s.described.hpa; h != nil && slices.ContainsFunc(h.Metrics, sameMetric) { // a later description of it
		s.described = description{key: s.described.key}
	}
	s.describedHPA().AddMetric(m)
	return wordsIn(match[0])
}

func (s *scanner) readHPACondition() int {
	hasStatus := s.at(1) == "True" || s.at(1) == "False"
	if !hasStatus || !slices.Contains(hpaConditions, restored(s.at(0), hpaConditions...)) {
		return 0
	}
	message, taken := s.message(3, s.at(1) == "False")
	setCondition(s.describedHPA(), s.at(0), &snapshot.Condition{Status: s.at(1), Reason: s.at(2), Message: message})
	return taken
}

func setCondition(h *found.HPA, name string, condition *snapshot.Condition) {
	switch status := h.EnsureStatus(); {
	case strings.HasSuffix(name, "Scale"):
		status.AbleToScale = condition
	case strings.HasSuffix(name, "Active"):
		status.ScalingActive = condition
	default:
		status.ScalingLimited = condition
	}
}

var hpaConditions = []string{"AbleToScale", "ScalingActive", "ScalingLimited"}

func (s *scanner) readBehavior() int {
	d := &s.described
	if d.hpa == nil {
		return 0
	}
	if s.are("Scale", "Up:") || s.are("Scale", "Down:") {
		d.hpa.Behavior = cmp.Or(d.hpa.Behavior, &snapshot.Behavior{})
		if d.rules = &d.hpa.Behavior.Down; s.at(1) == "Up:" {
			d.rules = &d.hpa.Behavior.Up
		}
		*d.rules = snapshot.ScalingRules{}
		return 2
	}
	switch {
	case d.rules == nil:
	case s.are("Stabilization", "Window:") && count(s.at(2)) != nil:
		d.rules.Window = new(snapshot.Seconds(*count(s.at(2))))
		return 3
	case s.are("Select", "Policy:"):
		d.rules.Select = s.at(2)
		return 3
	case s.at(0) == "Type:":
		if policy, ok := policyIn(s.phrase(0, 7)); ok {
			d.rules.Policies = append(d.rules.Policies, policy)
			return 7
		}
	}
	return 0
}

func policyIn(phrase string) (_ snapshot.Policy, ok bool) {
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
