package check

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These checks find an HPA that works, but whose readings are distorted by the requests or limits of its pods.
var distortedReadingChecks = []*Check{hpaDiluted, hpaTargetUnreachable, hpaVPAConflict, hpaRightsized}

// dilutedFactor is how many times the whole pod's utilization a container has to reach to count as hidden by it.
const dilutedFactor = 1.5

var hpaDiluted = &Check{
	ID: "hpa-diluted",
	Doc: Doc{
		Brief: "idle containers hide a busy one",
		Meaning: "One container is busy, but the HPA does not scale up. It divides the whole pod's usage by the " +
			"whole pod's requests, so an idle sidecar with a large request hides the busy container.",
		When: []string{
			"Warning if the busiest container, against its own request, is above the target plus the tolerance, " +
				"while the whole pod is not.",
			fmt.Sprintf("The container's percentage must also be at least %s the pod's.", words.Factor(dilutedFactor)),
		},
		Action: []string{
			"Scale on that container alone, with a ContainerResource metric (Kubernetes 1.27 and later), or lower " +
				"the requests of the idle containers.",
		},
	},
	Run: For(func(h *measure.HPA) Findings {
		// A pod with a pod-level request is sized by that request, so its containers' own requests say little.
		hasPodLevelRequest := h.Spec != nil && h.Spec.PodLevel != nil && h.Spec.PodLevel.Request != nil
		if hasPodLevelRequest || h.HasInvalidSample() {
			return nil
		}
		for i := range h.Decision.Metrics {
			m := &h.Decision.Metrics[i]
			if !m.Metric.IsCPU() || !m.Metric.IsUtilization() || m.Metric.Container != "" || m.Proposal == nil {
				continue
			}
			busiest, containers := measure.BusiestContainer(m)
			hasOwnMetric := slices.ContainsFunc(h.Metrics, func(other snapshot.Metric) bool {
				return other.IsCPU() && other.Container == busiest.Name
			})
			if containers < 2 || busiest.Request == 0 || hasOwnMetric {
				continue
			}
			d := Diluted{Index: i, Busiest: busiest, metric: m}
			_, high := h.Tolerance.Band(m.Tally.Target)
			own, whole := d.ownPercent(), d.pods().Reading
			if own > high && whole <= high && float64(own) >= dilutedFactor*float64(whole) {
				return Findings{{Severity: report.Warning, Container: busiest.Name, Figures: d}}
			}
		}
		return nil
	}),
}

// Diluted describes a busy container that the HPA does not see, because its metric averages over whole pods.
type Diluted struct {
	// Index is the position of the metric in the HPA's spec.
	Index   int
	Busiest measure.ContainerLoad
	metric  *autoscale.MetricResult
}

// pods returns the HPA's reading of the whole pods.
func (d Diluted) pods() autoscale.Pass { return d.metric.Proposal.First }

func (d Diluted) ownPercent() int64 { return d.Busiest.Usage * 100 / d.Busiest.Request }

// Describe implements Figures.
func (d Diluted) Describe() Text {
	name, own := d.Busiest.Name, d.ownPercent()
	of := func(usage, request int64) string { return cpu.Format(usage) + " of " + cpu.Format(request) }
	return Text{
		Headline: "misses busy container " + name,
		Lead:     fmt.Sprintf("does not see that container %s is at %d%% of its own request", name, own),
		Caveat:   fmt.Sprintf("that hides container %s, which is at %d%% of its own request", name, own),
		Summary: fmt.Sprintf("Container %s is at %d%% of its own request, but the HPA sees %d%%, "+
			"because it adds in the idle requests of the other containers. So it does not scale up.",
			name, own, d.pods().Reading),
		Evidence: []string{fmt.Sprintf("%s: %s; whole pods: %s",
			name, of(d.Busiest.Usage, d.Busiest.Request), of(d.pods().Usage, d.pods().Request))},
		Remedy: "Scale on container " + name + " alone, with a ContainerResource metric (Kubernetes 1.27 and later).",
	}
}

// Data implements Figures.
func (d Diluted) Data() report.FindingFigures {
	return report.FindingFigures{
		Usage:     &d.Busiest.Usage,
		Request:   &d.Busiest.Request,
		PercentOf: report.PercentOf{Request: cpu.Percent(&d.Busiest.Usage, &d.Busiest.Request)},
		Pods:      report.PodFigures{Usage: new(d.pods().Usage), Request: new(d.pods().Request)},
		Metric:    metricData(d.metric),
	}
}

var hpaTargetUnreachable = &Check{
	ID: "hpa-target-unreachable",
	Doc: Doc{
		Brief: "the limit is too low for the HPA's target",
		Meaning: "The pods' CPU limit stops them before they reach the usage at which the HPA scales up. Under load " +
			"they are throttled, and no replica is added.",
		When:   []string{"Warning if the target plus its tolerance is at or above the limit."},
		Action: []string{"Lower the HPA's target, or raise the limit."},
	},
	Run: For(func(h *measure.HPA) (found Findings) {
		for _, reach := range h.UnreachableTargets() {
			u := Unreachable{reach, h.Tolerance.Up}
			found = append(found, &Finding{Severity: report.Warning, Container: reach.Metric.Container, Figures: u})
		}
		return found
	}),
}

// Unreachable describes an HPA target that the pods cannot exceed, because their limit stops them first.
type Unreachable struct {
	measure.TargetAndLimit
	Tolerance float64
}

