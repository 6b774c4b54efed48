package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// These are the labels, annotations and owner references that each tool puts on the objects that it manages.
const (
	helmLabel       = `app.kubernetes.io/managed-by: Helm`
	helmAnnotations = `meta.helm.sh/release-name: store, meta.helm.sh/release-namespace: shop`
	fluxHelmLabels  = `helm.toolkit.fluxcd.io/name: store-release, helm.toolkit.fluxcd.io/namespace: flux-system`
	fluxLabels      = `kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system`
	argoLabel       = `argocd.argoproj.io/instance: store-prod`
	argoAnnotation  = `argocd.argoproj.io/tracking-id: "store-prod:apps/Deployment:shop/api"`
	kedaLabels      = `app.kubernetes.io/managed-by: keda-operator, scaledobject.keda.sh/name: api-load`
	kedaOwner       = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: api-load, uid: k, controller: true}`
	operatorOwner   = `{apiVersion: example.com/v1, kind: Store, name: main, uid: o, controller: true}`
)

// managedByCase holds the metadata that a tool puts on an object, and the advice expected for that object.
type managedByCase struct {
	name                       string
	labels, annotations, owner string
	// wantRedirect is the text that tells the user where to make the change. It is empty if the object may be changed
	// directly.
	wantRedirect string
	wantCommand  bool
}

// appliedTo adds the metadata to the object named api in a manifest from shopFile.
func (m managedByCase) appliedTo(manifest string) string {
	added := fmt.Sprintf("labels: {%s}, annotations: {%s}, ownerReferences: [%s]", m.labels, m.annotations, m.owner)
	return strings.Replace(manifest, "metadata: {name: api,", "metadata: {"+added+", name: api,", 1)
}

func (m managedByCase) checkAdvice(t *testing.T, finding *plugintest.Finding, command string) {
	t.Helper()
	if finding == nil {
		t.Fatalf("%s: the finding is absent", m.name)
	}
	hasCommand := false
	for _, advice := range finding.Advice {
		hasCommand = hasCommand || strings.Contains(advice.Command, command)
	}
	if hasCommand != m.wantCommand {
		t.Errorf("%s: want a command: %v, got %+v", m.name, m.wantCommand, finding.Advice)
	}
	first := finding.Advice[0].Text
	unwantedRedirect := m.wantRedirect == "" && strings.Contains(first, "would undo")
	if !strings.Contains(first, m.wantRedirect) || unwantedRedirect {
		t.Errorf("%s: want %q in %q", m.name, m.wantRedirect, first)
	}
}

func TestAdviceGoesToWhateverManagesTheWorkload(t *testing.T) {
	t.Parallel()
	const byArgo = "Change it in the source of Application store-prod, because Argo CD would undo"
	deployment, _ := shopManifests(t)
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		for _, m := range []managedByCase{
			{name: "nothing", labels: "app.kubernetes.io/instance: store", wantCommand: true},
			{
				name: "Helm", labels: helmLabel, annotations: helmAnnotations,
				wantRedirect: "Change it in the values of release store, because Helm would undo", wantCommand: true,
			},
			{
				name: "helm template", labels: helmLabel,
				wantRedirect: "Change it in its source, because Helm would undo", wantCommand: true,
			},
			{
				name: "Helm, with the label overridden", annotations: helmAnnotations,
				wantRedirect: "Change it in the values of release store, because Helm would undo", wantCommand: true,
			},
			{
				name: "Flux around Helm", labels: helmLabel + ", " + fluxHelmLabels, annotations: helmAnnotations,
				wantRedirect: "the values of HelmRelease flux-system/store-release, because Flux would undo",
			},
			{
				name: "Flux", labels: fluxLabels,
				wantRedirect: "Change it in the source of Kustomization flux-system/apps, because Flux would undo",
			},
			{name: "Argo CD by label", labels: argoLabel, wantRedirect: byArgo},
			{name: "Argo CD around Helm", labels: helmLabel, annotations: argoAnnotation, wantRedirect: byArgo},
			{
				name: "an operator that copies its labels", labels: helmLabel, owner: operatorOwner,
				wantRedirect: "Change it in Store main, because an operator would undo",
			},
		} {
			// With two HPAs, the plugin reads the Deployment from a list, in protobuf. With one HPA, it gets the
			// Deployment by name, in JSON.
			for _, more := range []string{"", secondHPA} {
				_, live := newShop(t, encoding, m.appliedTo(deployment), more)
				m.checkAdvice(t, reportOf(t, live, "pod", "api-7f-b").Finding("throttled"), "set resources")
			}
		}
	})
}

func TestAdviceGoesToWhateverManagesTheHPA(t *testing.T) {
	t.Parallel()
	const byKEDA = "Change it in spec.maxReplicaCount of ScaledObject api-load, because KEDA would undo"
	_, hpa := shopManifests(t)
	atItsMaximum := strings.Replace(hpa, "maxReplicas: 10", "maxReplicas: 2", 1)
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		for _, m := range []managedByCase{
			{name: "nothing", wantCommand: true},
			{name: "KEDA by owner", owner: kedaOwner, wantRedirect: byKEDA},
			// KEDA copies the labels and annotations of the ScaledObject to the HPA.
			{name: "KEDA by label", labels: kedaLabels + ", " + argoLabel, wantRedirect: byKEDA},
			{
				name: "Helm", labels: helmLabel, annotations: helmAnnotations,
				wantRedirect: "Change it in the values of release store, because Helm would undo", wantCommand: true,
			},
		} {
			_, live := newShop(t, encoding, m.appliedTo(atItsMaximum))
			m.checkAdvice(t, reportOf(t, live, "hpa", "api").Finding("hpa-at-max"), "maxReplicas")
		}
	})
}

func TestZeroReplicasAreNormalOnlyUnderKEDA(t *testing.T) {
	t.Parallel()
	deployment, hpa := shopManifests(t)
	stopped := strings.ReplaceAll(deployment, "replicas: 2", "replicas: 0")
	for want, m := range map[string]managedByCase{
		"KEDA itself scales to and from zero": {labels: kedaLabels, owner: kedaOwner},
		"until someone scales it up again":    {labels: helmLabel},
	} {
		plugintest.Contains(t, plugin.WithStdin(stopped+"---\n"+m.appliedTo(hpa)).Text(t, "hpa", "-f", "-"), want)
	}
}
