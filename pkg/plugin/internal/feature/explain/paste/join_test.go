package paste_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/pastetest"
)

var is, run = pastetest.Is, pastetest.Run

const (
	hpaHeader = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\n"
	topHeader = "NAME CPU(cores) MEMORY(bytes)\n"
	rollout   = "3m Normal ScalingReplicaSet deployment/api Scaled up replica set api-7c9d5b6f88 to 1\n" +
		"2m Normal ScalingReplicaSet deployment/api Scaled down replica set api-66b8f4c7d5 to 0\n"
)

func hpaRow(targets string, replicas int, age string) string {
	return fmt.Sprintf("api Deployment/api %s 2 20 %d %s\n", targets, replicas, age)
}

func describeHPA(reading string, replicas int) string {
	return fmt.Sprintf("Name: api\nReference: Deployment/api\nresource cpu on pods (as a percentage of request): "+
		"%s / 60%%\n"+
		"Min replicas: 2\nMax replicas: 20\nDeployment pods: %[2]d current / %[2]d desired\n", reading, replicas)
}

func TestPartsOfOneHPAAreJoined(t *testing.T) {
	const (
		cpuSpec = "metrics:\n- type: Resource\n  resource:\n    name: cpu\n    target:\n" +
			"      averageUtilization: 60\n\n"
		behavior = "behavior:\n  scaleUp:\n    policies:\n    - type: Pods\n      value: 1\n      periodSeconds: 60\n\n"
		status   = "status:\n  currentMetrics:\n  - resource:\n      current:\n        averageUtilization: 90\n" +
			"      name: cpu\n    type: Resource\n  currentReplicas: 4\n\n"
		external = "metrics:\n- external:\n    metric:\n      name: lag\n    target:\n      value: 6\n\n"
	)
	other := "web Deployment/web cpu: 9%/60% 2 20 2 1d\n"
	run(t,
		is("a behavior", behavior+hpaRow("cpu: 120%/60%", 8, "3d"), "^HPA api wants 16", "from 8 to 9", "!unnamed)"),
		is("a spec names a row's metrics", strings.ReplaceAll(cpuSpec, "cpu", "memory")+hpaRow("90%/60%", 4, "3d"),
			"memory is at 90%", "!percentage is CPU"),
		is("a total that a row prints as an average", external+hpaRow("7/6", 4, "3d"), "metric lag is at 7, against"),
		is("a spec and a status", "maxReplicas: 9\n"+cpuSpec+"And later it has:\n---\n"+status,
			"^The HPA scales up from 4 to 6"),
		is("a status and a whole object",
			"apiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: api\n"+
				"spec:\n  scaleTargetRef: {kind: Deployment, name: api}\n  maxReplicas: 9\n"+
				"  targetCPUUtilizationPercentage: 60\n"+
				"\nIts status is this.\n"+status, "^HPA api scales up from 4 to 6"),
		is("the cluster outranks a manifest", "maxReplicas: 5\n\n"+hpaRow("cpu: 120%/60%", 8, "3d"),
			"from 8 to 16", "its manifest differs"),
		is("two candidates", behavior+hpaRow("cpu: 120%/60%", 8, "3d")+other, "from 8 to 16",
			"Which HPA the unnamed part"),
		is("two specs", "maxReplicas: 5\n---\nmaxReplicas: 9\n", "(unnamed-1)", "(unnamed-2)"),
		is("a row outranks a cell in a sentence", "The HPA once had 300%/60%.\n"+hpaRow("cpu: 58%/60%", 4, "3d"),
			"!300%"),
		is("a cell is a manifest's reading", cpuSpec+"kubectl get hpa has 300%/60% now.", "CPU is at 300%"),
	)
}

