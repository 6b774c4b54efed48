// Package managedby detects the tool that manages a workload or an HPA, such as Helm, Argo CD or an operator, and knows
// where a change must be made so that the tool does not revert it.
package managedby

import (
	"cmp"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Owner describes a tool or a parent object that controls the settings of other objects.
type Owner struct {
	// Tool names the tool that would revert a direct change. It is empty if the source is itself a workload, such as a
	// CronJob.
	Tool string
	// Kind is the kind of the source, which is the object in which a change has to be made.
	Kind string
	find finder
	// Fields gives the location of each setting in the source. The entry for Any applies to settings that have no
	// entry.
	Fields map[Setting]string
	// Sidecar describes a container that the tool injects, whose resources are set separately.
	Sidecar *Injector
	// Note is a caveat or a hint that is printed with the advice.
	Note string
	// RevertsOnNextRun is true if a direct change lasts until someone runs the tool again.
	RevertsOnNextRun bool
	// AppliesManifests is true if the source is a repository of manifests, to which a kustomize patch can be added.
	AppliesManifests bool
	// Conflicts is true if a direct change takes ownership of a field from the tool, whose next server-side apply then
	// fails.
	Conflicts bool
	// SourceNotEditable is true if the user cannot edit the source, so that the advice consists of Note alone.
	SourceNotEditable bool
	// ReplacesPods is true if every change to the source replaces the pods, even a change to the autoscaling.
	ReplacesPods bool
	// KeepsRequestAtLimit is true if a request that equals its limit should stay equal to it.
	KeepsRequestAtLimit bool
}

// Setting identifies a field of a workload or an HPA that advice can change.
type Setting int

// These are the settings that advice can change. Any is the fallback key of Owner.Fields.
const (
	Any Setting = iota
	Resources
	MinReplicas
	MaxReplicas
	Target
	MetricContainer
	Behavior
)

// table lists the owners in order of precedence. An object can match several, because an operator copies the labels of
// its source, and because Argo CD and Flux wrap Helm.
var table = []Owner{
	{
		Tool: snapshot.KEDA, Kind: "ScaledObject",
		find: firstOf(
			ownedBy("ScaledObject"),
			when(hasManagedByLabel("keda-operator"), namedByLabel("scaledobject.keda.sh/name")),
		),
		Fields: map[Setting]string{
			MinReplicas:     "spec.minReplicaCount",
			MaxReplicas:     "spec.maxReplicaCount",
			Target:          "metadata.value in the cpu trigger",
			MetricContainer: "metadata.containerName in the cpu trigger",
			Behavior:        "spec.advanced.horizontalPodAutoscalerConfig.behavior",
		},
	},
	{
		Tool: "Knative", Kind: "Knative Service",
		find: when(firstOf(ownedBy("Revision"), ownedBy("PodAutoscaler")), namedByLabel("serving.knative.dev/service")),
		Fields: map[Setting]string{
			Any:         "the template",
			MinReplicas: "the annotation autoscaling.knative.dev/min-scale in the template",
			MaxReplicas: "the annotation autoscaling.knative.dev/max-scale in the template",
			Target:      "the annotation autoscaling.knative.dev/target in the template",
		},
		Sidecar:      &knativeProxy,
		ReplacesPods: true,
	},
	{
		Tool: "OLM", Kind: "ClusterServiceVersion",
		find:   firstOf(ownedBy("ClusterServiceVersion"), namedByLabel("olm.owner")),
		Fields: map[Setting]string{Any: "the Subscription", Resources: "spec.config.resources in the Subscription"},
		Note:   "Resources given there replace those of every container.",
	},
	{
		Tool: "Strimzi", Kind: "KafkaNodePool",
		find:   when(ownedBy("StrimziPodSet"), namedByLabel("strimzi.io/pool-name")),
		Fields: map[Setting]string{Resources: "spec.resources"},
	},
	{
		Tool: "Strimzi", Kind: "Strimzi cluster",
		find:   when(ownedBy("StrimziPodSet"), namedByLabel("strimzi.io/cluster")),
		Fields: map[Setting]string{Any: "the Kafka or KafkaConnect object"},
	},
	{
		Tool: "CloudNativePG", Kind: "Cluster",
		find:                when(ownedBy("Cluster"), namedByLabel("cnpg.io/cluster")),
		Fields:              map[Setting]string{Resources: "spec.resources"},
		Note:                "It recommends a request that equals the limit.",
		KeepsRequestAtLimit: true,
	},
	{Kind: "CronJob", find: ownedBy("CronJob"), Fields: map[Setting]string{Any: "spec.jobTemplate"}},
	{Kind: "Rollout", find: ownedBy("Rollout"), Fields: map[Setting]string{Any: "the template"}},
	{
		Kind: "DeploymentConfig", find: ownedBy("DeploymentConfig"),
		Fields: map[Setting]string{Any: "the template"},
		Note:   `"oc set resources" can do that.`,
	},
	{
		Tool: snapshot.Flagger, find: when(ownedBy("Canary"), flaggerOriginal),
		Note: "Flagger copies the change here when it next promotes a release.",
	},
	{
		Tool: "the add-on manager", find: reconciledAddon, SourceNotEditable: true,
		Note: "The platform's add-on manager would undo a direct change, so ask your provider how to make it.",
	},
	operator,
	{
		Tool: "Argo CD", Kind: "Application",
		find: argoApplication, Fields: map[Setting]string{Any: "the source"}, AppliesManifests: true,
	},
	{
		Tool: "Flux", Kind: "HelmRelease",
		find: flux("helm.toolkit.fluxcd.io"), Fields: map[Setting]string{Any: "the values"},
	},
	{
		Tool: "Flux", Kind: "Kustomization",
		find: flux("kustomize.toolkit.fluxcd.io"), Fields: map[Setting]string{Any: "the source"},
		AppliesManifests: true,
	},
	{
		Tool: "Helm 4", Kind: "release", find: when(appliedBy("helm"), helmRelease),
		Fields: map[Setting]string{Any: "the values"}, Conflicts: true,
	},
	{
		Tool: "Helm", Kind: "release", find: helmRelease,
		Fields: map[Setting]string{Any: "the values"}, RevertsOnNextRun: true,
	},
}

// operator matches any owner reference that no earlier row knows. The source is the referenced object.
var operator = Owner{Tool: "an operator", find: anyOwner}

// Find returns the tool and the source that manage an object, or nil if there are none.
func Find(m Marks) *snapshot.ManagedBy {
	for _, row := range table {
		source, found := row.find(m)
		if !found {
			continue
		}
		managedBy := &snapshot.ManagedBy{Tool: row.Tool}
		if source.Name != "" {
			managedBy.Source = cmp.Or(row.Kind, source.Kind) + " " + source.Name
		}
		if source.Namespace != m.Namespace {
			managedBy.Namespace = source.Namespace
		}
		return managedBy
	}
	return nil
}

// Of returns the table row for a result of Find. It returns the generic operator row if no other row matches.
func Of(managedBy *snapshot.ManagedBy) Owner {
	for _, row := range table {
		if row.Tool == managedBy.Tool && (managedBy.Source == "" || strings.HasPrefix(managedBy.Source, row.Kind)) {
			return row
		}
	}
	return operator
}

// Field returns the location of a setting in the source, or "" if it is unknown. The container name may be empty.
func (o Owner) Field(setting Setting, container string) string {
	if o.Sidecar != nil && setting == Resources && container == o.Sidecar.Container {
		return "the annotations " + o.Sidecar.Request + " and " + o.Sidecar.Limit + " in the template"
	}
	return cmp.Or(o.Fields[setting], o.Fields[Any])
}
