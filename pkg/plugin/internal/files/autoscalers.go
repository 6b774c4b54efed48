package files

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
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
	c.use(o, meta, nil, func() { c.builder.AddHPA(hpa) })
	return hpa.Validate()
}

func (c *Collector) addVPA(o object, v *convert.VPAObject) error {
	vpa := convert.VPA(v)
	c.use(o, v, nil, func() { c.builder.Update(func(s *snapshot.Snapshot) { s.VPAs = append(s.VPAs, vpa) }) })
	return vpa.Validate()
}

// addScaledObject stands in for KEDA where there is no HPA to read: for a manifest, and during a pause.
func (c *Collector) addScaledObject(o object, k *convert.KEDAObject) error {
	scaler, hpa := convert.ScaledObject(k), convert.MadeHPA(k)
	standsIn := hpa != nil && (hpa.Deleted || convert.IsManifest(&k.ObjectMeta))
	made := (&snapshot.HPA{Key: snapshot.Key{Namespace: scaler.Namespace, Name: scaler.HPA}}).Object()
	written := o.writtenAt(nil)
	addHPA := func() {
		if _, known := c.account.Written[made]; known {
			return
		} else if !standsIn {
			c.leaveOut(at("ScaledObject "+scaler.Name, written.Place), "not checked, because the input lacks its HPA",
				`Add the output of "kubectl get hpa -o yaml".`)
			return
		}
		c.account.Written[made] = written
		c.builder.AddHPA(hpa)
	}
	c.use(o, k, nil, func() {
		c.builder.Update(func(s *snapshot.Snapshot) { s.ScaledObjects = append(s.ScaledObjects, scaler) })
		c.lastSteps = append(c.lastSteps, addHPA)
	})
	if !standsIn {
		return nil
	}
	c.subjects++
	return hpa.Validate()
}
