package admit_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/admit"
)

func TestObstacles(t *testing.T) {
	lack := func(resource string, nodes int) admit.Obstacle {
		return admit.Obstacle{Kind: admit.LacksResource, Name: resource, Nodes: nodes}
	}
	for _, c := range []struct {
		message string
		nodes   int
		want    []admit.Obstacle
	}{
		{
			"0/6 nodes are available: 1 node(s) had taint {role: master}, that the pod didn't tolerate, " +
				"2 Insufficient cpu, 5 Insufficient example.com/gpu. preemption: 0/6 nodes are available: 6 No.",
			6,
			[]admit.Obstacle{
				lack("example.com/gpu", 5), lack("cpu", 2), {Kind: admit.Tainted, Name: "role: master", Nodes: 1},
			},
		},
		{
			"0/3 nodes are available: 1 node(s) were unschedulable, 2 node(s) had volume node affinity conflict.",
			3,
			[]admit.Obstacle{{Kind: admit.VolumeElsewhere, Nodes: 2}, {Kind: admit.Cordoned, Nodes: 1}},
		},
		{
			"No nodes are available that match all of the predicates: Insufficient cpu (2), MatchNodeSelector (4).",
			0,
			[]admit.Obstacle{{Kind: admit.NotSelected, Nodes: 4}, lack("cpu", 2)},
		},
		{"0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims.", 2, nil},
	} {
		got, nodes := admit.Obstacles(c.message)
		if diff := cmp.Diff(c.want, got); diff != "" || nodes != c.nodes {
			t.Errorf("%s: %d nodes\n%s", c.message, nodes, diff)
		}
	}
}
