package advise

import (
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// requestOverUse leaves a new request a margin above one sample.
const requestOverUse = 1.25

// loosenLimit sizes the limit for the bursts. Throttling in a share p of periods means that a burst takes
// about 1/(1-p) of them.
func loosenLimit(pod *measure.Pod, part measure.Limited) []Fix {
	container := pod.Container(part.Container)
	if container == nil {
		return nil
	}
	factor := 2.0
	if t := part.Throttling; t != nil && t.PercentOfPeriods >= check.ThrottledWarningPercent {
		factor = min(2.5/max(1-t.PercentOfPeriods/100, 0.01), 6)
	}
	withLimit := func(kind Kind, limit int64) Fix {
		resources := whatif.Resources{Container: container.Name, Limit: &limit}
		if ptr.Equal(container.Request, part.Limit) {
			resources.Request = container.Request // one that the template leaves out would follow the limit
		}
		return Fix{Kind: kind, Change: whatif.Change{Resources: resources}}
	}
	raise := withLimit(RaiseLimit, roundCPU(factor*float64(*part.Limit)))
	if container.LimitDefaulted {
		return []Fix{raise} // once removed, it would only come back
	}
	return []Fix{raise, withLimit(RemoveLimit, 0)}
}

// addRequests goes by the busiest pod, and gives up without a sample.
func addRequests(scene whatif.Scene, containers []string) []Fix {
	spec := scene.Spec()
	if spec == nil || len(containers) == 0 {
		return nil
	}
	var changes []whatif.Resources
	for _, name := range containers {
		container, use := spec.Container(name), highestUse(scene.Own, name)
		// If the template has one, it is on its way, or another's pod lacks it.
		if container == nil || use == nil || hasRequest(scene.Template(), name) {
			return nil
		}
		request := min(roundCPU(requestOverUse*float64(*use)), limitOrMax(container))
		changes = append(changes, whatif.Resources{Container: name, Request: &request})
	}
	return []Fix{{Kind: AddRequests, Change: whatif.Change{Resources: changes[0], More: changes[1:]}}}
}

func highestUse(pods []*snapshot.Pod, container string) (highest *int64) {
	for _, pod := range pods {
		if use := cpu.ContainerUsage(pod.Latest(), container); use != nil && *use >= ptr.Deref(highest, 0) {
			highest = use
		}
	}
	return highest
}

func hasRequest(spec *snapshot.PodSpec, name string) bool {
	return spec != nil && spec.Container(name) != nil && ptr.Deref(spec.Container(name).Request, 0) > 0
}

func limitOrMax(c *snapshot.Container) int64 { return ptr.Deref(cpu.ContainerLimit(c), math.MaxInt64) }

// addMissingM mends the request and the limit together, because a limit below the request is refused.
func addMissingM(slip check.WholeCores) []Fix {
	if !slip.LacksM() {
		return nil
	}
	sameNumbers := whatif.Resources{Container: slip.Container, Request: slip.Request, Limit: slip.Limit}
	return []Fix{{Kind: AddMissingM, Change: whatif.Change{Resources: sameNumbers}}}
}

func matchThreads(t check.Threads) []Fix {
	runtime := &snapshot.RuntimeCPUs{Setting: t.Runtime.Setting, Count: t.Cores}
	change := whatif.Change{Resources: whatif.Resources{Container: t.Container}, Runtime: runtime}
	return []Fix{{Kind: MatchThreads, Change: change}}
}
