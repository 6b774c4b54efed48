package narrate

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// wallText is for a wall that refuses pods now, or would refuse those of any fix that helps.
func wallText(fix advise.Fix, scene whatif.Scene) string {
	if fix.Wanted == nil {
		return moveText(fix.Wall)
	}
	wanted := wantedText(*fix.Wanted)
	if scene.Supply != nil {
		return "First end the refusal of its pods by " + phrase.Wall(scene.Supply.Refusal) + ". " +
			"Until then there is no room for " + wanted + "."
	}
	why, next := phrase.Rule(fix.Wall), "That has to change first."
	switch {
	case fix.Kind == advise.MoveWall:
		next = moveText(fix.Wall)
	case fix.Wall.By == admission.Node:
		next = "It needs larger nodes, or more replicas."
	}
	if fix.Wall.Container != fix.Wanted.Change.Container || fix.Wall.Resource != snapshot.CPU {
		why = phrase.Refusal(fix.Wall) // it is not the changed figure that fails
	}
	return fmt.Sprintf("There is no room for %s: %s. %s", wanted, why, next)
}

func wantedText(fix advise.Fix) string {
	switch c := fix.Change; {
	case c.Max != nil:
		return words.Count(*c.Max, "replica")
	case c.Runtime != nil:
		return "a rollout"
	case (fix.Tie == advise.Untied || fix.Tie == advise.Pinned) && c.Limit != nil:
		c.Request = nil // it only stays as it is
		return ChangeClause(c)
	default:
		return ChangeClause(c)
	}
}

func moveText(r *admission.Refusal) string {
	amount := phrase.WallAmount(r.Resource, r.Amount)
	switch r.Rule {
	case admission.AboveMax:
		return "Have the max of " + phrase.Wall(r) + " raised to " + amount + "."
	case admission.BelowMin:
		return "Have the min of " + phrase.Wall(r) + " lowered to " + amount + "."
	}
	needs := slicex.Map(r.Shortfalls, func(s admission.Shortfall) string { return phrase.Budget(s.Key, s.Needed) })
	return "Have " + phrase.Wall(r) + " raised to " + words.All(needs, "and") + "."
}

// Unchecked is what a change has to pass, and could not be tried against. It is empty if all was read.
func Unchecked(scene whatif.Scene, c whatif.Change, makesPods bool) string {
	rules, next := scene.Around.Rules, scene.Next(c)
	if next == nil || !makesPods && !c.EditsPods() {
		return ""
	}
	var things []string
	if !rules.LimitRangesRead {
		things = append(things, "LimitRanges")
	}
	if !rules.QuotasRead {
		things = append(things, "quotas")
	}
	if keys := rules.OtherKeys(next); len(keys) > 0 && c.InPlace == "" {
		things = append(things, "the quota on "+words.List(keys))
	}
	if now := scene.Spec(); scene.Node.Allocatable == nil && now != nil &&
		ptr.Deref(cpu.Request(next), 0) > ptr.Deref(cpu.Request(now), 0) {
		things = append(things, "whether it fits a node")
	}
	return coverage{unchecked: things}.notChecked()
}
