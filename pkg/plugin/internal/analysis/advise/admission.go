package advise

import (
	"cmp"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// candidate is a fix that has not yet been checked against quotas, LimitRanges and the size of the nodes.
type candidate struct {
	Fix
	// values is nil if the fix has no value that could be lowered to pass admission.
	values *valueRange
	// lastResort is true if the candidate is tried only when no earlier candidate gives a lasting fix.
	lastResort bool
}

// valueRange is the range of values, such as limits or replica counts, with which a fix would still help.
type valueRange struct {
	// least is the smallest value that helps, and wanted is the best one. A value that is lowered to pass admission is
	// a multiple of step.
	least, wanted, step int64
	// change returns the change that sets the value.
	change func(value int64) setting.Change
}

// fixedCandidate returns the fix as a candidate that is either admitted as it is or refused.
func fixedCandidate(fix Fix) []candidate { return []candidate{{Fix: fix}} }

// sizedCandidate returns the fix as a candidate that sets the wanted value, and may be lowered within the range. It
// returns nil if even the wanted value is too small to help.
func sizedCandidate(fix Fix, values valueRange) []candidate {
	if values.wanted < values.least {
		return nil
	}
	fix.Change = values.change(values.wanted)
	values.step = max(values.step, 1)
	return []candidate{{Fix: fix, values: &values}}
}

// admissibleFixes returns the candidates that the cluster would admit, with their values lowered where necessary. Every
// fix counts as lasting, except for an in-place resize and an inspection. If all lasting fixes are refused, the list
// starts with a fix that deals with the refusal.
func (a *Advisor) admissibleFixes(candidates []candidate, workload whatif.Workload) (fixes []Fix) {
	var firstRefused *Fix
	isLasting := func(fix Fix) bool { return fix.Kind != Resize && fix.Kind != inspect }
	for _, c := range candidates {
		if c.lastResort && slices.ContainsFunc(fixes, isLasting) {
			continue
		}
		if fix, admitted := a.largestAdmissible(c, workload); admitted {
			fixes = append(fixes, fix)
		} else if isLasting(fix) {
			firstRefused = cmp.Or(firstRefused, &fix)
		}
	}
	if firstRefused == nil || slices.ContainsFunc(fixes, isLasting) {
		return fixes
	}
	first := Fix{Kind: blocked, Refusal: firstRefused.Refusal, Wanted: firstRefused}
	// If pods are being refused already, the finding about that refusal has the command to change the policy.
	if first.Refusal.PolicyCanChange() && workload.AdmissionFailure == nil {
		first.Kind = ChangePolicy
		first.Change.EndsRefusal = first.Refusal
	}
	for i := range fixes {
		fixes[i].Also = true
	}
	return append([]Fix{first}, fixes...)
}

// ChangePolicy is the fix that changes the quota or the LimitRange which refuses the pods.
var ChangePolicy Kind = changePolicyFix{}

type changePolicyFix struct{}

func (changePolicyFix) Describe(a Advice) Text {
	if a.Wanted == nil {
		return Text{Step: policyChangeText(a.Refusal)}
	}
	return Text{Step: refusedText(a, policyChangeText(a.Refusal))}
}

// blocked is the kind of fix that only says why the pods of the wanted fix would be refused. It has no command.
var blocked Kind = blockedFix{}

type blockedFix struct{}

func (blockedFix) Describe(a Advice) Text {
	if a.Refusal.By == admission.Node {
		return Text{Step: refusedText(a, "It needs larger nodes, or more replicas.")}
	}
	return Text{Step: refusedText(a, "That has to change first.")}
}

// largestAdmissible returns the fix with the largest value in its range that the cluster would admit. If there is no
// such value, it returns the wanted fix with its refusal, and false.
func (a *Advisor) largestAdmissible(c candidate, workload whatif.Workload) (_ Fix, admitted bool) {
	refusal := a.refusal(workload, c.Change)
	if refusal == nil || isWaiting(c.Kind) {
		return c.Fix, true
	}
	c.Refusal = refusal
	if c.values == nil {
		return c.Fix, false
	}
	values := c.values
	// This binary search counts in steps. The value at high is always refused. The value at low is either admitted or
	// too small to help.
	tooFew := (values.least - 1) / values.step
	low, high := tooFew, (values.wanted+values.step-1)/values.step
	for low+1 < high {
		middle := low + (high-low)/2
		if refused := a.refusal(workload, values.change(middle*values.step)); refused != nil {
			high = middle
			refusal = refused
		} else {
			low = middle
		}
	}
	if low == tooFew {
		return c.Fix, false
	}
	value := low * values.step
	rounded := roundDownToTwoDigits(value)
	if values.step == 1 && rounded >= values.least && a.refusal(workload, values.change(rounded)) == nil {
		value = rounded
	}
	c.Change = values.change(value)
	c.Refusal = refusal
	c.atNodeSize = false
	return c.Fix, true
}

// roundDownToTwoDigits keeps two significant digits, so that 1666 becomes 1600.
func roundDownToTwoDigits(value int64) int64 {
	unit := int64(math.Pow(10, max(math.Floor(math.Log10(float64(value)))-1, 0)))
	return value / unit * unit
}

// refusal returns why the cluster would refuse the pods after a change, or nil. It checks the highest replica count
// that the change has to work for: the new maxReplicas, or else the count that the workload has or its HPA wants.
func (a *Advisor) refusal(workload whatif.Workload, change setting.Change) *admission.Refusal {
	switch {
	case change.Max != nil:
		change.Replicas = change.Max
	case !change.EditsPods():
		return nil
	case workload.HPA != nil && change.InPlace == "":
		change.Replicas = new(max(workload.Replicas(), a.Cluster.HPA(workload.HPA).Decision.Desired))
	}
	// A VPA would fit a higher limit into a LimitRange by lowering the request, which helps nothing.
	if change.EditsPods() {
		workload.Policy.VPAs.LimitRanges = nil
	}
	return workload.Refusal(change)
}
