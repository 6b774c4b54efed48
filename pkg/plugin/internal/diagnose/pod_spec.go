package diagnose

import (
	"cmp"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// slipCores is the least number of whole cores that is more likely a forgotten "m".
	slipCores = 50
	// smallestQuota is the kernel's floor for a limit, in millicores.
	smallestQuota = 10
)

func (c *podCase) noRequest() (findings []*finding) {
	if c.view.PodLevelRequest {
		return nil
	}
	for _, container := range c.LongRunning() {
		if valueOr(container.Request, 0) > 0 {
			continue
		}
		findings = append(findings, found(report.NoRequest, report.Warning, "has a container with no CPU request").in(container.Name).
			says("Container %s has no CPU request. The scheduler reserves nothing for it, and on a busy node it gets CPU last.", container.Name).
			because("resources.requests.cpu of %s is absent or 0", container.Name).
			advise("Give it a request near its usual use.").
			fixedBy(func() (whatif.Scene, []fix) {
				return addRequests(c.analysis.sceneOfPod(c.Pod), []string{container.Name})
			}))
	}
	return findings
}

func (c *podCase) unitSlips() (findings []*finding) {
	if c.PodLevel != nil {
		findings = append(findings, c.unitSlip(limited{}, c.PodLevel.Resources))
	}
	for _, container := range c.Containers {
		findings = append(findings, c.unitSlip(limited{container: container.Name}, container.Resources))
	}
	return findings
}

func (c *podCase) unitSlip(part limited, r snapshot.Resources) *finding {
	// A request that a node has accepted is real, however large.
	slipped := func(amount *int64) bool {
		return amount != nil && *amount >= slipCores*cpu.Core && *amount%cpu.Core == 0 && *amount > valueOr(c.view.NodeCapacity, 0)
	}
	f := found(report.UnitSlip, report.Warning, "has a CPU setting in the wrong unit").in(part.container)
	field, amount := "limit", r.Limit
	switch {
	case slipped(r.Request) && c.Node == "":
		field, amount = "request", r.Request
	case slipped(r.Limit) && !slipped(r.Request):
	case r.Limit != nil && *r.Limit > 0 && *r.Limit < smallestQuota:
		return f.says("%s has a limit of %s, which is %d/1000 of a core. The kernel raises that to 10m, its smallest quota.", part.subject(), cpu.Format(*r.Limit), *r.Limit).
			because("limit %s", cpu.Format(*r.Limit)).advise("If you meant %s, write %d without the m.", words.Count(*r.Limit, "core"), *r.Limit)
	default:
		return nil
	}
	cores := *amount / cpu.Core
	f.because("%s %d cores", field, cores)
	if cores >= 1_000_000 {
		return f.says("%s has a %s of %d cores. A capital M means million, and Mi is for memory.", part.subject(), field, cores).
			advise("Write millicores with a small m, like 100m.")
	}
	return f.says("%s has a %s of %d whole cores. A number without m counts cores, so %dm was probably meant.", part.subject(), field, cores, cores).
		advise("Write %dm in place of %d.", cores, cores).fixedBy(c.addMissingM(part.container, r, slipped))
}

func (c *podCase) resizePending() []*finding {
	var changes []string
	for i := range c.Containers {
		container := &c.Containers[i]
		inForce := cpu.InForce(container)
		for _, field := range []struct {
			name      string
			want, has *int64
		}{{"request", container.Request, inForce.Request}, {"limit", container.Limit, inForce.Limit}} {
			if ifDifferent(field.want, field.has) != nil {
				changes = append(changes, fmt.Sprintf("%s asks for a %s of %s and has %s", container.Name, field.name, cpu.Format(*field.want), amountOrNone(field.has)))
			}
		}
	}
	if len(changes) == 0 && (c.Resize == nil || c.Resize.Because("InProgress")) {
		return nil
	}
	f := found(report.ResizePending, report.Warning, "has a resize that is not in force")
	f.Evidence = append(f.Evidence, changes...)
	state, advice := "is not in force yet", "Look again in a few seconds."
	switch {
	case c.Resize.Because("Infeasible"):
		state, advice = "cannot fit this node", "Set the spec back, or replace the pod so that it is scheduled afresh."
	case c.Resize.Because("Deferred"):
		state, advice = "waits for room on the node", "Free up requests on the node, or replace the pod so that it is scheduled afresh."
	}
	if c.Resize != nil {
		f.because("the kubelet says: %s", cmp.Or(c.Resize.Message, c.Resize.Reason))
	}
	if len(changes) > 0 {
		state += ": " + words.List(changes)
	}
	hpa := ""
	if c.view.HPA != nil && c.view.RequestInForce != nil {
		hpa = "The HPA already divides by the new request."
	}
	return one(f.says("%s", words.Sentences("An in-place resize "+state+".", hpa)).advise("%s", advice))
}

func amountOrNone(amount *int64) string {
	if amount == nil {
		return "none"
	}
	return cpu.Format(*amount)
}

func (c *podCase) limitRangeDefaults() (findings []*finding) {
	for _, container := range c.LongRunning() {
		var set []string
		if container.RequestDefaulted {
			set = append(set, "request of "+amountOrNone(container.Request))
		}
		if container.LimitDefaulted {
			set = append(set, "limit of "+amountOrNone(container.Limit))
		}
		if len(set) > 0 {
			findings = append(findings, found(report.LimitRangeDefault, report.Info, "has defaults from a LimitRange").in(container.Name).
				says("Container %s got its %s from the namespace's LimitRange, so you will not find that in its manifest.", container.Name, words.List(set)).
				because("set by a LimitRange: %s", words.List(set)))
		}
	}
	return findings
}
