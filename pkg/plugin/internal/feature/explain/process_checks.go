package explain

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// multicoreProcess is the finding that a process uses more than one core.
type multicoreProcess struct {
	command string
	usage   int64
}

func (p multicoreProcess) Describe() check.Text {
	cores := words.Number(float64(p.usage) / cpu.Core)
	busy := cores + " cores"
	if cores == "1" {
		busy = "just over one core"
	}
	return check.Text{
		Headline: "uses more than one core",
		Summary: p.command + " is above 100% because 100% is one core, not the machine: it keeps " +
			busy + " busy. That alone is not a problem.",
		Evidence: []string{"usage " + cpu.Format(p.usage) + ", one core 1000m"},
	}
}

func (p multicoreProcess) Data() report.FindingFigures {
	percentOfCore := cpu.Percent(&p.usage, new(int64(cpu.Core)))
	return report.FindingFigures{Usage: &p.usage, PercentOf: report.PercentOf{Core: percentOfCore}}
}

// process is a row of a listing.
type process struct{ report.Process }

// ID implements check.Subject.
func (p process) ID() kube.ObjectRef { return kube.ObjectRef{Kind: "Process", Name: p.Command} }

var processAboveOneCore = &check.Check{
	Extends: check.AboveOneCore,
	Run: check.For(func(p process) check.Findings {
		if ptr.Deref(p.Usage, 0) <= cpu.Core {
			return nil
		}
		return check.Info(multicoreProcess{p.Command, *p.Usage})
	}),
}

// checkedProcesses is how many of a listing's busiest rows are checked.
const checkedProcesses = 3

// checkListing checks the machine and its busiest processes.
func checkListing(l *listing) check.Findings {
	findings := registry.Run(l)
	for _, row := range l.processes[:min(len(l.processes), checkedProcesses)] {
		p := process{row}
		standalone := check.Standalone{Object: p.ID(), Name: p.Command, Figures: p.Figures}
		findings = append(findings, registry.Run(standalone, p)...)
	}
	return check.Merge(findings)
}
