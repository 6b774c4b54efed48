package narrate

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Unchecked is what a change has to pass, and could not be tried against. It is empty if all was read.
func Unchecked(scene whatif.Workload, c setting.Change, makesPods bool) string {
	rules, next := scene.Policy.Rules, scene.Next(c)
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
