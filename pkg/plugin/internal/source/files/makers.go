package files

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maker is how a kind with no pod template comes to make pods or HPAs, and how to see them.
type maker struct{ because, next string }

var (
	fromChart = maker{"the pods come from a chart",
		"Render it: helm template CHART -f VALUES | kubectl cpuwhy pod -f -"}
	fromSource   = maker{"the pods come from other files", "Check those, with -f or -k."}
	byOperator   = maker{"an operator may make pods or HPAs from it", "Run the plugin on the cluster."}
	byOverride   = maker{"its operator may add requests to its pod template", "Run the plugin on the cluster."}
	byDefinition = maker{"its templates are filled in for each instance", "Run the plugin on the cluster."}
	byTemplate   = maker{"its parameters are not filled in",
		"Render it: oc process --local -f FILE -o yaml | kubectl cpuwhy pod -f -"}
)

// makers are known by their kind, because a spec need not show what they do.
var makers = map[string]maker{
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

func makerOf(kind schema.GroupKind, spec json.RawMessage) (maker, bool) {
	if known, is := makers[kind.String()]; is {
		return known, true
	}
	return byOperator, mayMakePods(spec)
}

// podKey is a key of JSON that, at any depth of a spec, is about pods or their number.
var podKey = lazyregexp.New(`(?i)[{,]\s*"(cpu|containers?|image|imageName|podTemplate|chart|` +
	`(min|max)?replicas|instances|nodeSets|scaleTargetRef|workloadRef)"\s*:`)

func mayMakePods(spec json.RawMessage) bool { return podKey().Match(spec) }

// describingGroups have objects that speak of pods, and make none: schemas, policies and the like.
var describingGroups = []string{
	"apiextensions.k8s.io", "kyverno.io", "gatekeeper.sh", "karpenter.sh", "image.toolkit.fluxcd.io",
	"source.toolkit.fluxcd.io", "image.openshift.io",
}

func onlyDescribesPods(group string) bool { return isAmong(describingGroups, group) }

// copyingGroups have controllers that create pods from a template as it is written.
var copyingGroups = []string{
	"argoproj.io", "apps.openshift.io", "serving.knative.dev", "keda.sh", "ray.io", "kubeflow.org", "x-k8s.io",
	"kruise.io", "volcano.sh",
}

// tellsRequests reports whether a custom kind's pods get the requests of its template. Many operators lay it over one
// of their own, so a request that it lacks proves nothing. A kind with a selector of its own is a plain workload.
func tellsRequests(group string, w *snapshot.Workload) bool {
	if w.Template == nil || group == "" || w.Selector != "" || isAmong(copyingGroups, group) {
		return true
	}
	lacksRequest := func(c *snapshot.Container) bool { return c.Request == nil }
	return w.Template.PodLevel != nil || !slices.ContainsFunc(w.Template.LongRunning(), lacksRequest)
}

// isAmong takes a subdomain of a group for that group.
func isAmong(groups []string, group string) bool {
	return slices.ContainsFunc(groups, func(g string) bool { return strings.HasSuffix("."+group, "."+g) })
}
