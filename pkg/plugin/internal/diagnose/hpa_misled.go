package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// The findings in this file are about an HPA that works, but not on what its owner thinks.

func (r *replay) foreignPods() []*finding {
	var names []string
	var usage int64
	for _, pod := range r.foreign {
		if !pod.Deleting && pod.Phase != snapshot.Failed {
			names = append(names, pod.Name)
			usage += valueOr(cpu.PodUsage(pod.Latest()), 0)
		}
	}
	if len(names) == 0 {
		return nil
	}
	f := found(report.HPAForeignPods, report.Warning, "counts pods of others").but("it counts pods that are not its own").
		says("The HPA also counts %s, which %s not belong to %s. It picks pods by their labels alone.",
			words.List(names), words.Pick(len(names), "does", "do"), r.HPA.Target).
		because("%d of %s selected, using %s", len(names), words.Count(len(r.own)+len(r.foreign), "pod"), cpu.Format(usage))
	if r.workload != nil {
		return one(f.advise("Change the labels of %s so that they no longer match %s.", words.Pick(len(names), "that pod", "those pods"), r.workload.Selector))
	}
	return one(f.advise("Change their labels so that the workload's selector no longer matches."))
}

// containerLoad is one container summed over the counted pods.
type containerLoad struct {
	name           string
	usage, request int64
}

// busiestContainer is the one that uses the most, and so the one that more replicas would relieve.
func busiestContainer(m *autoscale.MetricResult) (busiest containerLoad, containers int) {
	var loads []containerLoad
	for _, member := range m.Members {
		if member.Class != autoscale.Ready {
			continue
		}
		for _, c := range member.Pod.LongRunning() {
			i := slices.IndexFunc(loads, func(l containerLoad) bool { return l.name == c.Name })
			if i < 0 {
				i, loads = len(loads), append(loads, containerLoad{name: c.Name})
			}
			loads[i].usage += valueOr(cpu.ContainerUsage(member.Pod.Latest(), c.Name), 0)
			loads[i].request += valueOr(c.Request, 0)
		}
	}
	if len(loads) == 0 {
		return containerLoad{}, 0
	}
	return slices.MaxFunc(loads, func(x, y containerLoad) int { return cmp.Compare(x.usage, y.usage) }), len(loads)
}

func (r *replay) diluted() []*finding {
	for i := range r.decision.Metrics {
		m := &r.decision.Metrics[i]
		if !m.Metric.IsCPU() || !m.Metric.IsUtilization() || m.Metric.Container != "" || m.Proposal == nil {
			continue
		}
		busiest, containers := busiestContainer(m)
		watched := slices.ContainsFunc(r.HPA.Metrics, func(other snapshot.Metric) bool { return other.IsCPU() && other.Container == busiest.name })
		// Under a pod-level request, the containers' own requests are not what the pod was sized by.
		spec := r.typicalSpec()
		if containers < 2 || busiest.request == 0 || watched || spec != nil && spec.PodLevel != nil && spec.PodLevel.Request != nil {
			continue
		}
		_, high := r.tolerance().Band(m.Tally.Target)
		own, whole := busiest.usage*100/busiest.request, m.Proposal.First.Reading
		if own > high && whole <= high && own*2 >= whole*3 {
			return one(found(report.HPADiluted, report.Warning, "blind to busy container "+busiest.name).in(busiest.name).
				but("that hides container %s, which is at %d%% of its own request", busiest.name, own).
				says("Container %s is at %d%% of its own request, but the HPA sees %d%%, because it adds in the idle requests of the other containers. So it does not scale up.",
					busiest.name, own, whole).
				because("%s: %s of %s; whole pods: %s of %s", busiest.name, cpu.Format(busiest.usage), cpu.Format(busiest.request),
					cpu.Format(m.Proposal.First.Usage), cpu.Format(m.Proposal.First.Request)).
				advise("Scale on container %s alone, with a ContainerResource metric (Kubernetes 1.27 and later).", busiest.name).
				fixedBy(r.scaleOnContainer(m.Metric, busiest.name)))
		}
	}
	return nil
}

