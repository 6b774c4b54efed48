// Package managedby knows what else owns a workload's settings or an HPA's: how to tell, and where a change goes.
package managedby

import (
	"cmp"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Owner is one row of the table.
type Owner struct {
	// Tool would undo a direct change. It is empty where the source is itself the workload.
	Tool string
	// Kind is that of the source, the object in which a change is made.
	Kind string
	find finder
	// Fields say where in the source each setting is. Any stands in for those that it lacks.
	Fields map[Setting]string
	// Sidecar is a container of its own, with settings of its own.
	Sidecar *Injector
	// Note is a trap.
	Note string
	// Waits says that a direct change lasts until the tool is run again.
	Waits bool
	// Conflicts says that a direct change takes a field from the tool, whose next server-side apply then fails.
	Conflicts bool
	// OutOfReach says that the user cannot change its source, so that the note is all there is to say.
	OutOfReach bool
	// ReplacesPods says that any change does so, even one to the autoscaling.
	ReplacesPods bool
	// WantsEqual says that a request which equals its limit should stay so.
	WantsEqual bool
}

// Setting is something that advice changes.
type Setting int

// The settings.
const (
	Any Setting = iota
	Resources
	MinReplicas
	MaxReplicas
	Target
	MetricContainer
	Behavior
)

// table is in the order of precedence: an operator copies its source's labels, and Argo CD and Flux wrap Helm.
var table = []Owner{
	{
		Tool: snapshot.KEDA, Kind: "ScaledObject",
		find: first(ownedBy("ScaledObject"), when(managedBy("keda-operator"), label("scaledobject.keda.sh/name"))),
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
		find: when(first(ownedBy("Revision"), ownedBy("PodAutoscaler")), label("serving.knative.dev/service")),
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
		find:   first(ownedBy("ClusterServiceVersion"), label("olm.owner")),
		Fields: map[Setting]string{Any: "the Subscription", Resources: "spec.config.resources in the Subscription"},
		Note:   "Resources given there replace those of every container.",
	},
	{
		Tool: "Strimzi", Kind: "KafkaNodePool",
		find:   when(ownedBy("StrimziPodSet"), label("strimzi.io/pool-name")),
		Fields: map[Setting]string{Resources: "spec.resources"},
	},
	{
		Tool: "Strimzi", Kind: "Strimzi cluster",
		find:   when(ownedBy("StrimziPodSet"), label("strimzi.io/cluster")),
		Fields: map[Setting]string{Any: "the Kafka or KafkaConnect object"},
	},
	{
		Tool: "CloudNativePG", Kind: "Cluster",
		find:       when(ownedBy("Cluster"), label("cnpg.io/cluster")),
		Fields:     map[Setting]string{Resources: "spec.resources"},
		Note:       "It advises a request that equals the limit.",
		WantsEqual: true,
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
		Tool: "the add-on manager", find: reconciledAddon, OutOfReach: true,
		Note: "The platform's add-on manager would undo a direct change, so ask your provider how to make it.",
	},
	operator,
	{Tool: "Argo CD", Kind: "Application", find: argoApplication, Fields: map[Setting]string{Any: "the source"}},
	{
		Tool: "Flux", Kind: "HelmRelease",
		find: flux("helm.toolkit.fluxcd.io"), Fields: map[Setting]string{Any: "the values"},
	},
	{
		Tool: "Flux", Kind: "Kustomization",
		find: flux("kustomize.toolkit.fluxcd.io"), Fields: map[Setting]string{Any: "the source"},
	},
	{
		Tool: "Helm 4", Kind: "release", find: when(appliedBy("helm"), helmRelease),
		Fields: map[Setting]string{Any: "the values"}, Conflicts: true,
	},
	{Tool: "Helm", Kind: "release", find: helmRelease, Fields: map[Setting]string{Any: "the values"}, Waits: true},
}

// operator is any other owner. Its source has that owner's kind.
var operator = Owner{Tool: "an operator", find: anyOwner}

// Find returns what manages an object, or nil.
func Find(m Marks) *snapshot.ManagedBy {
	for _, row := range table {
		s, found := row.find(m)
		if !found {
			continue
		}
		manager := &snapshot.ManagedBy{Tool: row.Tool}
		if s.Name != "" {
			manager.Source = cmp.Or(row.Kind, s.Kind) + " " + s.Name
		}
		if s.Namespace != m.Namespace {
			manager.Namespace = s.Namespace
		}
		return manager
	}
	return nil
}

// Of returns the manager's row.
func Of(manager *snapshot.ManagedBy) Owner {
	for _, row := range table {
		if row.Tool == manager.Tool && (manager.Source == "" || strings.HasPrefix(manager.Source, row.Kind)) {
			return row
		}
	}
	return operator
}

// Field is where in the source a setting is, or empty. container may be empty.
func (o Owner) Field(setting Setting, container string) string {
	if s := o.Sidecar; s != nil && setting == Resources && container == s.Container {
		return "the annotations " + s.Request + " and " + s.Limit + " in the template"
	}
	return cmp.Or(o.Fields[setting], o.Fields[Any])
}
