package check_test

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/scenetest"
)

func TestNodeThresholds(t *testing.T) {
	for _, c := range []struct {
		node, eachUse, eachRequest int64
		want                       string
	}{
		{1000, 200, 400, ""},
		{3599, 850, 900, ""}, {3600, 850, 900, "node-saturated"},
		{1000, 200, 877, ""}, {1000, 200, 878, "node-full-but-idle"},
		{1299, 200, 400, ""}, {1300, 200, 400, "node-outside-pods"},
		{700, 200, 400, ""}, // the windows differ, so the pods can exceed the node
	} {
		s := scenetest.New().Use(c.eachUse).Request(c.eachRequest).NodeUses(c.node)
		cluster := measure.New(s.Index(), 0)
		survey := check.SurveyNodes(cluster, cluster.Nodes(s.Nodes, nil))
		got, outside := idsOf(survey.Findings), *survey.Nodes[0].View.OutsidePods
		if got != c.want || outside != max(0, c.node-4*c.eachUse) {
			t.Errorf("%+v: got %q, %dm outside", c, got, outside)
		}
	}
}
