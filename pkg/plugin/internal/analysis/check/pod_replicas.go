package check

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// replicaChecks compare a pod with the other replicas of its workload.
var replicaChecks = []*Check{HotReplica, SingleCore}

// hotFactor is the least ratio of a hot pod's usage to the median of its workload.
const hotFactor = 2

// HotReplica finds a pod that uses far more than the other replicas.
var HotReplica = &Check{
	ID: "hot-replica",
	Doc: Doc{
		Brief: "one replica works much harder than the rest",
		Meaning: "One pod uses far more CPU than the other replicas of its workload. An HPA goes by the average of " +
			"all pods, so one hot pod may not make it scale.",
		When: []string{
			fmt.Sprintf("Warning if a pod uses at least %s the median of its workload, %dm more than that median, "+
				"and %d%% of its own request.", words.Factor(hotFactor), measure.HotMargin, measure.HotRequestPercent),
			"The median leaves out pods that wait for a CPU. Pods of DaemonSets and Jobs are exempt.",
		},
		Action: []string{
			"Look for long-lived connections, sticky sessions, a hot key or a leader's work. More replicas do not " +
				"spread those.",
		},
	},
	ExplainsHPA: true,
	Run: For(func(p *measure.Pod) Findings {
		startingUp := p.Startup != nil && p.Startup.Ongoing
		if !p.MayBeHot() || len(p.Peers.Usage) < 2 || startingUp {
			return nil
		}
		v := &p.View
		usage, typical := *v.Usage, p.Peers.Typical()
		if usage < hotFactor*typical || usage-typical < measure.HotMargin {
			return nil
		}
		uneven := unevenLoad{p.Name, usage, typical, len(p.Peers.Usage), v.HPA != nil && v.HPA.ScalesOnCPU}
		return Findings{{Severity: report.Warning, Weight: float64(usage), Figures: uneven}}
	}),
}

type unevenLoad struct {
	pod            string
	usage, typical int64
	replicas       int
	scaledOnCPU    bool
}

func (u unevenLoad) Describe() Text {
	typical := cpu.Format(u.typical)
	var hpaSentence string
	if u.scaledOnCPU {
		hpaSentence = "The HPA goes by the sum of all pods, so one hot pod may not make it scale."
	}
	uses := fmt.Sprintf("Pod %s uses %s, while a typical replica uses %s.", u.pod, cpu.Format(u.usage), typical)
	return Text{
		Headline: "works much harder than the other replicas",
		Summary:  words.Sentences(uses, hpaSentence),
		Evidence: []string{"the median of " + words.Count(u.replicas, "replica") + " is " + typical},
		Remedy: "Look for long-lived connections, sticky sessions, a hot key or a leader's work. " +
			"More replicas do not spread those.",
	}
}

func (u unevenLoad) Data() report.FindingFigures {
	return report.FindingFigures{Usage: &u.usage, Pods: report.PodFigures{Total: &u.replicas, TypicalUsage: &u.typical}}
}

// SingleCore finds a container whose usage suggests one busy thread.
var SingleCore = &Check{
	ID: "single-core",
	Doc: Doc{
		Brief: "usage is stuck at one core",
		Meaning: "A container uses almost exactly one core, though it may use more. That suggests one busy thread, " +
			"or a program that is restricted to one CPU.",
		When: []string{
			fmt.Sprintf("Info if the container uses %dm to %dm in each replica, and no limit, throttling, wait for a "+
				"CPU or node size explains that.", measure.OneCoreMin, measure.OneCoreMax),
		},
		Action: []string{
			"Look with `--processes` or `top -H` for a thread at 100%. More workers or replicas would help, and " +
				"a higher limit would not. An HPA adds replicas only if its target is below one core.",
		},
	},
	ExplainsHPA: true,
	HidesDemand: true,
	Transient:   true,
	Run: For(func(p *measure.Pod) (found Findings) {
		for _, k := range p.View.Containers {
			if !measure.AtOneCore(ptr.Deref(k.Usage, 0)) || !couldUseMore(p, k) {
				continue
			}
			one := oneCore{k.Name, *k.Usage, 1, unreachableTarget(p, k)}
			if p.Peers != nil {
				one.replicas = p.Peers.AllAtOneCore(k.Name)
			}
			if one.replicas > 0 {
				found = append(found, &Finding{Severity: report.Info, Container: k.Name, Figures: one})
			}
		}
		return found
	}),
}

// couldUseMore reports whether nothing outside the container keeps it from using more CPU.
func couldUseMore(p *measure.Pod, k report.Container) bool {
	for _, percent := range []*float64{k.PercentOf.Limit, p.View.PercentOf.Limit, k.PercentOf.NodeCapacity} {
		if ptr.Deref(percent, 0) >= measure.NearLimitPercent {
			return false
		}
	}
	return !measure.Throttled(k.Figures) && !measure.Waits(k.Waiting) && !p.CappedByFargate()
}

// unreachableTarget returns the HPA's target in millicores if the usage is below that target, which a container that is
// stuck at one core then never reaches. Otherwise it returns nil.
func unreachableTarget(p *measure.Pod, k report.Container) *float64 {
	f := k.Figures
	if f.HPATarget == nil && p.View.HPA != nil && p.View.HPA.Container == "" {
		f = p.View.Figures
	}
	if ptr.Deref(f.PercentOf.HPATarget, 100) >= 100 {
		return nil
	}
	return f.HPATarget
}

type oneCore struct {
	container string
	usage     int64
	replicas  int
	target    *float64
}

func (o oneCore) Describe() Text {
	where, hpa := "", ""
	if o.replicas > 1 {
		where = fmt.Sprintf(" in each of %d pods", o.replicas)
	}
	remedy := "Look with top -H for a thread at 100%. A higher limit would not help it; more workers or replicas would."
	if o.target != nil {
		hpa = "The HPA's target of " + cpu.Format(*o.target) + " per pod would then never be reached."
		remedy += " For the HPA to add them, its target must be below one core."
	}
	return Text{
		Headline: "uses almost exactly one core, as one busy thread would",
		Summary: words.Sentences("Container "+o.container+" uses almost exactly one core"+where+", though it may use "+
			"more. That suggests one busy thread, or a program that is restricted to one CPU.", hpa),
		Evidence: []string{"usage " + cpu.Format(o.usage) + ", one core 1000m"},
		Remedy:   remedy,
	}
}

func (o oneCore) Data() report.FindingFigures {
	return report.FindingFigures{Usage: &o.usage, HPATarget: o.target, Pods: report.PodFigures{Affected: &o.replicas}}
}