func TestSeveralReadingsAreAHistory(t *testing.T) {
	var flaps, events string
	for i := range 4 {
		flaps += hpaRow("cpu: 200%/60%", 2, fmt.Sprint(20*i+10, "m")) +
			hpaRow("cpu: 10%/60%", 7, fmt.Sprint(20*i+12, "m")) +
			hpaRow("cpu: 30%/60%", 2, fmt.Sprint(20*i+18, "m"))
		events += fmt.Sprintf("%dm Normal SuccessfulRescale hpa/api New size: 6; reason: cpu above target\n"+
			"%dm Normal SuccessfulRescale hpa/api New size: 2; reason: All metrics below target\n", 59-15*i, 51-15*i)
	}
	merged := func(repeats string) string {
		const source = " horizontal-pod-autoscaler "
		return "Normal SuccessfulRescale 9m " + repeats + source + "New size: 8; reason: cpu above target\n" +
			"Normal SuccessfulRescale 2m " + repeats + source + "New size: 2; reason: All metrics below target\n"
	}
	busy := hpaHeader + hpaRow("cpu: 60%/60%", 6, "30m") + hpaRow("cpu: 10%/60%", 6, "40m")
	const old, young = "api-66b8f4c7d5-h4k2w", "api-7c9d5b6f88-x2k4p"
	run(t,
		is("rows that flap", hpaHeader+flaps, "^HPA api flaps: it went down and up again 3 times", "between 2 and 7"),
		is("events that flap", events, "^HPA api flaps", "3 times"),
		is("merged events", describeHPA("12%", 2)+merged("(x9 over 100m)"),
			"9 times in 100 min", "!hpa-replicas-fought"),
		is("a daily cycle", describeHPA("12%", 2)+merged("(x4 over 3d2h)"), "!hpa-flapping"),
		is("within its window", busy+hpaRow("cpu: 9%/60%", 6, "42m"), "window holds it at 6", "[hpa-stabilizing]"),
		is("just past it", busy+hpaRow("cpu: 9%/60%", 6, "46m"), "^HPA api scales down from 6 to 2",
			"!hpa-stabilizing"),
		is("long past it", busy+hpaRow("cpu: 9%/60%", 6, "70m"), "^HPA api has kept 6 replicas for 30 min",
			"does not explain"),
		is("after a rise",
			hpaRow("cpu: 9%/60%", 6, "3d")+
				"1m Normal SuccessfulRescale hpa/api New size: 6; reason: cpu above target\n",
			"[hpa-stabilizing]"),
		is("coarse ages", hpaRow("cpu: 60%/60%", 6, "3d")+hpaRow("cpu: 9%/60%", 6, "3d"), "[hpa-stabilizing]",
			"too coarse"),
		is("a peak around a rollout", hpaHeader+hpaRow("cpu: 20%/60%", 2, "30m")+hpaRow("cpu: 200%/60%", 2, "31m")+
			hpaRow("cpu: 6%/60%", 7, "33m")+rollout, "[startup-spike]", "would look the same"),
		is("a new pod that fell", topHeader+old+" 20m 9Mi\n"+topHeader+young+" 900m 9Mi\n"+topHeader+young+" 25m 9Mi\n",
			"^Pod "+young+" likely had a start-up spike", "from 900m to 25m", "!"+old),
		is("an old pod that fell", topHeader+old+" 900m 9Mi\n"+topHeader+old+" 25m 9Mi\n", "uses 25m",
			"!startup-spike"),
		is("a young pod is no hot replica", old+" 1/1 Running 0 2d\n"+young+" 1/1 Running 0 40s\n"+
			topHeader+old+" 20m 9Mi\n"+young+" 900m 9Mi\n", "is likely starting up", "!hot-replica"),
	)
}

func TestPercentagesOfOneWorkloadAreCompared(t *testing.T) {
	const (
		alert    = "An alert fires at 80% of a one-core limit.\n\n"
		settings = "resources:\n  requests:\n    cpu: 100m\n  limits:\n    cpu: 2\n\n"
	)
	pods := func(usage string) string {
		return topHeader + "api-7c9d5b6f88-x2k4p " + usage + " 9Mi\napi-7c9d5b6f88-h4k2w " + usage + " 9Mi\n"
	}
	run(t,
		is("an HPA and an alert", alert+describeHPA("5% (17m)", 3), "^The figures agree, and point to a start-up spike",
			"a request of about 322m", "800m in one pod", "1.7% 80% of the 1000m limit", "[startup-spike]",
			"would look the same"),
		is("one pod of many may be hot", alert+describeHPA("30% (100m)", 20), "can both be right", "several reasons",
			"!startup-spike"),
		is("the same usage", alert+describeHPA("250% (790m)", 20), "The figures agree: ", "!startup-spike"),
		is("kubectl top agrees", settings+describeHPA("55%", 2)+pods("56m"), "^The HPA and kubectl top agree"),
		is("kubectl top differs", settings+describeHPA("55%", 2)+pods("20m"),
			"^The figures differ", "counts other pods"),
		is("top", settings+pods("1100m")+"7 app 20 0 720000 52000 18000 R 115.0 0.6 1:06.00 java\n",
			"The 115% of java is 1150m, which agrees", "1100% of the 100m request", "55% of the 2000m limit"),
	)
}

