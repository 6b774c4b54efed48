package files

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// uncheckedReason explains why the pods or HPAs of an object cannot be derived from the input, and what the user can do
// next.
type uncheckedReason struct{ because, next string }

var (
	fromChart = uncheckedReason{"the pods come from a chart",
		"Render it: helm template CHART -f VALUES | kubectl cpuwhy pod -f -"}
	fromSource = uncheckedReason{"the pods come from other files", "Check those, with -f or -k."}
	byOperator = uncheckedReason{"an operator may create pods or HPAs from it", "Run the plugin on the cluster."}
	byOverride = uncheckedReason{"its operator may add requests to its pod template",
		"Run the plugin on the cluster."}
	byDefinition = uncheckedReason{"its templates are filled in for each instance",
		"Run the plugin on the cluster."}
	byTemplate = uncheckedReason{"its parameters are not filled in",
		"Render it: oc process --local -f FILE -o yaml | kubectl cpuwhy pod -f -"}
)

// knownPodCreators lists the kinds that are known to create pods, because their specs do not always show it.
var knownPodCreators = map[string]uncheckedReason{
	"HelmRelease.helm.toolkit.fluxcd.io":        fromChart,
	"HelmChart.helm.cattle.io":                  fromChart,
	"Kustomization.kustomize.toolkit.fluxcd.io": fromSource,
	"Kustomization.kustomize.config.k8s.io":     fromSource,
	"Application.argoproj.io":                   fromSource,
	"ApplicationSet.argoproj.io":                fromSource,
	"Template.template.openshift.io":            byTemplate,
	"ResourceGraphDefinition.kro.run":           byDefinition,
	"Template":                                  byTemplate,
	"Prometheus.monitoring.coreos.com":          byOperator,
	"Alertmanager.monitoring.coreos.com":        byOperator,
	"OpenTelemetryCollector.opentelemetry.io":   byOperator,
	"IstioOperator.install.istio.io":            byOperator,
	"Subscription.operators.coreos.com":         byOperator,
	"RabbitmqCluster.rabbitmq.com":              byOperator,
	"Kafka.kafka.strimzi.io":                    byOperator,
}

// uncheckedReasonFor returns the reason to give if an object cannot be checked, and reports whether the object may
// create pods or HPAs at all.
func uncheckedReasonFor(kind schema.GroupKind, spec json.RawMessage) (uncheckedReason, bool) {
	if known, ok := knownPodCreators[kind.String()]; ok {
		return known, true
	}
	return byOperator, mayCreatePods(spec)
}

// podKey matches a JSON key, at any depth of a spec, that suggests pods or a replica count.
var podKey = lazyregexp.New(`(?i)[{,]\s*"(cpu|containers?|image|imageName|podTemplate|chart|` +
	`(min|max)?replicas|instances|nodeSets|scaleTargetRef|workloadRef)"\s*:`)

func mayCreatePods(spec json.RawMessage) bool { return podKey().Match(spec) }

// describingGroups are the API groups whose objects mention pods but create none, such as schemas and policies.
var describingGroups = []string{
	"apiextensions.k8s.io", "kyverno.io", "gatekeeper.sh", "karpenter.sh", "image.toolkit.fluxcd.io",
	"source.toolkit.fluxcd.io", "image.openshift.io",
}

func onlyDescribesPods(group string) bool { return inGroups(describingGroups, group) }

// copyingGroups are the API groups whose controllers create pods from a template exactly as it is written.
var copyingGroups = []string{
	"argoproj.io", "apps.openshift.io", "serving.knative.dev", "keda.sh", "ray.io", "kubeflow.org", "x-k8s.io",
	"kruise.io", "volcano.sh",
}

// templateDecidesRequests reports whether the pods of a custom kind get the requests in its template. Many operators
// merge the template into defaults of their own, so a missing request proves nothing. A kind with its own selector is
// assumed to behave like a built-in workload.
func templateDecidesRequests(group string, w *snapshot.Workload) bool {
	if w.Template == nil || group == "" || w.Selector != "" || inGroups(copyingGroups, group) {
		return true
	}
	lacksRequest := func(c *snapshot.Container) bool { return c.Request == nil }
	return w.Template.PodLevel != nil || !slices.ContainsFunc(w.Template.LongRunning(), lacksRequest)
}

// inGroups reports whether an API group is one of the groups, or a subdomain of one.
func inGroups(groups []string, group string) bool {
	return slices.ContainsFunc(groups, func(g string) bool { return strings.HasSuffix("."+group, "."+g) })
}
