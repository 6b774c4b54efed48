package admission_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
)

func TestObstacles(t *testing.T) {
	lack := func(resource string, nodes int) admission.Obstacle {
		return admission.Obstacle{Kind: admission.LacksResource, Name: resource, Nodes: nodes}
	}
	for _, c := range []struct {
		message string
		nodes   int
		want    []admission.Obstacle
	}{
		{
			"0/6 nodes are available: 1 node(s) had taint {role: master}, that the pod didn't tolerate, " +
				"2 Insufficient cpu, 5 Insufficient example.com/gpu. preemption: 0/6 nodes are available: 6 No.",
			6,
			[]admission.Obstacle{
				lack("example.com/gpu", 5), lack("cpu", 2), {Kind: admission.Tainted, Name: "role: master", Nodes: 1},
			},
		},
		{
			"0/3 nodes are available: 1 node(s) were unschedulable, 2 node(s) had volume node affinity conflict.",
			3,
			[]admission.Obstacle{{Kind: admission.VolumeElsewhere, Nodes: 2}, {Kind: admission.Cordoned, Nodes: 1}},
		},
		{
			"No nodes are available that match all of the predicates: Insufficient cpu (2), MatchNodeSelector (4).",
			0,
			[]admission.Obstacle{{Kind: admission.NotSelected, Nodes: 4}, lack("cpu", 2)},
		},
		{"0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims.", 2, nil},
	} {
		got, nodes := admission.Obstacles(c.message)
		if diff := cmp.Diff(c.want, got); diff != "" || nodes != c.nodes {
			t.Errorf("%s: %d nodes\n%s", c.message, nodes, diff)
		}
	}
}
