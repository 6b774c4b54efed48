// Package check turns figures into findings. A check is a value, and the drivers in run.go know none by name.
//
// A check only judges: it returns a severity and the figures that led to it. The type of those figures, beside
// the check, knows how they read. So nothing is worded unless it is shown, and nothing can depend on the words.
package check

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Check is one kind of finding. It has a function for each kind of subject that it can judge.
type Check struct {
	ID report.FindingID
	// Doc is its section in docs/findings.md: its severity and its threshold.
	Doc string

	Pod       func(*measure.Pod) Findings
	Timeline  func(*measure.Timeline) Findings
	HPA       func(*measure.HPA) Findings
	Supply    func(*measure.Supply) Findings
	Node      func(*measure.Node) Findings
	Component func(*measure.Component) Findings
	Queue     func(measure.Queue) Findings
	Listing   func(*measure.Listing) Findings
	Process   func(report.Process) Findings
	Cgroup    func(report.Cgroup) Findings

	// ExplainsHPA puts a finding about pods in the view of their HPA too.
	ExplainsHPA bool
	// HoldsBack says that a pod with this finding may want more CPU than it uses.
	HoldsBack bool
	// Passing is for what describes the past, the way to a new count, or who sets it: no change gains or loses it.
	Passing bool
	// AsWritten is for what only states a setting. A fix may overwrite that, but is not its cause.
	AsWritten bool
	// FollowsLoad says that it goes as the same load is spread over more replicas.
	FollowsLoad bool
	// VoidsBacktest says that the HPA does not go by its own pods' use and request, as a backtest takes it to.
	VoidsBacktest bool
	// InAnswer says that the opening sentence already tells it.
	InAnswer bool
}

// Family is the checks of one kind of subject. Their order breaks ties in severity.
type Family struct {
	Title  string
	Checks []*Check
}

// Families are all of the checks. Each list is declared in the file that has its checks.
var Families = []Family{
	{"Pods", slices.Concat(placementChecks, unitChecks, startupChecks, stepChecks, limitChecks, runtimeChecks,
		probeChecks, contentionChecks, replicaChecks, specChecks, usageChecks, defaultChecks)},
	{"Surroundings", slices.Concat(supplyChecks, adjustedChecks)},
	{"HPAs", slices.Concat(kedaChecks, brokenChecks, readingChecks, foreignChecks, boundChecks, misledChecks,
		holdChecks, fightChecks, pastChecks)},
	{"Nodes", slices.Concat(nodeLoadChecks, nodeRequestChecks)},
	{"The control plane", slices.Concat(componentChecks, queueChecks)},
}
