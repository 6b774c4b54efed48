package admission_test

import (
	"flag"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// m returns a pointer to millicores, or nil for zero.
func m(millicores int64) *int64 {
	if millicores == 0 {
		return nil
	}
	return &millicores
}

func pod(request, limit int64) *snapshot.PodSpec {
	return withContainer(&snapshot.PodSpec{}, "app", snapshot.App, request, limit)
}

func withContainer(spec *snapshot.PodSpec, name string, role snapshot.Role, request, limit int64) *snapshot.PodSpec {
	c := snapshot.Container{Name: name, Role: role, Resources: snapshot.Resources{Request: m(request), Limit: m(limit)}}
	c.RequestImplicit = request == 0 && limit > 0
	if role == snapshot.App {
		spec.Containers = append(spec.Containers, c)
	} else {
		spec.Containers = append([]snapshot.Container{c}, spec.Containers...)
	}
	return spec
}

func podLevel(spec *snapshot.PodSpec, request, limit int64) *snapshot.PodSpec {
	spec.PodLevel = &snapshot.PodLevel{Resources: snapshot.Resources{Request: m(request), Limit: m(limit)}}
	return spec
}

func limitRange(item snapshot.LimitItem) admission.Rules {
	limits := &snapshot.LimitRange{Key: snapshot.Key{Name: "bounds"}, Items: []snapshot.LimitItem{item}}
	return admission.Rules{LimitRanges: []*snapshot.LimitRange{limits}, LimitRangesRead: true}
}

func perContainer(cpu snapshot.Bounds) admission.Rules {
	return limitRange(snapshot.LimitItem{CPU: cpu})
}

func quota(key snapshot.QuotaKey, used, hard int64, scopes ...snapshot.QuotaScope) admission.Rules {
	budgets := []snapshot.Budget{{Key: key, Used: &used, Hard: hard}}
	team := &snapshot.Quota{Key: snapshot.Key{Name: "team"}, Budgets: budgets, Scopes: scopes}
	return admission.Rules{Quotas: []*snapshot.Quota{team}}
}

func TestOnePod(t *testing.T) {
	type verdict struct {
		By            admission.Refuser
		Rule          admission.Rule
		Container     string
		Amount, Bound int64
	}
	sandboxed := pod(100, 200)
	sandboxed.Overhead.Request = m(250)
	exceeded := &verdict{By: admission.Quota, Rule: admission.Exceeded}
	for name, c := range map[string]struct {
		rules admission.Rules
		pod   *snapshot.PodSpec
		want  *verdict
	}{
		"at a maximum": {perContainer(snapshot.Bounds{Max: m(500)}), pod(100, 500), nil},
		"above it": {
			perContainer(snapshot.Bounds{Max: m(500)}), pod(100, 501),
			&verdict{admission.LimitRange, admission.AboveMax, "app", 501, 500},
		},
		"an init container below a minimum": {
			perContainer(snapshot.Bounds{Min: m(50)}), withContainer(pod(100, 0), "setup", snapshot.Init, 10, 0),
			&verdict{admission.LimitRange, admission.BelowMin, "setup", 10, 50},
		},
		"at a ratio": {perContainer(snapshot.Bounds{Ratio: m(4000)}), pod(100, 400), nil},
		"above the ratio": {
			perContainer(snapshot.Bounds{Ratio: m(4000)}), pod(100, 500),
			&verdict{admission.LimitRange, admission.AboveRatio, "app", 5000, 4000},
		},
		"a ratio needs a limit": {
			perContainer(snapshot.Bounds{Ratio: m(4000)}), pod(100, 0),
			&verdict{By: admission.LimitRange, Rule: admission.Unspecified, Container: "app"},
		},
		"a pod's maximum counts a sidecar": {
			limitRange(snapshot.LimitItem{OfPod: true, CPU: snapshot.Bounds{Max: m(500)}}),
			withContainer(pod(100, 400), "proxy", snapshot.Sidecar, 100, 200),
			&verdict{admission.LimitRange, admission.AboveMax, "", 600, 500},
		},
		"a default limit below the request": {
			perContainer(snapshot.Bounds{DefaultLimit: m(200)}), pod(300, 0),
			&verdict{admission.Validation, admission.RequestAboveLimit, "app", 300, 200},
		},
		"a request follows its limit before any default": {
			perContainer(snapshot.Bounds{DefaultRequest: m(500)}), pod(0, 100), nil,
		},
		"above the pod-level limit": {
			admission.Rules{}, podLevel(pod(100, 2000), 100, 1000),
			&verdict{admission.Validation, admission.AbovePodLimit, "app", 2000, 1000},
		},
		"a quota filled exactly":   {quota("requests.cpu", 900, 1000), pod(100, 0), nil},
		"a millicore more":         {quota("cpu", 901, 1000), pod(100, 0), exceeded},
		"a count":                  {quota("count/pods", 3, 3), pod(0, 0), exceeded},
		"overhead is charged":      {quota("limits.cpu", 0, 400), sandboxed, exceeded},
		"pod-level excuses a lack": {quota("limits.cpu", 0, 1000), podLevel(pod(0, 0), 100, 500), nil},
		"a quota on limits needs one": {
			quota("limits.cpu", 0, 1000), pod(100, 0),
			&verdict{By: admission.Quota, Rule: admission.Unspecified, Container: "app"},
		},
		"a scope that it is not in": {quota("pods", 3, 3, snapshot.QuotaScope{Name: "BestEffort"}), pod(100, 0), nil},
		"one that it is in": {
			quota("pods", 3, 3, snapshot.QuotaScope{Name: "PriorityClass", Operator: "NotIn",
				Values: []string{"high"}}),
			pod(100, 0), exceeded,
		},
	} {
		var got *verdict
		if r := c.rules.Admit(admission.Plan{Next: c.rules.WithDefaults(c.pod), Count: 1}); r != nil {
			got = &verdict{r.By, r.Rule, r.Container, r.Amount, r.Bound}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAnEmptyPodLevelMadeAPodBestEffort(t *testing.T) {
	spec := pod(100, 0)
	spec.EmptyPodLevel = true
	for minor, charged := range map[int]bool{34: true, 37: false} {
		rules := quota("pods", 3, 3, snapshot.QuotaScope{Name: "BestEffort"})
		rules.Minor = minor
		if (rules.Admit(admission.Plan{Next: spec, Count: 1}) != nil) != charged {
			t.Errorf("1.%d: want charged: %v", minor, charged)
		}
	}
}

func TestAPodsMaximumNeededALimitOnEachContainer(t *testing.T) {
	plan := admission.Plan{Next: withContainer(pod(100, 200), "logs", snapshot.App, 10, 0), Count: 1}
	for minor, refused := range map[int]bool{27: true, 28: false} {
		rules := limitRange(snapshot.LimitItem{OfPod: true, CPU: snapshot.Bounds{Max: m(500)}})
		rules.Minor = minor
		if (rules.Admit(plan) != nil) != refused {
			t.Errorf("1.%d: want refused: %v", minor, refused)
		}
	}
}

func TestHowAWorkloadReplacesItsPods(t *testing.T) {
	for _, c := range []struct {
		kind     string
		strategy snapshot.Strategy
		replicas int32
		want     admission.Overlap
	}{
		// The default maxUnavailable, 25% of 3, rounds down to 0.
		{"Deployment", snapshot.Strategy{}, 3, admission.NewComesFirst},
		{"Deployment", snapshot.Strategy{}, 4, admission.OldGoesFirst},
		{"Deployment", snapshot.Strategy{MaxUnavailable: "0"}, 40, admission.NewComesFirst},
		{"Deployment", snapshot.Strategy{MaxSurge: "0", MaxUnavailable: "10%"}, 3, admission.OldGoesFirst},
		{"Deployment", snapshot.Strategy{Type: snapshot.Recreate}, 1, admission.OldGoesFirst},
		{"StatefulSet", snapshot.Strategy{}, 1, admission.OldGoesFirst},
		{"DaemonSet", snapshot.Strategy{MaxSurge: "1"}, 9, admission.NewComesFirst},
		{"Rollout", snapshot.Strategy{Type: snapshot.BlueGreen}, 9, admission.SideBySide},
	} {
		if got := admission.OverlapOf(c.kind, c.strategy, c.replicas); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// rollOut replaces the pods one at a time, and reports whether the quota lets it finish.
func rollOut(replicas, oldLimit, newLimit, others, hard int64, newFirst bool) bool {
	used := others + replicas*oldLimit
	if !newFirst {
		return others+replicas*newLimit <= hard
	}
	for range replicas {
		if used+newLimit > hard {
			return false
		}
		used += newLimit - oldLimit
	}
	return true
}

func TestARolloutIsAdmittedIfEachStepIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := func(name string, most int64) int64 { return 100 * rapid.Int64Range(1, most).Draw(t, name) }
		replicas, newFirst := rapid.Int32Range(1, 4).Draw(t, "replicas"), rapid.Bool().Draw(t, "new first")
		oldLimit, newLimit, others := amount("was", 5), amount("will", 8), amount("others", 5)
		used := others + int64(replicas)*oldLimit
		hard := used + amount("room", 12) - 100
		replaced := []admission.Batch{{pod(10, oldLimit), replicas}}
		plan := admission.Plan{Next: pod(10, newLimit), Count: replicas, Replaced: replaced}
		if newFirst {
			plan.Overlap = admission.NewComesFirst
		}
		rules := quota("limits.cpu", used, hard)
		refusal := rules.Admit(plan)
		finishes := rollOut(int64(replicas), oldLimit, newLimit, others, hard, newFirst)
		if finishes != (refusal == nil) {
			t.Fatalf("it finishes: %v, but got %+v", finishes, refusal)
		}
		if refusal == nil {
			return
		}
		least := refusal.Shortfalls[0].Needed
		finishesWithLess := rollOut(int64(replicas), oldLimit, newLimit, others, least-1, newFirst)
		if rules.WithPolicyChanged(refusal).Admit(plan) != nil || finishesWithLess {
			t.Fatalf("%dm is not the least that it needs", least)
		}
	})
}

func TestTheServersOwnRefusals(t *testing.T) {
	for message, want := range map[string]*admission.Refusal{
		"exceeded quota: team, requested: limits.cpu=500m,pods=1, " +
			"used: limits.cpu=2,pods=4, limited: limits.cpu=2,pods=4": {
			By: admission.Quota, Rule: admission.Exceeded, Name: "team", Shortfalls: []admission.Shortfall{
				{Key: "limits.cpu", Hard: 2000, Used: 2000, Each: 500, Needed: 2500},
				{Key: "pods", Hard: 4, Used: 4, Each: 1, Needed: 5},
			},
		},
		"failed quota: team: must specify limits.cpu for: logs": {
			By: admission.Quota, Rule: admission.Unspecified, Name: "team", Container: "logs", Resource: "cpu",
			Field: admission.Limit,
		},
		"maximum cpu usage per Container is 1, but limit is 1500m": {
			By: admission.LimitRange, Rule: admission.AboveMax, Resource: "cpu", Field: admission.Limit,
			Amount: 1500, Bound: 1000,
		},
		"cpu max limit to request ratio per Container is 4, but provided ratio is 5.000000": {
			By: admission.LimitRange, Rule: admission.AboveRatio, Resource: "cpu", Field: admission.Limit, Amount: 5000,
			Bound: 4000,
		},
		"minimum cpu usage per Pod is 50m.  No request is specified": {
			By: admission.LimitRange, Rule: admission.Unspecified, Resource: "cpu", Field: admission.Request, Bound: 50,
		},
		`admission webhook "policy" denied the request`: nil,
	} {
		if want != nil {
			want.Reported = true
		}
		if diff := cmp.Diff(want, admission.ParseRefusal(`pods "web-1" is forbidden: `+message)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", message, diff)
		}
	}
}

func TestAReportedRefusalGoesStaleWhenThePolicyChanges(t *testing.T) {
	const (
		full  = "exceeded quota: team, requested: pods=1, used: pods=4, limited: pods=4"
		above = "maximum cpu usage per Container is 1, but limit is 2"
	)
	for name, c := range map[string]struct {
		message string
		rules   admission.Rules
		stale   bool
	}{
		"still full":       {full, quota("pods", 4, 4), false},
		"raised":           {full, quota("pods", 4, 5), true},
		"no such quota":    {full, admission.Rules{QuotasRead: true}, false},
		"the same maximum": {above, perContainer(snapshot.Bounds{Max: m(1000)}), false},
		"another":          {above, perContainer(snapshot.Bounds{Max: m(2000)}), true},
		"not read":         {above, admission.Rules{}, false},
	} {
		if got := c.rules.IsStale(admission.ParseRefusal(c.message)); got != c.stale {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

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
