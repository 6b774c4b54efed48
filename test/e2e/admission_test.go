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
	podsInEach       = 10
	admitted         = "admitted"
)

var refusals = []string{"invalid-resources", "limitrange-refused", "quota-blocked"}

// Each case is a Deployment with no replicas. What the plugin says of one replica is what the server must say of
// that pod in a dry run. It keeps the server busy, so it runs alone.
func TestAdmissionAgreesWithTheServer(t *testing.T) {
	client, verdicts := newClientset(t), map[string]int{}
	for seed := range uint64(randomNamespaces) {
		namespace := newNamespace(t, "admit")
		cases := fillAtRandom(t, client, namespace, dice{rand.New(rand.NewPCG(seed, 1))})
		var agreed []string
		// Admission reads from caches, which take a moment to hold the new rules.
		eventually(t, func() error {
			agreed = nil
			predicted, err := predictAdmission(t, namespace, cases)
			if err != nil {
				return err
			}
			for _, d := range cases {
				pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: d.Name}, Spec: d.Spec.Template.Spec}
				dry := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
				_, refusal := client.CoreV1().Pods(namespace).Create(t.Context(), pod, dry)
				if verdictOf(refusal) != predicted[d.Name] {
					spec, _ := json.Marshal(pod.Spec)
					rules := kubectl.Text(t, "-n", namespace, "get", "limitranges,resourcequotas", "-o=yaml")
					return fmt.Errorf("seed %d: predicted %s, got %q\n%s\n%s",
						seed, predicted[d.Name], fmt.Sprint(refusal), spec, rules)
				}
				agreed = append(agreed, predicted[d.Name])
			}
			return nil
		})
		for _, verdict := range agreed {
			verdicts[verdict]++
		}
	}
	t.Logf("%d cases agree: %v", randomNamespaces*podsInEach, verdicts)
	if len(verdicts) <= len(refusals) {
		t.Error("the cases do not reach each verdict")
	}
}

func newClientset(t *testing.T) *kubernetes.Clientset {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return kubernetes.NewForConfigOrDie(config)
}

func verdictOf(refusal error) string {
	switch {
	case refusal == nil:
		return admitted
	case apierrors.IsInvalid(refusal):
		return "invalid-resources"
	case strings.Contains(refusal.Error(), "exceeded quota"), strings.Contains(refusal.Error(), "failed quota"):
		return "quota-blocked"
	case strings.Contains(refusal.Error(), " per Container"), strings.Contains(refusal.Error(), " per Pod"):
		return "limitrange-refused"
	}
	return refusal.Error()
}

// predictAdmission returns the verdicts by the name of the Deployment.
func predictAdmission(t *testing.T, namespace string, cases []*appsv1.Deployment) (map[string]string, error) {
	args, verdicts := []string{"pod", "-n", namespace, "--what-if=replicas=1", "-o=json"}, map[string]string{}
	for _, d := range cases {
		args, verdicts[d.Name] = append(args, "deploy/"+d.Name), admitted
	}
	result := plugin.Run(t, args...)
	if err := failure(result); err != nil {
		return nil, err
	}
	var r report
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil {
		return nil, err
	}
	for _, f := range r.WhatIf.Findings {
		if slices.Contains(refusals, f.ID) {
			verdicts[f.Object.Name] = f.ID
		}
	}
	return verdicts, nil
}

// fillAtRandom first adds pods that no scheduler takes, which the quotas count all the same.
func fillAtRandom(t *testing.T, client *kubernetes.Clientset, namespace string, d dice) (cases []*appsv1.Deployment) {
	core, options := client.CoreV1(), metav1.CreateOptions{}
	named := func(name string, i int) metav1.ObjectMeta { return metav1.ObjectMeta{Name: fmt.Sprint(name, "-", i)} }
	for i := range d.IntN(3) {
		firstValid(t, func() (*corev1.Pod, error) {
			pod := &corev1.Pod{ObjectMeta: named("counted", i), Spec: d.podSpec()}
			return core.Pods(namespace).Create(t.Context(), pod, options)
		})
	}
	// Of two LimitRanges with defaults the server takes either, so only one is for containers.
	for i, kind := range []corev1.LimitType{corev1.LimitTypeContainer, corev1.LimitTypePod} {
		if d.oneIn(2 + 2*i) {
			firstValid(t, func() (*corev1.LimitRange, error) {
				bounds := &corev1.LimitRange{ObjectMeta: named("bounds", i), Spec: d.limitRange(kind)}
				return core.LimitRanges(namespace).Create(t.Context(), bounds, options)
			})
		}
	}
	for i := range d.IntN(3) {
		firstValid(t, func() (*corev1.ResourceQuota, error) {
			quota := &corev1.ResourceQuota{ObjectMeta: named("quota", i), Spec: d.quota()}
			return core.ResourceQuotas(namespace).Create(t.Context(), quota, options)
		})
	}
	for i := range podsInEach {
		cases = append(cases, firstValid(t, func() (*appsv1.Deployment, error) {
			meta := named("case", i)
			labels := map[string]string{"app": meta.Name}
			return client.AppsV1().Deployments(namespace).Create(t.Context(), &appsv1.Deployment{
				ObjectMeta: meta,
				Spec: appsv1.DeploymentSpec{
					Replicas: new(int32(0)),
					Selector: &metav1.LabelSelector{MatchLabels: labels},
					Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: d.podSpec()},
				},
			}, options)
		}))
	}
	return cases
}

// firstValid draws again for as long as the server finds the object invalid.
func firstValid[T any](t *testing.T, create func() (T, error)) T {
	t.Helper()
	for {
		object, err := create()
		if err == nil {
			return object
		} else if !apierrors.IsInvalid(err) {
			t.Fatal(err)
		}
	}
}
