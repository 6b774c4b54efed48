package snapshot

import "testing"

func TestWorkloadsOfDifferentAPIGroupsAreSeparateGroups(t *testing.T) {
	web := func(group string) Group {
		return Group{Object: Object{"shop", Ref{Group: group, Kind: "StatefulSet", Name: "web"}}}
	}
	found := GroupPods([]Group{web("apps"), web("apps.kruise.io"), web("apps")}, nil)
	if len(found.Groups) != 2 {
		t.Errorf("got the groups %+v, want one for each API group", found.Groups)
	}
}
