//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	randomNamespaces = 40
	podsPerNamespace = 10
	admitted         = "admitted"
)

var admissionFindings = []string{"invalid-resources", "limitrange-refused", "quota-blocked"}

// Each case is a Deployment with no replicas. The plugin's prediction for one replica must match the API server's
// response to a dry run of that pod. The test keeps the API server busy, so it does not run in parallel.
func TestAdmissionAgreesWithTheServer(t *testing.T) {
	client := newClientset(t)
	verdicts := map[string]int{}
	for seed := range uint64(randomNamespaces) {
		namespace := newNamespace(t, "admit")
		cases := fillAtRandom(t, client, namespace, generator{rand.New(rand.NewPCG(seed, 1))})
		var agreed []string
		// Admission plugins read from caches, which take a moment to pick up the new quotas and LimitRanges.
		eventually(t, func() error {
			agreed = nil
			predicted, err := predictAdmission(t, namespace, cases)
			if err != nil {
				return err
			}
			for _, d := range cases {
				pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: d.Name}, Spec: d.Spec.Template.Spec}
				dry := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
				_, createErr := client.CoreV1().Pods(namespace).Create(t.Context(), pod, dry)
				if verdictOf(createErr) != predicted[d.Name] {
					spec, _ := json.Marshal(pod.Spec)
					rules := kubectl.Text(t, "-n", namespace, "get", "limitranges,resourcequotas", "-o=yaml")
					return fmt.Errorf("seed %d: predicted %s, got %q\n%s\n%s",
						seed, predicted[d.Name], fmt.Sprint(createErr), spec, rules)
				}
				agreed = append(agreed, predicted[d.Name])
			}
			return nil
		})
		for _, verdict := range agreed {
			verdicts[verdict]++
		}
	}
	t.Logf("%d cases agree: %v", randomNamespaces*podsPerNamespace, verdicts)
	if len(verdicts) <= len(admissionFindings) {
		t.Error("the cases do not reach each verdict")
	}
}

func newClientset(t *testing.T) *kubernetes.Clientset {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	return kubernetes.NewForConfigOrDie(config)
}

// verdictOf translates the API server's response to a pod into admitted, or into the id of the matching finding.
func verdictOf(createErr error) string {
	switch {
	case createErr == nil:
		return admitted
	case apierrors.IsInvalid(createErr):
		return "invalid-resources"
	case strings.Contains(createErr.Error(), "exceeded quota"), strings.Contains(createErr.Error(), "failed quota"):
		return "quota-blocked"
	case strings.Contains(createErr.Error(), " per Container"), strings.Contains(createErr.Error(), " per Pod"):
		return "limitrange-refused"
	}
	return createErr.Error()
}

// predictAdmission returns the plugin's prediction for each Deployment, by name. A prediction is either admitted or the
// id of a finding.
func predictAdmission(t *testing.T, namespace string, cases []*appsv1.Deployment) (map[string]string, error) {
	args := []string{"pod", "-n", namespace, "--what-if=replicas=1", "-o=json"}
	verdicts := map[string]string{}
	for _, d := range cases {
		args = append(args, "deploy/"+d.Name)
		verdicts[d.Name] = admitted
	}
	result := plugin.Run(t, args...)
	if err := exitError(result); err != nil {
		return nil, err
	}
	var r report
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil {
		return nil, err
	}
	for _, f := range r.WhatIf.Findings {
		if slices.Contains(admissionFindings, f.ID) {
			verdicts[f.Object.Name] = f.ID
		}
	}
	return verdicts, nil
}

// fillAtRandom creates random LimitRanges, quotas and Deployments in the namespace, and returns the Deployments. It
// first creates pods that are never scheduled but still count against the quotas.
func fillAtRandom(
	t *testing.T, client *kubernetes.Clientset, namespace string, g generator,
) (cases []*appsv1.Deployment) {
	core := client.CoreV1()
	options := metav1.CreateOptions{}
	named := func(name string, i int) metav1.ObjectMeta { return metav1.ObjectMeta{Name: fmt.Sprint(name, "-", i)} }
	for i := range g.IntN(3) {
		firstValid(t, func() (*corev1.Pod, error) {
			pod := &corev1.Pod{ObjectMeta: named("counted", i), Spec: g.podSpec()}
			return core.Pods(namespace).Create(t.Context(), pod, options)
		})
	}
	// If two LimitRanges set defaults, the API server may apply either, so at most one LimitRange is for containers.
	for i, kind := range []corev1.LimitType{corev1.LimitTypeContainer, corev1.LimitTypePod} {
		if g.oneIn(2 + 2*i) {
			firstValid(t, func() (*corev1.LimitRange, error) {
				bounds := &corev1.LimitRange{ObjectMeta: named("bounds", i), Spec: g.limitRange(kind)}
				return core.LimitRanges(namespace).Create(t.Context(), bounds, options)
			})
		}
	}
	for i := range g.IntN(3) {
		firstValid(t, func() (*corev1.ResourceQuota, error) {
			quota := &corev1.ResourceQuota{ObjectMeta: named("quota", i), Spec: g.quota()}
			return core.ResourceQuotas(namespace).Create(t.Context(), quota, options)
		})
	}
	for i := range podsPerNamespace {
		cases = append(cases, firstValid(t, func() (*appsv1.Deployment, error) {
			meta := named("case", i)
			labels := map[string]string{"app": meta.Name}
			return client.AppsV1().Deployments(namespace).Create(t.Context(), &appsv1.Deployment{
				ObjectMeta: meta,
				Spec: appsv1.DeploymentSpec{
					Replicas: new(int32(0)),
					Selector: &metav1.LabelSelector{MatchLabels: labels},
					Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: g.podSpec()},
				},
			}, options)
		}))
	}
	return cases
}

// firstValid calls create, which generates a random object, until the API server accepts the object as valid.
func firstValid[T any](t *testing.T, create func() (T, error)) T {
	t.Helper()
	for {
		object, err := create()
		if err == nil {
			return object
		}
		if !apierrors.IsInvalid(err) {
			t.Fatal(err)
		}
	}
}
