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

// requestOverUse leaves a new request a margin above one sample.
const requestOverUse = 1.25

func changeOf(all []setting.Resources) setting.Change {
	return setting.Change{Resources: all[0], More: all[1:]}
}

// addRequests goes by the busiest pod, and gives up without a sample.
func addRequests(scene whatif.Workload, containers []string) []idea {
	draft, next := scene.Draft(), scene.Next(setting.Change{})
	if draft == nil || len(containers) == 0 {
		return nil
	}
	var changes, coming []setting.Resources
	s := span{least: 1}
	for _, name := range containers {
		written, use := draft.Container(name), highestUse(scene.Own, name)
		switch {
		case written == nil || !slices.ContainsFunc(scene.Own, lacksRequest(name)):
			return nil // it is another's pod that lacks it
		case ptr.Deref(written.Request, 0) > 0:
			coming = append(coming, setting.Resources{Container: name, Request: written.Request})
			continue
		case use == nil:
			return nil
		}
		request := min(RoundCPU(requestOverUse*float64(*use)), LimitOrMax(next.Container(name)))
		changes = append(changes, setting.Resources{Container: name, Request: &request})
		s.least = max(s.least, min(*use, request))
	}
	if len(changes) == 0 {
		return just(Fix{Kind: AwaitNewPods, Change: changeOf(coming)})
	}
	floor := liftToMinimums(scene, changes)
	for _, r := range changes {
		s.wanted = max(s.wanted, *r.Request)
	}
	s.change = func(most int64) setting.Change {
		capped := slices.Clone(changes)
		for i := range capped {
			capped[i].Request = new(min(*capped[i].Request, most))
		}
		return changeOf(capped)
	}
	return sized(Fix{Kind: AddRequests, Refusal: floor}, s)
}

func lacksRequest(container string) func(*snapshot.Pod) bool {
	return func(pod *snapshot.Pod) bool {
		c := pod.Container(container)
		return c != nil && ptr.Deref(c.Request, 0) == 0
	}
}

// liftToMinimums raises the requests that a LimitRange finds too small, and returns the last that did, or nil.
func liftToMinimums(scene whatif.Workload, changes []setting.Resources) (floor *admission.Refusal) {
	const passes = 4 // a container's minimum and ratio, and the pod's
	for range passes * len(changes) {
		r := scene.Refusal(changeOf(changes))
		if r == nil || !r.WantsMore() || r.Resource != snapshot.CPU {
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
		changes[i].Request, floor = &request, r
	}
	return floor
}

func highestUse(pods []*snapshot.Pod, container string) (highest *int64) {
	for _, pod := range pods {
		if use := cpu.ContainerUsage(pod.ValidSample(), container); use != nil && *use >= ptr.Deref(highest, 0) {
			highest = use
		}
	}
	return highest
}

func LimitOrMax(c *snapshot.Container) int64 { return orMax(cpu.ContainerLimit(c)) }

// orMax takes a limit of zero for no limit, as the kubelet does.
func orMax(limit *int64) int64 { return cmp.Or(ptr.Deref(limit, 0), math.MaxInt64) }

// addMissingM mends the request and the limit together, because a limit below the request is refused.
func addMissingM(scene whatif.Workload, slip check.WholeCores) []idea {
	written := settingsIn(scene.Draft(), slip.Container)
	if !slip.LacksM() || written == nil {
		return nil
	}
	still := func(cores, millicores *int64) bool {
		return cores != nil && ptr.Deref(millicores, *cores*cpu.Core) == *cores*cpu.Core
	}
	if !still(slip.Request, written.Request) && !still(slip.Limit, written.Limit) {
		mended := setting.Resources{Container: slip.Container, Request: written.Request, Limit: written.Limit}
		return just(Fix{Kind: AwaitNewPods, Change: setting.Change{Resources: mended}})
	}
	sameNumbers := setting.Resources{Container: slip.Container, Request: slip.Request, Limit: slip.Limit}
	return just(Fix{Kind: AddMissingM, Change: setting.Change{Resources: sameNumbers}})
}

// matchThreads goes by the limit that a new pod gets.
func matchThreads(scene whatif.Workload, t check.Threads) []idea {
	runtime := &snapshot.RuntimeCPUs{Setting: t.Runtime.Setting, Count: t.Cores}
	if next := scene.Next(setting.Change{}).Container(t.Container); next != nil && next.Limit != nil {
		runtime.Count = max((*next.Limit+cpu.Core-1)/cpu.Core, 1)
	}
	change := setting.Change{Resources: setting.Resources{Container: t.Container}, Runtime: runtime}
	return just(Fix{Kind: MatchThreads, Change: change})
}

func amountAs(field string, amount *int64) string {
	if amount == nil {
		return ""
	}
	return "the " + field + " as " + cpu.Format(*amount)
}

// AddRequests gives containers the requests that they lack.
var AddRequests Kind = addRequestsFix{}

type addRequestsFix struct{}

func (addRequestsFix) Describe(a Advice) Text {
	requests := slicex.Map(a.Change.Containers(), func(r setting.Resources) string {
		return r.Container + " a request of " + cpu.Format(*r.Request)
	})
	return Text{Step: "Give " + words.List(requests) + cmp.Or(capClause(a.Fix), ", a little above the present use") + "."}
}

// AddMissingM turns cores into millicores where the "m" was forgotten.
var AddMissingM Kind = addMissingMFix{}

type addMissingMFix struct{}

func (addMissingMFix) Describe(a Advice) Text {
	amounts := []string{amountAs("request", a.Change.Request), amountAs("limit", a.Change.Limit)}
	return Text{Step: "Write " + words.List(slicex.Filter(amounts, func(s string) bool { return s != "" })) + "."}
}

// MatchThreads tells a runtime to use as many threads as the limit has cores.
var MatchThreads Kind = matchThreadsFix{}

type matchThreadsFix struct{}

func (matchThreadsFix) Describe(a Advice) Text {
	return Text{
		Step:   fmt.Sprintf("Set %s to %d, the limit in whole cores.", a.Change.Runtime.Setting, a.Change.Runtime.Count),
		Caveat: "Its bursts are spread over the period. If you raise the limit, set it to match.",
	}
}
