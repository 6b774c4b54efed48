package advise

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// capClause names what kept a figure from being the one wanted. It is empty if nothing did.
func capClause(fix Fix) (clause string) {
	if fix.Tie == ForRatio {
		clause = ", and its request to " + cpu.Format(*fix.Change.Request) +
			" to keep the ratio that a LimitRange allows"
	}
	switch wall := fix.Refusal; {
	case wall == nil && fix.AtNodeSize:
		return clause + ", all that its node has"
	case wall == nil:
		return clause
	case fix.Kind == AddRequests && wall.WantsMore():
		return ", the least that " + phrase.Refuser(wall) + " allows"
	case wall.By == admission.Quota:
		return clause + ", about the most that " + phrase.Refuser(wall) + " has room for"
	case wall.By == admission.Node:
		return clause + ", about the most that fits its nodes"
	case wall.Rule == admission.RequestAboveLimit:
		return clause + ", which is its limit"
	default:
		return clause + ", the most that " + phrase.Refuser(wall) + " allows"
	}
}

// noRoomText says why the pods of the wanted fix would be refused, and then the next step.
func noRoomText(a Advice, next string) string {
	wanted := wantedText(*a.Wanted)
	if refused := a.Simulation.Before.Workload.AdmissionFailure; refused != nil {
		return "First end the refusal of its pods by " + phrase.Refuser(refused.Refusal) + ". " +
			"Until then there is no room for " + wanted + "."
	}
	why := phrase.Rule(a.Refusal)
	if a.Refusal.Container != a.Wanted.Change.Container || a.Refusal.Resource != snapshot.CPU {
		why = phrase.Refusal(a.Refusal) // It is not the changed figure that fails.
	}
	return fmt.Sprintf("There is no room for %s: %s. %s", wanted, why, next)
}

func wantedText(fix Fix) string {
	switch c := fix.Change; {
	case c.Max != nil:
		return words.Count(*c.Max, "replica")
	case c.Runtime != nil:
		return "a rollout"
	case (fix.Tie == Untied || fix.Tie == KeptAsIs) && c.Limit != nil:
		c.Request = nil // it only stays as it is
		return c.Describe()
	default:
		return c.Describe()
	}
}

func moveText(r *admission.Refusal) string {
	amount := phrase.ResourceAmount(r.Resource, r.Amount)
	switch r.Rule {
	case admission.AboveMax:
		return "Have the max of " + phrase.Refuser(r) + " raised to " + amount + "."
	case admission.BelowMin:
		return "Have the min of " + phrase.Refuser(r) + " lowered to " + amount + "."
	}
	needs := slicex.Map(r.Shortfalls, func(s admission.Shortfall) string { return phrase.Budget(s.Key, s.Needed) })
	return "Have " + phrase.Refuser(r) + " raised to " + words.All(needs, "and") + "."
}

// ChangePolicy changes the quota or the LimitRange that refuses the pods.
var ChangePolicy Kind = changePolicyFix{}

type changePolicyFix struct{}

func (changePolicyFix) Describe(a Advice) Text {
	if a.Wanted == nil {
		return Text{Step: moveText(a.Refusal)}
	}
	return Text{Step: noRoomText(a, moveText(a.Refusal))}
}

// Blocked is for pods that would be refused by something that no command changes.
var Blocked Kind = blockedFix{}

type blockedFix struct{}

func (blockedFix) Describe(a Advice) Text {
	if a.Refusal.By == admission.Node {
		return Text{Step: noRoomText(a, "It needs larger nodes, or more replicas.")}
	}
	return Text{Step: noRoomText(a, "That has to change first.")}
}
