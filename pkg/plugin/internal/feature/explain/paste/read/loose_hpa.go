package read

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// hpaOnlyKeys are the keys that identify an object as an HPA.
var hpaOnlyKeys = []string{
	"scaleTargetRef", "minReplicas", "maxReplicas", "containerResource",
	"targetCPUUtilizationPercentage", "targetMemoryUtilizationPercentage",
	"currentMetrics", "currentCPUUtilizationPercentage", "desiredReplicas",
}

// A key in metricSources starts a metric if the next key is in metricKeys.
var (
	metricSources = []string{"resource", "containerResource", "pods", "external", "object"}
	metricKeys    = []string{
		"name", "container", "target", "current", "metric", "metricName", "metricSelector", "describedObject",
		"currentAverageUtilization", "currentAverageValue", "currentValue",
	}
)

// looseMetric is the metric being read from an HPA's spec or status.
type looseMetric struct {
	snapshot.Metric
	// isReading is true after the key "current", whose figures are current values and not targets.
	isReading bool
	// inObject is true under the key "describedObject", where a name is not the metric's name.
	inObject bool
}

// readHPAKey reads a key of an HPA, and reports whether the key was one. The argument next is the key that directly
// follows, if any.
func (o *looseObject) readHPAKey(key, value, next string) bool {
	opensMetric := slices.Contains(metricSources, key) && slices.Contains(metricKeys, next)
	if key == "currentReplicas" {
		o.current = count(value)
	}
	if o.hpa == nil && !opensMetric && !slices.Contains(hpaOnlyKeys, key) {
		return false
	}
	o.hpa = cmp.Or(o.hpa, &found.HPA{})
	addUtilization := func(name string) {
		o.endMetric()
		o.metric.Type, o.metric.Name = snapshot.ResourceMetric, name
		o.metric.readKey(strings.TrimSuffix(key, "Percentage"), value)
		o.endMetric()
	}
	h, number := o.hpa, count(value)
	switch {
	case key == "scaleTargetRef":
		o.endMetric()
		o.section = key
	case key == "name" && o.section == "scaleTargetRef" && h.Target.Name == "":
		h.Target.Name = value
	case opensMetric:
		o.endMetric()
		o.metric.Type = snapshot.MetricType(strings.ToUpper(key[:1]) + key[1:])
	case key == "targetCPUUtilizationPercentage", key == "currentCPUUtilizationPercentage":
		addUtilization(snapshot.CPU)
	case key == "targetMemoryUtilizationPercentage":
		addUtilization(snapshot.Memory)
	case o.metric.Type != "" && o.metric.readKey(key, value), key == "currentMetrics", key == "currentReplicas":
	case number == nil:
		return false
	case key == "minReplicas":
		h.Min, h.HasMin = *number, true
	case key == "maxReplicas":
		h.Max = *number
	case key == "desiredReplicas":
		h.EnsureStatus().Desired = number
	default:
		return false
	}
	return true
}

func (m *looseMetric) readKey(key, value string) bool {
	figure := &m.Target
	if m.isReading || strings.HasPrefix(key, "current") {
		figure = &m.Reported
	}
	switch {
	case key == "target", key == "current", key == "metric", key == "describedObject":
		m.isReading = m.isReading || key == "current"
		m.inObject = key == "describedObject"
	case key == "name" && m.inObject:
	case key == "name" && m.Name == "", key == "metricName":
		m.Name = value
	case key == "container":
		m.Container = value
	case hasSuffixFold(key, "Utilization"):
		figure.Utilization = percentage(value + "%")
	case hasSuffixFold(key, "averageValue"):
		figure.AverageMilli = thousandths(value)
	case key == "value", key == "targetValue", key == "currentValue":
		figure.TotalMilli = thousandths(value)
	default:
		return false
	}
	return true
}

// endMetric stores the metric that has been read: in the spec if it has a target, or else with the current values.
func (o *looseObject) endMetric() {
	m := o.metric.Metric
	o.metric = looseMetric{}
	switch {
	case m.Name == "":
	case m.Target != snapshot.MetricValue{}:
		o.hpa.AddMetric(m)
	case m.Reported != snapshot.MetricValue{} && len(o.readings) < found.MaxMetrics:
		m.TargetUnknown = true
		o.readings = append(o.readings, m)
	}
}

// addLooseHPA adds an HPA's spec and its status as two blocks, since either may be pasted alone.
func (s *scanner) addLooseHPA(o *looseObject) {
	if o.hpa == nil {
		return
	}
	o.endMetric()
	if o.key.Name == "" && snapshot.HPAKind.Named(s.command.Kind) {
		o.key.Name = s.command.Name
	}
	spec := o.hpa
	status := &found.HPA{
		HPA:        snapshot.HPA{Key: o.key, Metrics: o.readings, Status: spec.Status},
		Precedence: found.FromCluster,
	}
	spec.Key = o.key
	spec.Precedence = found.FromManifest
	spec.Status = nil
	if spec.Max > 0 || spec.HasMin || len(spec.Metrics) > 0 || spec.Behavior != nil {
		s.HPAs = append(s.HPAs, spec)
	}
	if status.Status != nil || len(status.Metrics) > 0 || o.current != nil {
		status.EnsureStatus().Current = o.current
		s.HPAs = append(s.HPAs, status)
	}
}

// readBehaviorKey reads a key under an HPA's spec.behavior, and reports whether the key was one.
func (o *looseObject) readBehaviorKey(key, value string) bool {
	// The current policy is the last in the list. A new policy starts once the last has a value and a period.
	policy := func() *snapshot.Policy {
		isComplete := func(p snapshot.Policy) bool { return p.Value > 0 && p.Period > 0 }
		if n := len(o.rules.Policies); n == 0 || isComplete(o.rules.Policies[n-1]) {
			o.rules.Policies = append(o.rules.Policies, snapshot.Policy{})
		}
		return &o.rules.Policies[len(o.rules.Policies)-1]
	}
	number := count(value)
	switch {
	case key == "scaleUp", key == "scaleDown":
		o.hpa = cmp.Or(o.hpa, &found.HPA{})
		o.hpa.Behavior = cmp.Or(o.hpa.Behavior, &snapshot.Behavior{})
		o.rules = &o.hpa.Behavior.Down
		if key == "scaleUp" {
			o.rules = &o.hpa.Behavior.Up
		}
	case o.rules == nil:
		return false
	case key == "selectPolicy":
		o.rules.Select = value
	case key == "stabilizationWindowSeconds" && number != nil:
		o.rules.Window = new(snapshot.Seconds(*number))
	case key == "type" && (value == "Pods" || value == "Percent"):
		policy().Percent = value == "Percent"
	case key == "value" && number != nil:
		policy().Value = *number
	case key == "periodSeconds" && number != nil:
		policy().Period = snapshot.Seconds(*number)
	case key != "policies":
		o.rules = nil
		return false
	}
	return true
}
