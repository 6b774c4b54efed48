package read

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// hpaOnlyKeys show that an object is an HPA.
var hpaOnlyKeys = []string{
	"scaleTargetRef", "minReplicas", "maxReplicas", "containerResource",
	"targetCPUUtilizationPercentage", "targetMemoryUtilizationPercentage",
	"currentMetrics", "currentCPUUtilizationPercentage", "desiredReplicas",
}

// metricSources open a metric, if one of metricKeys follows.
var (
	metricSources = []string{"resource", "containerResource", "pods", "external", "object"}
	metricKeys    = []string{
		"name", "container", "target", "current", "metric", "metricName", "metricSelector", "describedObject",
		"currentAverageUtilization", "currentAverageValue", "currentValue",
	}
)

// looseMetric is the entry of a spec or a status that is being read.
type looseMetric struct {
	snapshot.Metric
	// isReading says that its figures are below "current", and inObject that names are of the object it describes.
	isReading, inObject bool
}

func (o *looseObject) readHPAKey(key, value, next string) bool {
	opensMetric := slices.Contains(metricSources, key) && slices.Contains(metricKeys, next)
	if key == "currentReplicas" {
		o.current = count(value)
	}
	if o.hpa == nil && !opensMetric && !slices.Contains(hpaOnlyKeys, key) {
		return false
	}
	o.hpa = cmp.Or(o.hpa, &found.HPA{})
	percent := func(name string) {
		o.endMetric()
		o.metric.Type, o.metric.Name = snapshot.ResourceMetric, name
		o.metric.readKey(strings.TrimSuffix(key, "Percentage"), value)
		o.endMetric()
	}
	switch h, number := o.hpa, count(value); {
	case key == "scaleTargetRef":
		o.endMetric()
		o.section = key
	case key == "name" && o.section == "scaleTargetRef" && h.Target.Name == "":
		h.Target.Name = value
	case opensMetric:
		o.endMetric()
		o.metric.Type = snapshot.MetricType(strings.ToUpper(key[:1]) + key[1:])
	case key == "targetCPUUtilizationPercentage", key == "currentCPUUtilizationPercentage":
		percent(snapshot.CPU)
	case key == "targetMemoryUtilizationPercentage":
		percent(snapshot.Memory)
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
		m.isReading, m.inObject = m.isReading || key == "current", key == "describedObject"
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

func (o *looseObject) endMetric() {
	m := o.metric.Metric
	switch o.metric = (looseMetric{}); {
	case m.Name == "":
	case m.Target != snapshot.MetricValue{}:
		o.hpa.AddMetric(m)
	case m.Reported != snapshot.MetricValue{} && len(o.readings) < found.MaxMetrics:
		m.TargetUnknown = true
		o.readings = append(o.readings, m)
	}
}

// addLooseHPA adds its spec and its status as two blocks, since either may be pasted alone.
func (s *scanner) addLooseHPA(o *looseObject) {
	if o.hpa == nil {
		return
	}
	o.endMetric()
	if o.key.Name == "" && snapshot.HPAKind.Named(s.command.Kind) {
		o.key.Name = s.command.Name
	}
	spec, status := o.hpa, &found.HPA{Standing: found.Shown}
	status.Key, status.Metrics, status.Status = o.key, o.readings, spec.Status
	spec.Key, spec.Standing, spec.Status = o.key, found.Written, nil
	if spec.Max > 0 || spec.HasMin || len(spec.Metrics) > 0 || spec.Behavior != nil {
		s.HPAs = append(s.HPAs, spec)
	}
	if status.Status != nil || len(status.Metrics) > 0 || o.current != nil {
		status.EnsureStatus().Current = o.current
		s.HPAs = append(s.HPAs, status)
	}
}

func (o *looseObject) readBehaviorKey(key, value string) bool {
	// policy is the one being read: a key that it already has starts the next.
	policy := func(has func(snapshot.Policy) bool) *snapshot.Policy {
		if n := len(o.rules.Policies); n == 0 || has(o.rules.Policies[n-1]) {
			o.rules.Policies = append(o.rules.Policies, snapshot.Policy{})
		}
		return &o.rules.Policies[len(o.rules.Policies)-1]
	}
	whole := func(p snapshot.Policy) bool { return p.Value > 0 && p.Period > 0 }
	switch number := count(value); {
	case key == "scaleUp", key == "scaleDown":
		o.hpa = cmp.Or(o.hpa, &found.HPA{})
		o.hpa.Behavior = cmp.Or(o.hpa.Behavior, &snapshot.Behavior{})
		if o.rules = &o.hpa.Behavior.Down; key == "scaleUp" {
			o.rules = &o.hpa.Behavior.Up
		}
	case o.rules == nil:
		return false
	case key == "selectPolicy":
		o.rules.Select = value
	case key == "stabilizationWindowSeconds" && number != nil:
		o.rules.Window = new(snapshot.Seconds(*number))
	case key == "type" && (value == "Pods" || value == "Percent"):
		policy(whole).Percent = value == "Percent"
	case key == "value" && number != nil:
		policy(whole).Value = *number
	case key == "periodSeconds" && number != nil:
		policy(whole).Period = snapshot.Seconds(*number)
	case key != "policies":
		o.rules = nil
		return false
	}
	return true
}
