package managedby_test

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestWhoOwnsTheResources(t *testing.T) {
	const (
		tracking = "argocd.argoproj.io/tracking-id"
		instance = "app.kubernetes.io/instance"
		flux     = "kustomize.toolkit.fluxcd.io/"
	)
	type labels = snapshot.Labels
	ownedBy := func(kind string, marks labels) managedby.Marks {
		return managedby.Marks{Owners: []snapshot.Ref{{Kind: kind, Name: "main"}}, Labels: marks}
	}
	for _, c := range []struct {
		marks managedby.Marks
		// want is the tool, the source and the field, joined by "|".
		want string
	}{
		{
			ownedBy("Revision", labels{"serving.knative.dev/service": "hello"}),
			"Knative|Knative Service hello|the template",
		},
		{
			ownedBy("ClusterServiceVersion", nil),
			"OLM|ClusterServiceVersion main|spec.config.resources in the Subscription",
		},
		{
			ownedBy("StrimziPodSet", labels{"strimzi.io/cluster": "bus", "strimzi.io/pool-name": "brokers"}),
			"Strimzi|KafkaNodePool brokers|spec.resources",
		},
		{
			ownedBy("StrimziPodSet", labels{"strimzi.io/cluster": "bus"}),
			"Strimzi|Strimzi cluster bus|the Kafka or KafkaConnect object",
		},
		{ownedBy("Cluster", labels{"cnpg.io/cluster": "db"}), "CloudNativePG|Cluster db|spec.resources"},
		{ownedBy("Cluster", nil), "an operator|Cluster main|"},
		{ownedBy("CronJob", nil), "|CronJob main|spec.jobTemplate"},
		{ownedBy("Rollout", nil), "|Rollout main|the template"},
		{ownedBy("DeploymentConfig", nil), "|DeploymentConfig main|the template"},
		{ownedBy("Prometheus", labels{"app.kubernetes.io/managed-by": "Helm"}), "an operator|Prometheus main|"},
		{
			managedby.Marks{Annotations: labels{tracking: "store:apps/Deployment:shop/api"}},
			"Argo CD|Application store|the source",
		},
		{managedby.Marks{Annotations: labels{tracking: "store:apps/Deployment:shop/copied-from"}}, ""},
		{
			managedby.Marks{Labels: labels{instance: "store"}, Writers: []string{"argocd-controller"}},
			"Argo CD|Application store|the source",
		},
		{managedby.Marks{Labels: labels{instance: "store"}}, ""},
		{managedby.Marks{Labels: labels{flux + "name": "apps"}}, "Flux|Kustomization apps|the source"},
		{
			managedby.Marks{Labels: labels{flux + "name": "apps"}, Annotations: labels{flux + "reconcile": "disabled"}},
			"",
		},
	} {
		c.marks.Object = snapshot.Object{Namespace: "shop", Ref: snapshot.Ref{Kind: "Deployment", Name: "api"}}
		var got []string
		if managedBy := managedby.Find(c.marks); managedBy != nil {
			got = []string{managedBy.Tool, managedBy.Source, managedby.Of(managedBy).Field(managedby.Resources, "app")}
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("want %q, got %q", c.want, got)
		}
	}
}

func TestKnativesOwnContainerTakesAnnotations(t *testing.T) {
	field := managedby.Of(&snapshot.ManagedBy{Tool: "Knative"}).Field(managedby.Resources, "queue-proxy")
	if !strings.Contains(field, "queue.sidecar.serving.knative.dev/cpu-resource-limit") {
		t.Errorf("got %q", field)
	}
}
