//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// vpaDir is the directory in which hack/build-vpa has put the VPA's admission controller and CRDs.
var vpaDir = os.Getenv("CPUWHY_E2E_VPA")

// vpaCase is a Deployment with no replicas, and its VPA.
type vpaCase struct {
	*appsv1.Deployment
	vpa     string
	boosted bool
}

// The plugin's prediction for one replica must match what the VPA's real admission controller does to that pod in a dry
// run.
func TestVPAAgreesWithItsAdmissionController(t *testing.T) {
	if vpaDir == "" || !onLab {
		t.Skip(`needs the VPA's admission controller: run "make e2e-vpa"`)
	}
	client := newClientset(t)
	verdicts := map[string]int{}
	startVPA(t)
	for seed := range uint64(randomNamespaces) {
		namespace := newNamespace(t, "vpa")
		cases := fillWithVPAs(t, client, namespace, generator{rand.New(rand.NewPCG(seed, 2))})
		for _, c := range cases {
			var verdict string
			// The admission controller reads from caches, which take a moment to pick up the new objects.
			eventually(t, func() (err error) {
				verdict, err = compareWithVPA(t, client, c)
				return err
			})
			verdicts[verdict]++
		}
	}
	t.Logf("%d cases agree: %v", randomNamespaces*podsPerNamespace, verdicts)
	if verdicts[admitted] == 0 || verdicts["limitrange-refused"] == 0 || verdicts[resized] == 0 {
		t.Error("the cases do not reach each verdict")
	}
}

const resized = "resized"

// compareWithVPA returns an error unless the plugin predicts correctly whether the pod is admitted. It also compares
// the pod's request and limit, unless a start-up boost changes them.
func compareWithVPA(t *testing.T, client *kubernetes.Clientset, c vpaCase) (verdict string, err error) {
	owner := metav1.NewControllerRef(c, appsv1.SchemeGroupVersion.WithKind("Deployment"))
	pod := &corev1.Pod{ObjectMeta: c.Spec.Template.ObjectMeta, Spec: c.Spec.Template.Spec}
	pod.Name = c.Name
	pod.OwnerReferences = []metav1.OwnerReference{*owner}
	dry := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	created, createErr := client.CoreV1().Pods(c.Namespace).Create(t.Context(), pod, dry)
	predicted := plugintest.JSON[report](t, plugin, "-n", c.Namespace, "deploy/"+c.Name, "--what-if=replicas=1").WhatIf

	verdict = admitted
	for _, id := range admissionFindings {
		if predicted.Finding(id) != nil {
			verdict = id
		}
	}
	differs := func(want, got string) error {
		spec, _ := json.Marshal(pod.Spec.Containers)
		rules := kubectl.Text(t, "-n", c.Namespace, "get", "limitranges", "-o=jsonpath={.items[*].spec}")
		return fmt.Errorf("predicted %s, got %s\n%s\n%s\n%s", want, got, spec, c.vpa, rules)
	}
	if verdict != verdictOf(createErr) {
		return verdict, differs(verdict, fmt.Sprint(createErr))
	}
	if createErr != nil || c.boosted {
		return verdict, nil
	}
	var request, limit int64
	allLimited := true
	for _, container := range created.Spec.Containers {
		request += container.Resources.Requests.Cpu().MilliValue()
		limit += container.Resources.Limits.Cpu().MilliValue()
		allLimited = allLimited && !container.Resources.Limits.Cpu().IsZero()
	}
	if !allLimited {
		limit = 0
	}
	then := predicted.Outcomes[0].Then
	want := fmt.Sprint(ptr.Deref(then.RequestMillicores, 0), "/", ptr.Deref(then.LimitMillicores, 0))
	if got := fmt.Sprint(request, "/", limit); want != got {
		return verdict, differs(want, got)
	}
	if created.Annotations["vpaUpdates"] != "" {
		verdict = resized
	}
	return verdict, nil
}

