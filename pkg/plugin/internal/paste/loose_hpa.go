package paste

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// hpaOnlyKeys show that an object is an HPA.
var hpaOnlyKeys = []string{
	"scaleTargetRef", "minReplicas", "maxReplicas", "containerResource",
	"targetCPUUtilizationPercentage", "targetMemoryUtilizationPercentage",
}

func (s *scanner) readLooseHPAKey(key, value string) bool {
	o := &s.loose
	opensHPA := slices.Contains(hpaOnlyKeys, key) || key == "resource" && s.keyAt(1) == "name"
	if o.hpa == nil && !opensHPA {
		return false
	}
	o.hpa = cmp.Or(o.hpa, &pastedHPA{})
	h, number := o.hpa, count(value)
	percent := func(name string) {
		o.metric = snapshot.Metric{Type: snapshot.ResourceMetric, Name: name}
		o.setMetricValue(value + "%")
	}
	switch {
	case key == "scaleTargetRef":
		o.section = key
	case key == "name" && o.section == "scaleTargetRef" && h.Target.Name == "":
		h.Target.Name = value
	case key == "resource", key == "containerResource":
		o.section, o.metric = "resource", snapshot.Metric{Type: snapshot.MetricType(strings.ToUpper(key[:1]) + key[1:])}
	case key == "pods", key == "external", key == "object":
		o.section = key
		const why = "they are not read from a part of an object, or without its indentation"
		s.gap("an HPA's metrics other than CPU and memory", why, pasteDescribeHPA)
	case key == "name" && o.section == "resource":
		if o.metric.Name = value; o.inStatus {
			o.setMetricValue("")
		}
	case key == "container" && o.section == "resource":
		o.metric.Container = value
	case key == "targetCPUUtilizationPercentage", key == "currentCPUUtilizationPercentage":
		percent(snapshot.CPU)
	case key == "targetMemoryUtilizationPercentage":
		percent(snapshot.Memory)
	case o.section == "resource" && hasSuffixFold(key, "averageUtilization"):
		o.setMetricValue(value + "%")
	case o.section == "resource" && hasSuffixFold(key, "averageValue"):
		o.setMetricValue(value)
	case key == "target", key == "current":
	case number == nil:
		return false
	case key == "minReplicas":
		h.Min = *number
	case key == "maxReplicas":
		h.Max = *number
	case key == "currentReplicas":
		h.status().Current = number
	case key == "desiredReplicas":
		h.status().Desired = number
	default:
		return false
	}
	return true
}

// setMetricValue waits for the name, which in a status follows the figures.
func (o *looseObject) setMetricValue(value string) {
	figure := &o.metric.Target
	if o.inStatus {
		figure = &o.metric.Reported
	}
	figure.Utilization = cmp.Or(percentage(value), figure.Utilization)
	figure.AverageMilli = cmp.Or(thousandths(value), figure.AverageMilli)
	sameMetric := func(m snapshot.Metric) bool { return m.Name == o.metric.Name && m.Container == o.metric.Container }
	i := slices.IndexFunc(o.hpa.Metrics, sameMetric)
	switch {
	case o.inStatus && i >= 0:
		o.hpa.Metrics[i].Reported = o.metric.Reported
	case !o.inStatus && o.metric.Name != "":
		o.hpa.setMetric(o.metric)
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
		o.hpa = cmp.Or(o.hpa, &pastedHPA{})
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
