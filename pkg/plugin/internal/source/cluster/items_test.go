package cluster

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/randfill"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// This test fails if package convert starts to use a field that skippedPodFields drops.
func TestSkippingFieldsChangesNoFact(t *testing.T) {
	onlyCPU := func(list *corev1.ResourceList, c randfill.Continue) {
		amount := apiresource.NewMilliQuantity(c.Int63n(4000), apiresource.DecimalSI)
		*list = corev1.ResourceList{corev1.ResourceCPU: *amount}
	}
	filler := randfill.NewWithSeed(1).NilChance(0.1).NumElements(1, 2).Funcs(onlyCPU)
	for range 50 {
		var pod, whole, pruned corev1.Pod
		filler.Fill(&pod)
		for i := range min(len(pod.Spec.Containers), len(pod.Status.ContainerStatuses)) {
			pod.Status.ContainerStatuses[i].Name = pod.Spec.Containers[i].Name
		}
		encoded, err := pod.Marshal()
		shorter, pruneErr := appendWithout(nil, encoded, skippedPodFields)
		if err := errors.Join(err, pruneErr, whole.Unmarshal(encoded), pruned.Unmarshal(shorter)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(convert.Pod(&whole), convert.Pod(&pruned)); diff != "" || len(shorter) >= len(encoded) {
			t.Fatalf("%d bytes of %d are left:\n%s", len(shorter), len(encoded), diff)
		}
	}
}
