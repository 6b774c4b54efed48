package check_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// dataCase changes the healthy cluster, and expects one finding with the given id whose data is want, as JSON.
type dataCase struct {
	id   report.FindingID
	edit func(*cluster)
	want string
}

func runDataCases(t *testing.T, survey func(*cluster) check.Findings, cases []dataCase) {
	for _, c := range cases {
		t.Run(string(c.id), func(t *testing.T) {
			s := fixture.New()
			c.edit(s)
			expectData(t, withID(survey(s), c.id), c.want)
		})
	}
}

func TestDataOfPodFindings(t *testing.T) {
	runDataCases(t, podFindings, []dataCase{
		{"near-limit", func(s *cluster) { s.Usage(800) }, `{
			"usageMillicores": 800, "requestMillicores": 400, "limitMillicores": 1000,
			"percentOf": {"request": 200, "limit": 80, "core": 80, "nodeCapacity": 20, "nodeAllocatable": 20.51}}`},
		{"throttled", func(s *cluster) { s.Throttle(590, 1000) }, `{
			"usageMillicores": 200, "requestMillicores": 400, "limitMillicores": 1000,
			"percentOf": {"request": 50, "limit": 20, "core": 20, "nodeCapacity": 5, "nodeAllocatable": 5.13},
			"throttling": {"percentOfPeriods": 59, "windowSeconds": 120, "periods": 1000,
				"lifetimePercentOfPeriods": 59, "quotaMilliseconds": 100, "periodMilliseconds": 100}}`},
		{"above-request", func(s *cluster) { s.Usage(560) },
			`{"usageMillicores": 560, "requestMillicores": 400, "percentOf": {"request": 140}}`},
		{"over-requested", func(s *cluster) { s.Usage(0) },
			`{"usageMillicores": 0, "requestMillicores": 400, "percentOf": {"request": 0}}`},
		{"hot-replica", func(s *cluster) { s.Usage(700, 200) },
			`{"usageMillicores": 700, "pods": {"total": 4, "typicalUsageMillicores": 200}}`},
		{"no-request", func(s *cluster) { s.AddContainer("logs", 1, snapshot.Resources{}) }, `{}`},
		{"unit-slip", func(s *cluster) { s.Limit(500_000) }, `{"limitMillicores": 500000}`},
		{"resize-pending", func(s *cluster) {
			s.Pods[0].Containers[0].InForce = &snapshot.Resources{Request: new(int64(100)), Limit: new(int64(1000))}
		}, `{"changes": [{"container": "app", "setting": "request", "fromMillicores": 100, "toMillicores": 400}]}`},
		{"startup-spike", func(s *cluster) { s.Usage(900, 200).Restart(time.Minute) }, `{
			"usageMillicores": 900, "requestMillicores": 400, "limitMillicores": 1000,
			"pods": {"typicalUsageMillicores": 200}, "startup": {"ageSeconds": 60}}`},
		{"starved", func(s *cluster) {
			s.Unlimited().Pressure(60, 60).NodeUses(3900).Neighbor("miner", 3100, 100)
		}, `{
			"usageMillicores": 200, "requestMillicores": 400, "hpaTargetMillicores": 200,
			"percentOf": {"request": 50, "hpaTarget": 100, "core": 20, "nodeCapacity": 5, "nodeAllocatable": 5.13},
			"waiting": {"percentOfTime": 60, "windowSeconds": 60},
			"node": {"usageMillicores": 3900, "capacityMillicores": 4000, "percentOf": {"nodeCapacity": 97.5},
				"consumers": [{"workload": {"kind": "Deployment", "namespace": "batch", "name": "miner"},
					"pods": 1, "usageMillicores": 3100, "requestMillicores": 100}]}}`},
		{"unschedulable", func(s *cluster) {
			const message = "0/3 nodes are available: 1 node(s) were unschedulable, 2 Insufficient cpu."
			pod := s.Pods[0]
			pod.Node, pod.Phase, pod.Usage = "", snapshot.Pending, nil
			pod.Unschedulable = &snapshot.Condition{Status: "False", Message: message}
		}, `{"requestMillicores": 400, "scheduling": {
			"nodes": 3, "allowedNodes": 1, "comparedNodes": 1, "mostFreeMillicores": 2700,
			"obstacles": [{"type": "resource", "name": "cpu", "nodes": 2}, {"type": "cordoned", "nodes": 1}]}}`},
	})
}