// Describe implements Figures.
func (u Unreachable) Describe() Text {
	return Text{
		Headline: "its target is out of reach",
		Lead:     "can never scale up on CPU, because the pods' limit is too low for its target",
		Caveat:   "the limit is too low for it ever to scale up",
		Summary: fmt.Sprintf("The HPA scales up only above %s per pod, but the limit stops a pod at %s. "+
			"Under load the pods are throttled and no replica is added.", cpu.Format(u.Threshold), cpu.Format(u.Limit)),
		Evidence: []string{fmt.Sprintf("target %s plus %s%% tolerance, limit %s",
			cpu.Format(u.Target), words.Number(100*u.Tolerance), cpu.Format(u.Limit))},
		Remedy: "Lower the target, or raise the limit.",
	}
}

// Data implements Figures.
func (u Unreachable) Data() report.FindingFigures {
	return report.FindingFigures{
		Limit:     &u.Limit,
		HPATarget: &u.Target,
		Metric:    report.MetricFigures{Name: u.Metric.Name, Container: u.Metric.Container, UpAbove: &u.Threshold},
		HPA:       report.HPAFigures{TolerancePercent: new(100 * u.Tolerance)},
	}
}

var hpaVPAConflict = &Check{
	ID: "hpa-vpa-conflict",
	Doc: Doc{
		Brief: "a VPA changes the request that the HPA uses",
		Meaning: "A VPA changes the request that the HPA divides by. Each new request changes the HPA's percentage " +
			"without any change in load, so each autoscaler reacts to the other.",
		When: []string{
			"Warning if the HPA's target is a percentage, and a VPA sets the request for that resource in a " +
				"container that the HPA counts.",
		},
		Action: []string{
			"Leave the resource out of the VPA's `controlledResources`, or give the HPA an AverageValue target, " +
				"which does not depend on the request.",
		},
	},
	DistortsScaling: true,
	Run: For(func(h *measure.HPA) (found Findings) {
		for _, vpa := range h.VPAs {
			affected := func(m snapshot.Metric) bool {
				return m.IsUtilization() && setsRequestOf(vpa, h.Spec, m) && (!vpa.RightsizesWithHPA || !m.IsCPU())
			}
			if i := slices.IndexFunc(h.Metrics, affected); i >= 0 {
				found = append(found, Warning(vpaConflict{vpa, &h.Metrics[i]})...)
			}
		}
		return found
	}),
}

var hpaRightsized = &Check{
	ID: "hpa-rightsized",
	Doc: Doc{
		Brief: "GKE sets the request together with the HPA",
		Meaning: "GKE's HPA rightsizing has a VPA set the CPU request together with the HPA. That is by design, and " +
			"the two do not conflict.",
		When:   []string{"Info if such a VPA sets the CPU request of a workload that the HPA scales on CPU."},
		Action: []string{"Nothing. Expect the pods' request to differ from the manifest."},
	},
	DistortsScaling: true,
	Run: For(func(h *measure.HPA) Findings {
		for _, vpa := range h.VPAs {
			affected := func(m snapshot.Metric) bool { return m.IsCPU() && setsRequestOf(vpa, h.Spec, m) }
			if vpa.RightsizesWithHPA && slices.ContainsFunc(h.Metrics, affected) {
				return Info(rightsized{vpa.Name})
			}
		}
		return nil
	}),
}

type rightsized struct{ vpa string }

func (r rightsized) Describe() Text {
	return Text{
		Headline: "GKE sizes its request",
		Summary: "GKE sets the CPU request through VPA " + r.vpa + ", and takes this HPA into account. They do not " +
			"conflict.",
		Evidence: []string{"the VPA has the annotation gke.io/autoscaling-hpa-rightsizing-mode"},
	}
}

func (r rightsized) Data() report.FindingFigures { return report.FindingFigures{} }

// setsRequestOf reports whether the VPA sets a request that the metric divides by. If the pod spec is not known, it
// goes by the VPA's policy for the metric's container, or by its default policy if the metric names none.
func setsRequestOf(vpa *snapshot.VPA, spec *snapshot.PodSpec, m snapshot.Metric) bool {
	if spec == nil {
		return vpa.For(&snapshot.Container{Name: m.Container, Role: snapshot.App}).Sets(m.Name)
	}
	return slices.ContainsFunc(spec.LongRunning(), func(c *snapshot.Container) bool {
		return (m.Container == "" || m.Container == c.Name) && vpa.For(c).Sets(m.Name)
	})
}

type vpaConflict struct {
	vpa    *snapshot.VPA
	metric *snapshot.Metric
}

func (c vpaConflict) Describe() Text {
	resource := phrase.Resource(c.metric)
	return Text{
		Headline: "a VPA changes its request",
		Caveat:   "a VPA keeps changing that request",
		Summary: fmt.Sprintf("VPA %s changes the %s request that this HPA divides by, so each reacts to the other.",
			c.vpa.Name, resource),
		Evidence: []string{fmt.Sprintf("the HPA's target is %d%% of the %s request",
			*c.metric.Target.Utilization, resource)},
		Remedy: "Leave " + resource + " out of the VPA's controlledResources, or give the HPA an AverageValue target.",
	}
}

func (c vpaConflict) Data() report.FindingFigures {
	m := c.metric
	return report.FindingFigures{
		Metric: report.MetricFigures{Name: m.Name, Container: m.Container, TargetUtilization: m.Target.Utilization},
	}
}
