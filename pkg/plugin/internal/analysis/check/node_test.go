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
		{1299, 200, 400, ""}, {1300, 200, 400, "node-outside-pods"},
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

func TestTheAdviceForAFullNodeStartsWithWhatWouldFreeTheMost(t *testing.T) {
	for _, c := range []struct {
		request int64
		usage   []int64
		want    string
	}{
		{400, []int64{450, 425}, "Run top on the node: 2075m of the use is in no pod."},
		{400, []int64{700, 425}, "Run top on the node: 1825m"},
		{400, []int64{2200, 100}, "Start with shop/api-7f-0, which uses 2200m"},
		{900, []int64{950, 900}, "See who uses it"},
	} {
		s := fixture.New().Request(c.request).Usage(c.usage...).NodeUses(3800)
		cluster := measure.New(s.Index(), 0)
		found := withID(check.SurveyNodes(cluster, cluster.Nodes(s.Nodes, nil)).Findings, "node-saturated")
		if advice := found[0].Figures.Describe().Advice; !strings.HasPrefix(advice[0], c.want) {
			t.Errorf("%v: got %q", c.usage, advice)
		}
	}
}
