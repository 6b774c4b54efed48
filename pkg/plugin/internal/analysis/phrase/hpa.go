package phrase

import (
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Failure returns a clause, to follow "because", that explains why an HPA has no reading of a metric.
func Failure(h *measure.HPA, m *autoscale.MetricResult) string {
	switch m.Failure {
	case autoscale.MissingRequest:
		containers, _ := h.LackingRequests(m.Metric)
		return NoRequest(containers, m.Metric)
	case autoscale.NothingToCompare:
		return "the requests of the counted pods add up to zero"
	case autoscale.NoReadyMetrics:
		if m.FromStatus {
			return "no pod is both ready and sampled"
		}
		return "no pod is ready to be counted"
	case autoscale.NoPods:
		return "its selector matches no pods"
	case autoscale.ContainerAbsent:
		return "a pod's sample has no container " + m.Metric.Container
	case autoscale.ContainerNotInPod:
		if len(h.Pods) == 0 && h.Spec != nil {
			return fmt.Sprintf("%s runs no container %s", h.Target, m.Metric.Container)
		}
		return missingContainer(h.Settings.PodsLackingContainer(h.Pods, m.Metric), m.Metric.Container)
	case autoscale.ScaledToZero:
		return "there are no pods at 0 replicas"
	case autoscale.InvalidTarget:
		return Metric(m.Metric) + " has no valid target"
	case autoscale.NotKnown:
		return "there is no reading of " + Metric(m.Metric) + " to go by"
	}
	statusBlamesAPI := m.FromStatus && strings.Contains(scalingActiveMessage(h), "unable to fetch metrics")
	switch {
	case !m.Metric.IsResource():
		return "the controller cannot fetch " + Metric(m.Metric)
	case h.MetricsOnlyV1:
		return "its controller reads only metrics.k8s.io/v1beta1, and the cluster serves only v1"
	case h.MetricsAPIDown, statusBlamesAPI:
		return "the metrics API does not answer"
	case !m.FromStatus && len(h.Pods) == 0:
		return "its selector matches no pods"
	}
	return "the metrics API has no sample for its pods"
}

func scalingActiveMessage(h *measure.HPA) string {
	return ptr.Deref(h.Reported().ScalingActive, snapshot.Condition{}).Message
}

// missingContainer returns a clause saying that the pods lack the container, and names the first pod. pods is empty if
// it is not known which pods lack it.
func missingContainer(pods []*snapshot.Pod, container string) string {
	switch len(pods) {
	case 0:
		return "a pod has no container " + container
	case 1:
		return "pod " + pods[0].Name + " has no container " + container
	}
	return fmt.Sprintf("%d pods, such as %s, have no container %s", len(pods), pods[0].Name, container)
}

// NoRequest returns a clause such as "container logs has no CPU request". containers is empty if their names are not
// known.
func NoRequest(containers []string, m *snapshot.Metric) string {
	subject := "a container has"
	if len(containers) > 0 {
		subject = Containers(containers) + words.Pick(len(containers), " has", " have")
	}
	return subject + " no " + Resource(m) + " request"
}

// Containers returns the names with their noun, such as "container app" or "containers app and logs".
func Containers(names []string) string {
	return words.Pick(len(names), "container ", "containers ") + words.List(names)
}

// RateLimit describes the rule that limited how far the HPA's decision could scale. Call it only for a decision that
// was rate-limited.
func RateLimit(h *measure.HPA) string {
	if h.Behavior == nil {
		return "one step may at most double the count, or reach 4"
	}
	return ScalingPolicies(h, h.Decision.Normalized.Limit == autoscale.ScaleDownLimit)
}

// ScalingPolicies describes the policies in the HPA's behavior.scaleUp, or in behavior.scaleDown if down is true.
func ScalingPolicies(h *measure.HPA, down bool) string {
	rules, field := h.Up, "behavior.scaleUp"
	if down {
		rules, field = h.Down, "behavior.scaleDown"
	}
	choice := "the larger of "
	switch {
	case rules.Select == autoscale.SelectDisabled:
		return field + " is disabled"
	case len(rules.Policies) < 2:
		choice = ""
	case rules.Select == autoscale.SelectMin:
		choice = "the smaller of "
	}
	var policies []string
	for _, policy := range rules.Policies {
		amount := words.Count(policy.Value, "pod")
		if policy.Percent {
			amount = fmt.Sprintf("%d%%", policy.Value)
		}
		policies = append(policies, amount+" per "+words.Duration(policy.Period.Duration()))
	}
	return field + " allows " + choice + words.List(policies)
}