// startVPA runs the VPA's admission controller on loopback until the test ends.
func startVPA(t *testing.T) {
	kubectl.Text(t, "apply", "-f", filepath.Join(vpaDir, "crds.yaml"))
	kubectl.Text(t, "wait", "--for=condition=Established", "crd/verticalpodautoscalers.autoscaling.k8s.io")
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	for path, content := range map[string][]byte{certFile: certificate, keyFile: key} {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	controller := exec.CommandContext(t.Context(), filepath.Join(vpaDir, "admission-controller"),
		"--kubeconfig="+kubeconfig, "--feature-gates=CPUStartupBoost=true", "--address=127.0.0.1:8944",
		"--client-ca-file="+certFile, "--tls-cert-file="+certFile, "--tls-private-key="+keyFile,
		"--register-by-url", "--webhook-address=https://127.0.0.1", "--webhook-port=8000")
	if err := controller.Start(); err != nil {
		t.Fatal(err)
	}
	const webhook = "mutatingwebhookconfiguration/vpa-webhook-config"
	t.Cleanup(func() {
		_ = controller.Wait() // Wait returns an error, because the process is killed.
		kubectl.Text(t, "delete", webhook, "--ignore-not-found")
	})
	retryKubectl(t, "get", webhook)
}

func fillWithVPAs(t *testing.T, client *kubernetes.Clientset, namespace string, g generator) (cases []vpaCase) {
	for i, kind := range []corev1.LimitType{corev1.LimitTypeContainer, corev1.LimitTypePod} {
		if g.oneIn(1+i) || g.oneIn(4) {
			firstValid(t, func() (*corev1.LimitRange, error) {
				item := corev1.LimitRangeItem{Type: kind, Min: g.cpu(3, smallAmounts), Max: g.cpu(1+i, largeAmounts)}
				bounds := &corev1.LimitRange{Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}
				bounds.Name = fmt.Sprint("bounds-", i)
				return client.CoreV1().LimitRanges(namespace).Create(t.Context(), bounds, metav1.CreateOptions{})
			})
		}
	}
	var vpas []string
	for i := range podsPerNamespace {
		c := vpaCase{Deployment: firstValid(t, func() (*appsv1.Deployment, error) {
			return client.AppsV1().Deployments(namespace).Create(t.Context(), g.deployment(i), metav1.CreateOptions{})
		})}
		c.vpa, c.boosted = g.vpa(c.Deployment)
		cases = append(cases, c)
		vpas = append(vpas, c.vpa)
	}
	create(t, namespace, vpas...)
	kubectl.WithStdin("---\n"+strings.Join(vpas, "\n---\n")).
		Text(t, "-n", namespace, "apply", "--server-side", "--subresource=status", "-f-")
	return cases
}

// cpu returns a random CPU amount with a probability of 1 in n, and nil otherwise.
func (g generator) cpu(n int, from []int64) corev1.ResourceList {
	if !g.oneIn(n) {
		return nil
	}
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(pick(g, from...), resource.DecimalSI)}
}

func (g generator) deployment(number int) *appsv1.Deployment {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("case-", number)}}
	labels := map[string]string{"app": deployment.Name}
	spec := &deployment.Spec
	spec.Replicas = new(int32(0))
	spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
	spec.Template.Labels = labels
	for i := range pick(g, 1, 2) {
		container := corev1.Container{Name: fmt.Sprint("app", i), Image: "none"}
		container.Resources.Requests = g.cpu(pick(g, 1, 1, 2), []int64{50, 100, 150, 200})
		container.Resources.Limits = g.cpu(pick(g, 1, 1, 2), []int64{200, 300, 450})
		spec.Template.Spec.Containers = append(spec.Template.Spec.Containers, container)
	}
	return deployment
}

// vpa returns a random VPA for the target, and whether it has a start-up boost. Like the real recommender, it writes a
// recommendation for each container whose policy is not Off.
func (g generator) vpa(target *appsv1.Deployment) (manifest string, boosted bool) {
	var policies, recommendations []string
	for _, c := range target.Spec.Template.Spec.Containers {
		policy := pick(g, "", "", "", "mode: 'Off'", "controlledValues: RequestsOnly",
			"minAllowed: {cpu: 400m}", "maxAllowed: {cpu: 150m}")
		policies = append(policies, fmt.Sprintf("{containerName: %s, %s}", c.Name, policy))
		if !strings.Contains(policy, "Off") {
			recommendations = append(recommendations,
				fmt.Sprintf("{containerName: %s, target: {cpu: %dm}}", c.Name, pick(g, 25, 130, 270, 820)))
		}
	}
	boost := pick(g, "", "", "", "", "startupBoost: {cpu: {type: Factor, factor: 2}}",
		"startupBoost: {cpu: {type: Quantity, quantity: 150m}}")
	return fmt.Sprintf(`apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: %[1]s}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  updatePolicy: {updateMode: '%s'}
  resourcePolicy: {containerPolicies: [%s]}
  %s
status: {recommendation: {containerRecommendations: [%s]}}`,
		target.Name, pick(g, "Recreate", "Recreate", "Initial", "Off"),
		strings.Join(policies, ", "), boost, strings.Join(recommendations, ", ")), boost != ""
}
