package advise

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// requestOverUsage is the margin of a new request above the usage, of which there is only one sample.
const requestOverUsage = 1.25

// changeOf returns one change that sets the resources of all the given containers. There must be at least one.
func changeOf(all []setting.Resources) setting.Change {
	return setting.Change{Resources: all[0], More: all[1:]}
}

// adviseMissingRequests proposes a request for each of the containers, a little above its usage in the busiest pod. It
// returns nil if a container has no sample, and advises waiting if the template has all the requests already.
func adviseMissingRequests(workload whatif.Workload, containers []string) []candidate {
	draft, next := workload.Draft(), workload.Next(setting.Change{})
	if draft == nil || len(containers) == 0 {
		return nil
	}
	var changes, inTemplate []setting.Resources
	values := valueRange{least: 1}
	for _, name := range containers {
		written := draft.Container(name)
		usage := highestUsage(workload.Own, name)
		switch {
		case written == nil || !slices.ContainsFunc(workload.Own, lacksRequest(name)):
			// The pod that lacks the request belongs to another workload.
			return nil
		case ptr.Deref(written.Request, 0) > 0:
			inTemplate = append(inTemplate, setting.Resources{Container: name, Request: written.Request})
			continue
		case usage == nil:
			return nil
		}
		request := min(RoundCPU(requestOverUsage*float64(*usage)), LimitOrMax(next.Container(name)))
		changes = append(changes, setting.Resources{Container: name, Request: &request})
		values.least = max(values.least, min(*usage, request))
	}
	if len(changes) == 0 {
		return fixedCandidate(Fix{Kind: waitForNewPods, Change: changeOf(inTemplate)})
	}
	floor := liftToMinimums(workload, changes)
	for _, r := range changes {
		values.wanted = max(values.wanted, *r.Request)
	}
	values.change = func(ceiling int64) setting.Change {
		capped := slices.Clone(changes)
		for i := range capped {
			capped[i].Request = new(min(*capped[i].Request, ceiling))
		}
		return changeOf(capped)
	}
	return sizedCandidate(Fix{Kind: addRequests, Refusal: floor}, values)
}

// addRequests gives containers the requests that they lack.
var addRequests Kind = addRequestsFix{}

type addRequestsFix struct{}

func (addRequestsFix) Describe(a Advice) Text {
	requests := slicex.Map(a.Change.Containers(), func(r setting.Resources) string {
		return r.Container + " a request of " + cpu.Format(*r.Request)
	})
	why := cmp.Or(capClause(a.Fix), ", a little above the present usage")
	return Text{Step: "Give " + words.List(requests) + why + "."}
}

func lacksRequest(container string) func(*snapshot.Pod) bool {
	return func(pod *snapshot.Pod) bool {
		c := pod.Container(container)
		return c != nil && ptr.Deref(c.Request, 0) == 0
	}
}

// liftToMinimums raises, in place, the requests that a LimitRange would refuse as too small. It returns the last
// refusal that made it raise a request, or nil.
func liftToMinimums(workload whatif.Workload, changes []setting.Resources) (floor *admission.Refusal) {
	// A request may have to rise for the minimum and the ratio of the container, and again for those of the pod.
	const passes = 4
	for range passes * len(changes) {
		r := workload.Refusal(changeOf(changes))
		if r == nil || !r.NeedsLargerRequest() || r.Resource != snapshot.CPU {
			break
		}
		i := slices.IndexFunc(changes, func(c setting.Resources) bool {
			return c.Container == cmp.Or(r.Container, c.Container)
		})
		if i < 0 {
			break
		}
		request := *changes[i].Request + r.Bound - r.Amount
		if r.Rule == admission.AboveRatio {
			request = int64(math.Ceil(float64(*changes[i].Request) * float64(r.Amount) / float64(max(r.Bound, 1))))
		}
		changes[i].Request = &request
		floor = r
	}
	return floor
}

// highestUsage returns the container's highest usage in any of the pods, or nil if no pod has a valid sample of it.
func highestUsage(pods []*snapshot.Pod, container string) (highest *int64) {
	for _, pod := range pods {
		if usage := cpu.ContainerUsage(pod.ValidSample(), container); usage != nil && *usage >= ptr.Deref(highest, 0) {
			highest = usage
		}
	}
	return highest
}

// LimitOrMax returns the container's CPU limit, or math.MaxInt64 if it has none.
func LimitOrMax(c *snapshot.Container) int64 { return orMax(cpu.ContainerLimit(c)) }

// orMax returns the limit, or math.MaxInt64 if there is none. Like the kubelet, it treats a limit of zero as no limit.
func orMax(limit *int64) int64 { return cmp.Or(ptr.Deref(limit, 0), math.MaxInt64) }

// adviseMissingM proposes to write the same numbers as millicores, where the "m" was forgotten. It fixes the request
// and the limit together, because a limit below the request is refused.
func adviseMissingM(workload whatif.Workload, typo check.WholeCores) []candidate {
	written := resourcesIn(workload.Draft(), typo.Container)
	if !typo.LacksM() || written == nil {
		return nil
	}
	hasTypo := func(cores, millicores *int64) bool {
		return cores != nil && ptr.Deref(millicores, *cores*cpu.Core) == *cores*cpu.Core
	}
	if !hasTypo(typo.Request, written.Request) && !hasTypo(typo.Limit, written.Limit) {
		corrected := setting.Resources{Container: typo.Container, Request: written.Request, Limit: written.Limit}
		return fixedCandidate(Fix{Kind: waitForNewPods, Change: setting.Change{Resources: corrected}})
	}
	sameNumbers := setting.Resources{Container: typo.Container, Request: typo.Request, Limit: typo.Limit}
	return fixedCandidate(Fix{Kind: addMissingM, Change: setting.Change{Resources: sameNumbers}})
}

// addMissingM turns cores into millicores where the "m" was forgotten.
var addMissingM Kind = addMissingMFix{}

type addMissingMFix struct{}

func (addMissingMFix) Describe(a Advice) Text {
	amounts := []string{amountAs("request", a.Change.Request), amountAs("limit", a.Change.Limit)}
	return Text{Step: "Write " + words.List(slicex.Filter(amounts, func(s string) bool { return s != "" })) + "."}
}

func amountAs(field string, amount *int64) string {
	if amount == nil {
		return ""
	}
	return "the " + field + " as " + cpu.Format(*amount)
}

// adviseThreadCount proposes to tell a runtime, such as Go or the JVM, how many CPUs it has. The count is the limit
// that a new pod gets, rounded up to whole cores.
func adviseThreadCount(workload whatif.Workload, t check.Threads) []candidate {
	runtime := &snapshot.RuntimeCPUs{Setting: t.Runtime.Setting, Count: t.Cores}
	if next := workload.Next(setting.Change{}).Container(t.Container); next != nil && next.Limit != nil {
		runtime.Count = max((*next.Limit+cpu.Core-1)/cpu.Core, 1)
	}
	change := setting.Change{Resources: setting.Resources{Container: t.Container}, Runtime: runtime}
	return fixedCandidate(Fix{Kind: matchThreads, Change: change})
}

// matchThreads tells a runtime to use as many threads as the limit has cores.
var matchThreads Kind = matchThreadsFix{}

type matchThreadsFix struct{}

func (matchThreadsFix) Describe(a Advice) Text {
	runtime := a.Change.Runtime
	return Text{
		Step:   fmt.Sprintf("Set %s to %d, the limit in whole cores.", runtime.Setting, runtime.Count),
		Caveat: "Its bursts are spread over the period. If you raise the limit, set it to match.",
	}
}
