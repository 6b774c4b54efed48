package advise

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// capClause returns a clause that names what kept a value from being the wanted one, such as a quota. It also mentions
// a request that rises to keep a LimitRange's ratio. It returns "" if there is nothing to say.
func capClause(fix Fix) (clause string) {
	if fix.requestReason == forRatio {
		clause = ", and its request to " + cpu.Format(*fix.Change.Request) +
			" to keep the ratio that a LimitRange allows"
	}
	refusal := fix.Refusal
	switch {
	case refusal == nil && fix.atNodeSize:
		return clause + ", all that its node has"
	case refusal == nil:
		return clause
	case fix.Kind == addRequests && refusal.NeedsLargerRequest():
		return ", the least that " + phrase.Refuser(refusal) + " allows"
	case refusal.By == admission.Quota:
		return clause + ", about the most that " + phrase.Refuser(refusal) + " allows"
	case refusal.By == admission.Node:
		return clause + ", about the most that fits its nodes"
	case refusal.Rule == admission.RequestAboveLimit:
		return clause + ", which is its limit"
	default:
		return clause + ", the most that " + phrase.Refuser(refusal) + " allows"
	}
}

// refusedText says why the pods of the wanted fix would be refused, followed by the next step.
func refusedText(a Advice, next string) string {
	wanted := wantedText(*a.Wanted)
	if refused := a.Simulation.Before.Workload.AdmissionFailure; refused != nil {
		return "Its pods are refused by " + phrase.Refuser(refused.Refusal) + ", so fix that first. " +
			"Then it needs " + wanted + "."
	}
	why := phrase.AdmissionRule(a.Refusal)
	wantedLimit := ptr.Deref(a.Wanted.Change.Limit, a.Refusal.Amount)
	scaledByVPA := a.Refusal.Rule == admission.AboveMax && a.Refusal.Amount != wantedLimit
	if a.Refusal.Container != a.Wanted.Change.Container || a.Refusal.Resource != snapshot.CPU || scaledByVPA {
		// The refusal is about another container, resource or amount than the changed one, so the text has to name it.
		why = phrase.Refusal(a.Refusal)
	}
	return fmt.Sprintf("It needs %s, but that would be refused: %s. %s", wanted, why, next)
}

// wantedText names what a fix asks for, such as "8 replicas" or "a limit of 600m for app".
func wantedText(fix Fix) string {
	c := fix.Change
	switch {
	case c.Max != nil:
		return words.Count(*c.Max, "replica")
	case c.Runtime != nil:
		return "a rollout"
	case (fix.requestReason == noRequestChange || fix.requestReason == keepRequest) && c.Limit != nil:
		// The request keeps its value, so it is not worth mentioning.
		c.Request = nil
		return c.Describe()
	default:
		return c.Describe()
	}
}

// policyChangeText says how a quota or a LimitRange has to change to admit the pods.
func policyChangeText(r *admission.Refusal) string {
	amount := phrase.ResourceAmount(r.Resource, r.Amount)
	switch r.Rule {
	case admission.AboveMax:
		return "Have the max of " + phrase.Refuser(r) + " raised to " + amount + "."
	case admission.BelowMin:
		return "Have the min of " + phrase.Refuser(r) + " lowered to " + amount + "."
	}
	needs := slicex.Map(r.Shortfalls, func(s admission.Shortfall) string { return phrase.QuotaAmount(s.Key, s.Needed) })
	return "Have " + phrase.Refuser(r) + " raised to " + words.All(needs, "and") + "."
}