func (r *replay) unreachableTargets() (findings []*finding) {
	spec := r.typicalSpec()
	for i := range r.HPA.Metrics {
		metric := &r.HPA.Metrics[i]
		if spec == nil || !metric.IsCPU() {
			continue
		}
		limit := cpu.Limit(spec)
		if container := spec.Container(metric.Container); container != nil {
			if limit = cpu.ContainerLimit(container); limit == nil && spec.PodLevel != nil {
				limit = spec.PodLevel.Limit
			}
		}
		target := r.analysis.targetMillicores(spec, metric)
		if limit == nil || target == nil {
			continue
		}
		// The margin keeps a threshold that equals the limit from passing by a rounding error.
		if threshold := *target * (1 + r.tolerance().Up); threshold+1e-6 >= float64(*limit) {
			findings = append(findings, found(report.HPATargetUnreachable, report.Warning, "its target is out of reach").in(metric.Container).
				but("the limit keeps the pods from ever making it scale up").
				says("The HPA scales up only above %s a pod, but the limit stops a pod at %s. Under load the pods are throttled and no replica is added.",
					cpu.Format(threshold), cpu.Format(*limit)).
				because("target %s plus %s%% tolerance, limit %s", cpu.Format(*target), words.Number(100*r.tolerance().Up), cpu.Format(*limit)).
				advise("Lower the target, or raise the limit.").fixedBy(r.lowerTarget(metric, *target, *limit)))
		}
	}
	return findings
}

func (r *replay) vpaConflicts() (findings []*finding) {
	for _, vpa := range r.analysis.VPAs {
		if vpa.Namespace != r.HPA.Namespace || vpa.Target.Kind != r.HPA.Target.Kind || vpa.Target.Name != r.HPA.Target.Name {
			continue
		}
		i := slices.IndexFunc(r.HPA.Metrics, func(m snapshot.Metric) bool { return m.IsUtilization() && slices.Contains(vpa.Changes, m.Name) })
		if i < 0 {
			continue
		}
		resource := resourceName(&r.HPA.Metrics[i])
		findings = append(findings, found(report.HPAVPAConflict, report.Warning, "a VPA moves its request").but("a VPA keeps changing that request").
			says("VPA %s changes the %s request that this HPA divides by, so each reacts to the other.", vpa.Name, resource).
			because("the VPA sets %s; the HPA's target is %d%% of the %s request", words.List(vpa.Changes), *r.HPA.Metrics[i].Target.Utilization, resource).
			advise("Leave %s out of the VPA's controlledResources, or give the HPA an AverageValue target.", resource))
	}
	return findings
}

// replicasFought warns on evidence of a fight. A manifest that would only start one is info.
func (r *replay) replicasFought() []*finding {
	w, status := r.workload, r.status()
	if w == nil || r.Current == 0 {
		return nil
	}
	f := found(report.HPAReplicasFought, report.Warning, "something else sets replicas").but("something else also sets the count").
		advise("Remove spec.replicas from the manifest or script, and let the HPA alone set it.")
	others := slices.DeleteFunc(slices.Clone(w.ReplicasWriters), func(writer string) bool {
		return strings.Contains(writer, "controller-manager") || writer == "k3s" || strings.Contains(writer, "keda")
	})
	desired := valueOr(status.Desired, 0)
	if len(others) > 0 && len(others) == len(w.ReplicasWriters) && desired > 0 && desired != r.Current && !status.ScalingActive.IsFalse() {
		return one(f.says("%s set the count to %d, while the HPA wanted %d. Each will undo the other.", words.List(others), r.Current, desired).
			because("spec.replicas is %d, last written by %s", r.Current, words.List(others)))
	}
	// The HPA cannot move to the same size twice running, unless someone moved it away in between.
	if resizes := autoscale.Resizes(r.events()); len(resizes) == 1 && resizes[0].Count > 2 {
		return one(f.says("The HPA has set %s %d times with no other change of its own, so something else keeps changing the count.",
			words.Count(resizes[0].Size, "replica"), resizes[0].Count).because("%d SuccessfulRescale events, all to %d", resizes[0].Count, resizes[0].Size))
	}
	if pinned := w.ManifestReplicas; pinned != nil && (*pinned != r.Current || r.HPA.Status == nil && !r.SamplesKnown) && r.HPA.Min != r.HPA.Max {
		f.Severity, f.headline = report.Info, "its manifest sets replicas"
		return one(f.says("The manifest of %s sets replicas to %d, so applying it resets whatever the HPA has chosen.", r.HPA.Target, *pinned).
			because("manifest %d, now %d", *pinned, r.Current))
	}
	return nil
}
