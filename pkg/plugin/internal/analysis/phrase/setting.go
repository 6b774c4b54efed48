package phrase

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// SettingChange is a clause such as "the limit went from 250m to 500m". The unit is that of a target.
func SettingChange(c report.SettingChange, unit report.Unit) string {
	name, format := "the "+string(c.Setting), func(amount float64) string {
		if amount == 0 {
			return "none"
		}
		return cpu.Format(amount)
	}
	switch c.Setting {
	case report.MinSetting, report.MaxSetting:
		name, format = string(c.Setting)+"Replicas", words.Number
	case report.TargetSetting:
		format = unit.Format
	}
	return fmt.Sprintf("%s went from %s to %s", name, format(c.From), format(c.To))
}
