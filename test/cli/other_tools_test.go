package cli

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const canaryOwner = `{apiVersion: flagger.app/v1beta1, kind: Canary, name: release, uid: c, controller: true}`

// underFlagger returns the objects of shopFile as Flagger would leave them: the pods belong to the copies named
// api-primary, and the original Deployment is scaled to 0.
func underFlagger(t *testing.T) []string {
	deployment, hpa := shopManifests(t)
	primary := strings.NewReplacer(
		"metadata: {name: api,", "metadata: {ownerReferences: ["+canaryOwner+"], name: api-primary,",
		"name: api}", "name: api-primary}", "app: api", "app: api-primary", "name: api-7f,", "name: api-primary-7f,",
	).Replace(readFile(t, shopFile))
	return list(primary, strings.ReplaceAll(deployment, "replicas: 2", "replicas: 0"), hpa)
}

func TestFlaggersPrimaryIsWhatANameMeans(t *testing.T) {
	t.Parallel()
	server := fakeapi.New(t, underFlagger(t)...)
	server.Handle(cadvisorPath, shopKubelet(""))
	live := pluginFor(t, server)
	dump := plugin.WithStdin(yamlStream(underFlagger(t)...))
	dump.Flags = list("-f", "-")
	for _, p := range []plugintest.Program{live, dump} {
		plugintest.Contains(t, p.Text(t, "api"), "Deployment shop/api-primary: 2 pods")
		plugintest.Contains(t, p.Text(t, "deploy/api"), "ask for deployment/api-primary")
		plugintest.Contains(t, p.Text(t, "hpa", "api"), "Flagger keeps Deployment api at 0")
	}
	advice := reportOf(t, live, "api").Finding("throttled").Advice[0]
	plugintest.Contains(t, advice.Text, "Change it in Deployment api, because Flagger")
	if advice.Command != "" {
		t.Errorf("got %+v", advice)
	}
}

func TestARolloutNamedLikeItsDeploymentIsFound(t *testing.T) {
	t.Parallel()
	shop := strings.NewReplacer(
		"pod-template-hash", "rollouts-pod-template-hash",
		"  replicas: 2", "  replicas: 0", "{replicas: 2}", "{replicas: 0}",
	).Replace(readFile(t, shopFile))
	rollout := `apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: api, namespace: shop}
spec: {replicas: 2, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: api}}
status: {replicas: 2, selector: app=api}`
	dump := plugin.WithStdin(yamlStream(shop, rollout))
	plugintest.Contains(t, dump.Text(t, "api", "-f", "-"), "Rollout shop/api: 2 pods")
	live := pluginFor(t, fakeapi.New(t, shop, rollout))
	plugintest.Contains(t, live.Text(t, "deploy/api", "--kubelet=never"), "Rollout api runs the pods")
}

func TestKEDAsFallbackIsAWarning(t *testing.T) {
	t.Parallel()
	_, hpa := shopManifests(t)
	for status, alarms := range map[string]int{"True": 1, "False": 0} {
		kedaHPA := managedByCase{owner: kedaOwner}.appliedTo(hpa)
		_, live := newShop(t, fakeapi.Protobuf, kedaHPA, `apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: api-load, namespace: shop}
spec: {scaleTargetRef: {name: api}, advanced: {horizontalPodAutoscalerConfig: {name: api}}}
status: {conditions: [{type: Ready, status: "True"}, {type: Fallback, status: "`+status+`"}]}`)
		if r := reportOf(t, live, "hpa", "api", "--kubelet=never"); len(r.Alarms()) != alarms {
			t.Errorf("Fallback is %s: got %v", status, r.Alarms())
		}
	}
}

func TestNoCommandGoesAgainstHelm4OrTheAddOnManager(t *testing.T) {
	t.Parallel()
	deployment, _ := shopManifests(t)
	const helm = "annotations: {" + helmAnnotations + "}, managedFields: "
	const addOn = "labels: {addonmanager.kubernetes.io/mode: "
	for metadata, m := range map[string]managedByCase{
		helm + "[{manager: helm, operation: Apply}]":  {wantRedirect: "next helm upgrade fail on a conflict"},
		helm + "[{manager: helm, operation: Update}]": {wantRedirect: "Helm would undo", wantCommand: true},
		addOn + "Reconcile}":                          {wantRedirect: "ask your provider"},
		addOn + "EnsureExists}":                       {wantCommand: true},
	} {
		m.name = metadata
		_, live := newShop(t, fakeapi.Protobuf, edited(t, deployment, "{name: api,", "{"+metadata+", name: api,"))
		m.checkAdvice(t, reportOf(t, live, "api-7f-b").Finding("throttled"), "set resources")
	}
}

func TestAResizeIsOfferedOnlyWhereTheKubeletReportsResources(t *testing.T) {
	t.Parallel()
	for status, offered := range map[string]bool{"": false, "resources: {},": true} {
		server := fakeapi.New(t, strings.ReplaceAll(readFile(t, shopFile), "containerID:", status+" containerID:"))
		server.Handle(cadvisorPath, shopKubelet(""))
		text := pluginFor(t, server).Text(t, "api-7f-b", "-o", "json")
		if strings.Contains(text, "--subresource=resize") != offered {
			t.Errorf("with the status %q: %s", status, text)
		}
	}
}
