package report

// FindingID names a kind of finding. Each has a section in docs/findings.md.
type FindingID string

// The findings about pods.
const (
	Throttled         FindingID = "throttled"
	NearLimit         FindingID = "near-limit"
	AboveRequest      FindingID = "above-request"
	NoRequest         FindingID = "no-request"
	OverRequested     FindingID = "over-requested"
	Starved           FindingID = "starved"
	HotReplica        FindingID = "hot-replica"
	StartupSpike      FindingID = "startup-spike"
	ResizePending     FindingID = "resize-pending"
	LimitRangeDefault FindingID = "limitrange-default"
	UnitSlip          FindingID = "unit-slip"
	Unschedulable     FindingID = "unschedulable"
	AboveOneCore      FindingID = "above-one-core"
)

// The findings about HPAs.
const (
	HPAMissingRequest    FindingID = "hpa-missing-request"
	HPANoMetrics         FindingID = "hpa-no-metrics"
	HPANoReadyPods       FindingID = "hpa-no-ready-pods"
	HPANoTarget          FindingID = "hpa-no-target"
	HPAAtMax             FindingID = "hpa-at-max"
	HPAAtMin             FindingID = "hpa-at-min"
	HPABelowMin          FindingID = "hpa-below-min"
	HPAWithinTolerance   FindingID = "hpa-within-tolerance"
	HPARounding          FindingID = "hpa-rounding"
	HPAStabilizing       FindingID = "hpa-stabilizing"
	HPARateLimited       FindingID = "hpa-rate-limited"
	HPADamped            FindingID = "hpa-damped"
	HPAOtherMetric       FindingID = "hpa-other-metric"
	HPADiluted           FindingID = "hpa-diluted"
	HPAForeignPods       FindingID = "hpa-foreign-pods"
	HPAAmbiguous         FindingID = "hpa-ambiguous"
	HPATargetUnreachable FindingID = "hpa-target-unreachable"
	HPAReplicasFought    FindingID = "hpa-replicas-fought"
	HPAVPAConflict       FindingID = "hpa-vpa-conflict"
	HPADisabled          FindingID = "hpa-disabled"
)
