package files

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

func (c *Collector) addHPA(o object) error {
	var meta metav1.Object
	hpa, err := convert.HPA(o.APIVersion, func(into metav1.Object) error {
		meta = into
		return c.decode(o, into)
	})
	if err != nil {
		return err
	}
	c.subjects++
	hpa.Origin = originOf(hpa.Status != nil)
	c.register(o, meta, hpa.Origin, nil, func(a *assembly) { a.AddHPA(new(*hpa)) })
	return hpa.Validate()
}

func (c *Collector) addVPA(o object, v *convert.VPAObject) error {
	vpa := convert.VPA(v)
	origin := originOf(len(v.Status.Recommendation.ContainerRecommendations) > 0)
	c.register(o, v, origin, nil, func(a *assembly) {
		a.Update(func(s *snapshot.Snapshot) { s.VPAs = append(s.VPAs, vpa) })
	})
	return vpa.Validate()
}

// addScaledObject adds a KEDA ScaledObject. It also adds the HPA that KEDA would create if the cluster cannot have that
// HPA: when the ScaledObject is only a manifest, or when it is paused.
func (c *Collector) addScaledObject(o object, k *convert.KEDAObject) error {
	scaledObject, hpa := convert.ScaledObject(k), convert.HPAForScaledObject(k)
	origin := originOf(len(k.Status.Conditions) > 0 || !convert.IsManifest(&k.ObjectMeta))
	synthesizeHPA := hpa != nil && (hpa.Deleted || origin == snapshot.Manifest)
	hpaRef := kube.ObjectRef{Kind: snapshot.HPAKind.Kind, Namespace: scaledObject.Namespace, Name: scaledObject.HPA}
	written := o.writtenAt(nil)
	addHPA := func(a *assembly) {
		if _, known := a.written[hpaRef]; known {
			return
		}
		if !synthesizeHPA {
			c.addGap(withPlace("ScaledObject "+scaledObject.Name, written.Place),
				"not checked, because the input lacks its HPA", `Add the output of "kubectl get hpa -o yaml".`)
			return
		}
		hpa.Origin = origin
		a.written[hpaRef] = written
		a.AddHPA(new(*hpa))
	}
	c.register(o, k, origin, nil, func(a *assembly) {
		a.Update(func(s *snapshot.Snapshot) { s.ScaledObjects = append(s.ScaledObjects, scaledObject) })
		a.deferred = append(a.deferred, addHPA)
	})
	if !synthesizeHPA {
		return nil
	}
	c.subjects++
	return hpa.Validate()
}
