package check_test

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
)

func TestNodeThresholds(t *testing.T) {
	for _, c := range []struct {
		node, eachUsage, eachRequest int64
		want                         string
	}{
		{1000, 200, 400, ""},
		{3599, 850, 900, ""}, {3600, 850, 900, "node-saturated"},
		{1000, 200, 877, ""}, {1000, 200, 878, "node-full-but-idle"},
		{1800, 440, 900, ""}, {1799, 440, 900, "node-full-but-idle"},
		{1299, 200, 400, ""}, {1300, 200, 400, "node-outside-pods"},
		{2399, 450, 400, ""}, {2400, 450, 400, "node-outside-pods"},
		{700, 200, 400, ""}, // The sample windows differ, so the pods can seem to use more than the node.
	} {
		s := fixture.New().Usage(c.eachUsage).Request(c.eachRequest).NodeUses(c.node)
		cluster := measure.New(s.Index(), 0)
		survey := check.SurveyNodes(cluster, cluster.Nodes(s.Nodes, nil))
		got, outside := idsOf(survey.Findings), *survey.Nodes[0].Subject.View.OutsidePods
		if got != c.want || outside != max(0, c.node-4*c.eachUsage) {
			t.Errorf("%+v: got %q, %dm outside", c, got, outside)
		}
	}
}

func TestNodeThresholdsThatDependOnItsSize(t *testing.T) {
	nodeFindings := func(s *cluster) check.Findings {
		cluster := measure.New(s.Index(), 0)
		return check.SurveyNodes(cluster, cluster.Nodes(s.Nodes, nil)).Findings
	}
	withoutCapacity := func(usage int64) func(*cluster) {
		return func(s *cluster) { s.NodeUses(usage).Node.Capacity = nil }
	}
	// The pods use 800m in all.
	withTwelveCPUs := func(usage int64) func(*cluster) {
		return func(s *cluster) { s.NodeUses(usage).Node.Capacity = new(int64(12_000)) }
	}
	runCases(t, nodeFindings, []findingCase{
		{"node-saturated", "", "", withoutCapacity(3509)},
		{"node-saturated", "warning", "90%", withoutCapacity(3510)},
		{"node-outside-pods", "", "", withTwelveCPUs(1399)},
		{"node-outside-pods", "info", "600m", withTwelveCPUs(1400)},
	})
}

func TestANodeIsOverBudgetOnlyAboveIt(t *testing.T) {
	for budget, want := range map[int64]string{1600: "", 1599: "over-budget"} {
		s := fixture.New()
		cluster := measure.New(s.Index(), 0)
		if got := idsOf(check.SurveyNodes(cluster, cluster.Nodes(s.Nodes, &budget)).Findings); got != want {
			t.Errorf("with a budget of %dm: got %q, want %q", budget, got, want)
		}
	}
}

func TestTheAdviceForAFullNodeStartsWithWhatWouldFreeTheMost(t *testing.T) {
	for _, c := range []struct {
		request int64
		usage   []int64
		want    string
	}{
		{400, []int64{450, 425}, "Run top on the node: 2075m of the usage is outside pods."},
		{400, []int64{700, 425}, "Run top on the node: 1825m"},
		{400, []int64{2200, 100}, "Start with shop/api-7f-0, which uses 2200m"},
		// A pod is named if its usage above its request is 5% of the node's usage.
		{900, []int64{1089, 900}, "See who uses it"},
		{900, []int64{1090, 900}, "Start with shop/api-7f-0"},
		// The usage outside pods is named if it is a quarter of the node's usage.
		{900, []int64{751, 700}, "See who uses it"},
		{900, []int64{750, 700}, "Run top on the node: 950m"},
	} {
		s := fixture.New().Request(c.request).Usage(c.usage...).NodeUses(3800)
		cluster := measure.New(s.Index(), 0)
		found := withID(check.SurveyNodes(cluster, cluster.Nodes(s.Nodes, nil)).Findings, "node-saturated")
		if advice := found[0].Figures.Describe().Advice; !strings.HasPrefix(advice[0], c.want) {
			t.Errorf("%v: got %q", c.usage, advice)
		}
	}
}