func TestDataOfHPAFindings(t *testing.T) {
	lacksAPod := func(s *cluster) *cluster {
		s.Template()
		s.Deployment.Replicas = new(int32(5))
		return s
	}
	runDataCases(t, hpaFindings, []dataCase{
		{"hpa-at-max", func(s *cluster) { s.Usage(400).HPA.Max = 7 }, `{
			"replicas": {"max": 7, "proposed": 8},
			"metric": {"name": "cpu", "utilization": 100, "targetUtilization": 50, "proposedReplicas": 8}}`},
		{"hpa-at-max", func(s *cluster) {
			s.HPA.Metrics = []snapshot.Metric{{
				Type:     snapshot.ExternalMetric,
				Name:     "queue",
				Target:   snapshot.MetricValue{TotalMilli: new(int64(1500))},
				Reported: snapshot.MetricValue{TotalMilli: new(int64(4500))},
			}}
			s.HPA.Max = 4
		}, `{"replicas": {"max": 4, "proposed": 12},
			"metric": {"name": "queue", "value": 4.5, "targetValue": 1.5, "proposedReplicas": 12}}`},
		{"hpa-below-min", func(s *cluster) { s.HPA.Min = 5 },
			`{"replicas": {"current": 4, "min": 5}, "hpa": {"syncPeriodSeconds": 15}}`},
		{"hpa-disabled", func(s *cluster) { s.Scale(0) }, `{"replicas": {"current": 0, "min": 2}}`},
		{"hpa-damped", func(s *cluster) { s.Usage(320).NeverReady(2) }, `{
			"pods": {"ready": 2, "unready": 2, "unsampled": 0},
			"metric": {"name": "cpu", "utilization": 80, "targetUtilization": 50, "recounted": 40,
				"proposedReplicas": 4}}`},
		{"hpa-within-tolerance", func(s *cluster) { s.Usage(220) }, `{
			"metric": {"name": "cpu", "utilization": 55, "targetUtilization": 50,
				"toleratedFrom": 45, "toleratedTo": 55, "proposedReplicas": 4}}`},
		{"hpa-stabilizing", func(s *cluster) { s.Usage(100).WithHPAStatus(25, 4) },
			`{"replicas": {"proposed": 2, "stabilized": 4}, "hpa": {"stabilizationWindowSeconds": 300}}`},
		{"hpa-rate-limited", func(s *cluster) { s.Usage(404) },
			`{"replicas": {"current": 4, "stabilized": 9, "desired": 8}}`},
		{"hpa-target-unreachable", func(s *cluster) { s.Limit(220) }, `{
			"limitMillicores": 220, "hpaTargetMillicores": 200,
			"metric": {"name": "cpu", "upAboveMillicores": 220}, "hpa": {"tolerancePercent": 10}}`},
		{"hpa-missing-request", func(s *cluster) { s.AddContainer("logs", 1, snapshot.Resources{}) },
			`{"pods": {"affected": 4}, "metric": {"name": "cpu", "targetUtilization": 50}}`},
		{"hpa-foreign-pods", func(s *cluster) { s.Pods[3].Owner = nil },
			`{"usageMillicores": 200, "pods": {"total": 4, "affected": 1}}`},
		// The usage of a pod without a sample is unknown, and so absent.
		{"hpa-foreign-pods", func(s *cluster) { s.Pods[3].Owner, s.Pods[3].Usage = nil, nil },
			`{"pods": {"total": 4, "affected": 1}}`},
		{"quota-blocked", func(s *cluster) { lacksAPod(s).Quota("requests.cpu", 1600, 1900) }, `{
			"replicas": {"desired": 5, "possible": 4},
			"admission": {"quota": [{"key": "requests.cpu", "hard": 1.9, "used": 1.6, "perPod": 0.4}]}}`},
		{"limitrange-refused", func(s *cluster) { lacksAPod(s).LimitRange(snapshot.Bounds{Max: new(int64(500))}) }, `{
			"replicas": {"desired": 5, "possible": 4},
			"admission": {"resource": "cpu", "setting": "limit", "value": 1, "bound": 0.5}}`},
	})
}

func TestDataOfNodeFindings(t *testing.T) {
	withBudget := func(s *cluster) check.Findings {
		cluster := measure.New(s.Index(), 0)
		return check.SurveyNodes(cluster, cluster.Nodes(s.Nodes, new(int64(1500)))).Findings
	}
	runDataCases(t, withBudget, []dataCase{
		{"over-budget", func(*cluster) {}, `{"node": {"requestedMillicores": 1600, "budgetMillicores": 1500}}`},
		{"node-outside-pods", func(s *cluster) { s.NodeUses(2000) },
			`{"node": {"usageMillicores": 2000, "outsidePodsMillicores": 1200}}`},
		{"node-saturated", func(s *cluster) { s.NodeUses(3900).Node.Capacity = nil }, `{"node": {
			"usageMillicores": 3900, "allocatableMillicores": 3900,
			"percentOf": {"core": 390, "nodeAllocatable": 100}}}`},
	})
}

func TestDataOfAUsageStep(t *testing.T) {
	at := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	step := &timeline.UsageStep{
		UsageStep: report.UsageStep{Timestamp: at, From: 1000, To: 2500},
		Events: []timeline.UsageStepEvent{
			{Kind: timeline.RolledOut, Time: at, Revision: 7},
			{Kind: timeline.Scaled, Time: at, From: 2, To: 5},
		},
	}
	expectData(t, check.UsageStep.Run(&timeline.Timeline{UsageStep: step}), `{
		"usageStep": {"timestamp": "2026-03-01T12:00:00Z", "fromMillicores": 1000, "toMillicores": 2500},
		"events": [
			{"timestamp": "2026-03-01T12:00:00Z", "type": "rollout", "revision": 7},
			{"timestamp": "2026-03-01T12:00:00Z", "type": "scaling", "from": 2, "to": 5}]}`)
}

// expectData compares the data of the only finding with want, which is JSON with numbers to two decimals.
func expectData(t *testing.T, found check.Findings, want string) {
	t.Helper()
	if len(found) != 1 {
		t.Fatalf("got %d findings", len(found))
	}
	got, err := json.Marshal(found[0].Figures.Data())
	if err != nil {
		t.Fatal(err)
	}
	var gotValue, wantValue any
	if err := errors.Join(json.Unmarshal(got, &gotValue), json.Unmarshal([]byte(want), &wantValue)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(wantValue, gotValue, cmpopts.EquateApprox(0, 0.005)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