func TestAQuestionWithoutOutput(t *testing.T) {
	run(t,
		is("about CPU", "Why does top say 115% while the HPA says 5%?", "^Each tool shows CPU as",
			"kubectl describe hpa NAME"),
		is("about something else", "Why is the sky blue?", "^nothing in the text was recognised"),
	)
}

func TestProseAddsNoFacts(t *testing.T) {
	const block = "```\nresources:\n  requests:\n    cpu: 50m\n  limits:\n    cpu: 800m\n```\n"
	healthy := hpaHeader + hpaRow("cpu: 5%/60%", 2, "3d") + topHeader + "api-7c9d5b6f88-x2k4p 9m 20Mi\n"
	run(t,
		is("a span after a block", block+"It was slow with `cpu: 200m` before.", "^The pod requests 50m", "!200m"),
		is("a span that opens a line", block+"`cpu: 200m` was too slow.", "^The pod requests 50m", "!200m"),
		is("a span before a block", "We had `limits: cpu: 200m` once.\n"+block, "limit of 800m", "!200m"),
		is("no backticks", block+"It was slow with only cpu: 200m before.", "^The pod requests 50m", "!200m"),
		is("only a span", "We set `requests: cpu: 200m` on it.", "requests 200m"),
		is("an alert on a disk", "The disk alert fires at 90% of the limit.\n"+healthy, "!alert's 90%"),
		is("an alert on a pool", "An alert fires at 90% of the limit on connections.\n"+healthy, "!alert's 90%"),
		is("an alert on CPU", "Disks are fine, but the CPU alert fires at 90% of the limit.\n"+healthy, "alert's 90%"),
	)
}

func TestUnnamedResourcesGoToTheReplicasOfOneWorkload(t *testing.T) {
	const block = "resources:\n  requests:\n    cpu: 250m\n\n" + topHeader
	rows := func(first, second string) string { return block + first + " 500m 1Gi\n" + second + " 125m 1Gi\n" }
	run(t,
		is("static pods", rows("kube-apiserver-north", "kube-apiserver-south"), "200%", "50%", "!unnamed)"),
		is("a StatefulSet", rows("db-0", "db-1"), "200%", "the 2 pods of db"),
		is("a DaemonSet", rows("agent-x2k4p", "agent-w8zln"), "200%", "!unnamed)"),
		is("two workloads", rows("kube-apiserver-north", "etcd-north"), "owner of the unnamed resources", "!200%"),
	)
}

func TestAnHPAWithoutItsRangeStillHasADirection(t *testing.T) {
	noRange := strings.NewReplacer("Min replicas: 2\nMax replicas: 20\n", "").Replace
	run(t,
		is("up", noRange(describeHPA("150%", 4)), "It wants 10 replicas instead of 4",
			"!cannot be told", "!cannot be replayed"),
		is("down", noRange(describeHPA("20%", 6)), "It wants 2 replicas instead of 6"),
		is("on target", noRange(describeHPA("62%", 6)), "within its tolerance"),
		is("no count either", "My HPA shows cpu: 150%/60% now.", "2.5 times as many replicas"),
	)
}

func TestContainersBeyondTheLimitLeaveAGap(t *testing.T) {
	repeated := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	const header, row, gap = "POD NAME CPU(cores) MEMORY(bytes)\n", "api-0 c%d 1m 1Mi\n", "only its first 200 are read"
	run(t,
		is("at the limit", header+repeated(200, row), "!"+gap),
		is("kubectl top", header+repeated(201, row), gap),
		is("a fragment", "containers:\n"+repeated(201, "- name: c%d\n  image: app\n"), gap),
	)
}

func TestAPastedAutoscalerEventBelongsToThePod(t *testing.T) {
	const refused = "Warning FailedScheduling 2m default-scheduler 0/3 nodes are available: 3 Insufficient cpu.\n"
	run(t,
		is("adds no node",
			refused+"Normal NotTriggerScaleUp 1m cluster-autoscaler pod didn't trigger scale-up: 1 in backoff",
			"adds no node: 1 in backoff"),
		is("adds a node", refused+"Normal Nominated 1m karpenter Pod should schedule on: nodeclaim/a",
			"waits for a node from Karpenter"),
	)
}
