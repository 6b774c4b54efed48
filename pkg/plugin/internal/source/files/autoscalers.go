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
	c.use(o, meta, hpa.Origin, nil, func(a *assembly) { a.AddHPA(new(*hpa)) })
	return hpa.Validate()
}

func (c *Collector) addVPA(o object, v *convert.VPAObject) error {
	vpa := convert.VPA(v)
	origin := originOf(len(v.Status.Recommendation.ContainerRecommendations) > 0)
	c.use(o, v, origin, nil, func(a *assembly) {
		a.Update(func(s *snapshot.Snapshot) { s.VPAs = append(s.VPAs, vpa) })
	})
	return vpa.Validate()
}

// addScaledObject stands in for KEDA where there is no HPA to read: for a manifest, and during a pause.
func (c *Collector) addScaledObject(o object, k *convert.KEDAObject) error {
	scaler, hpa := convert.ScaledObject(k), convert.MadeHPA(k)
	origin := originOf(len(k.Status.Conditions) > 0 || !convert.IsManifest(&k.ObjectMeta))
	standsIn := hpa != nil && (hpa.Deleted || origin == snapshot.Manifest)
	made := kube.ObjectRef{Kind: snapshot.HPAKind.Kind, Namespace: scaler.Namespace, Name: scaler.HPA}
	written := o.writtenAt(nil)
	addHPA := func(a *assembly) {
		if _, known := a.written[made]; known {
			return
		} else if !standsIn {
			c.leaveOut(at("ScaledObject "+scaler.Name, written.Place), "not checked, because the input lacks its HPA",
				`Add the output of "kubectl get hpa -o yaml".`)
			return
		}
		hpa.Origin = origin
		a.written[made] = written
		a.AddHPA(new(*hpa))
	}
	c.use(o, k, origin, nil, func(a *assembly) {
		a.Update(func(s *snapshot.Snapshot) { s.ScaledObjects = append(s.ScaledObjects, scaler) })
		a.lastSteps = append(a.lastSteps, addHPA)
	})
	if !standsIn {
		return nil
	}
	c.subjects++
	return hpa.Validate()
}
