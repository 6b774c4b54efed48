package found

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Pasted holds the facts that only pasted text gives, and that have no place in a snapshot. It is never saved.
type Pasted struct {
	// Formats names the formats that were recognised, in the order of their first appearance.
	Formats  []string
	Listings []Listing
	Cgroups  []Cgroup
	Alerts   []Alert
	Guesses  []Guess
	// Legends are sentences that explain figures which are easy to misread.
	Legends []string
	// UnreadLines names the lines whose figures were not understood, such as "lines 3 to 5". It may be empty.
	UnreadLines string
	// HPARows holds the table rows of each HPA that the text shows more than once, oldest first.
	HPARows map[snapshot.Key][]HPARow
	// HasReadings is true for each HPA whose current metric values are in the text, even if only as <unknown>.
	HasReadings map[snapshot.Key]bool
	// NewPods is true for each pod that is missing from an earlier table of its workload's pods.
	NewPods map[snapshot.Key]bool
}

// HPARow is one row of kubectl get hpa. Its times count back from the last row of the same HPA.
type HPARow struct {
	// Ago is when the row was printed, and Until is the latest time at which it is known to have held.
	Ago, Until time.Duration
	Replicas   int32
	// Ratio is the highest ratio of a metric's value to its target.
	Ratio float64
}

// Alert is a message from a monitoring system.
type Alert struct {
	Rule AlertRule
	// The remaining fields are set only if the text gives them.
	Percent   *float64
	Pod       snapshot.Key
	Container string
	Limit     *int64
}

// AlertRule names the condition that an alert fires on.
type AlertRule string

// These are the rules of the usual Prometheus stacks. OfTheLimitAlert stands for any rule that compares usage with the
// limit.
const (
	ThrottlingAlert AlertRule = "CPUThrottlingHigh"
	MaxedOutAlert   AlertRule = "KubeHpaMaxedOut"
	MismatchAlert   AlertRule = "KubeHpaReplicasMismatch"
	OvercommitAlert AlertRule = "KubeCPUOvercommit"
	QuotasAlert     AlertRule = "KubeCPUQuotaOvercommit"
	NodeUsageAlert  AlertRule = "NodeCPUHighUsage"
	NodeLoadAlert   AlertRule = "NodeSystemSaturation"
	OfTheLimitAlert AlertRule = "of the limit"
)

// TopicPaste is the topic of gaps about pasted text that could not be used.
const TopicPaste snapshot.Topic = "paste"

// Tool is a program that lists processes, containers or CPUs with a percentage.
type Tool string

// These are the known tools. They differ in what 100% means.
const (
	Top        Tool = "top"
	BusyBoxTop Tool = "BusyBox top"
	PS         Tool = "ps"
	Docker     Tool = "docker stats"
	Crictl     Tool = "crictl stats"
	Mpstat     Tool = "mpstat"
	Iostat     Tool = "iostat"
	Sar        Tool = "sar"
)

// Listing is the last screen or report from one run of a tool.
type Listing struct {
	Tool    Tool
	Threads bool
	Rows    []Row
	// Interval is the time since the previous screen, or zero.
	Interval snapshot.Seconds
	// Tasks counts all tasks, including those without a row, and CPUs counts the CPUs that the tool shows. Each is zero
	// if unknown.
	Tasks, CPUs int
	States
	// SinceBoot is true if the CPU states are a mean over the machine's whole uptime.
	SinceBoot bool
}

// States holds the CPU states as percentages of the whole machine's time. User includes niced processes, and Kernel
// includes interrupts.
type States struct{ User, Kernel, Idle, IOWait, Steal *float64 }

// Row is one process, thread or container.
type Row struct {
	PID int
	// Command is the executable's name, without its arguments.
	Command string
	Percent float64
	// TimeIncrease is the increase of TIME+ over the listing's interval, in seconds.
	TimeIncrease *float64
}

// Cgroup holds the counters and the CFS quota of one cgroup. They come from cAdvisor, or from files such as cpu.stat,
// whose readings have no timestamps.
type Cgroup struct {
	Path string
	snapshot.Cgroup
	// Pressure holds the averages in cpu.pressure, and PressureSeconds is the total in that file.
	Pressure        *snapshot.Pressure
	PressureSeconds float64
}

// Guess is something that the answer relies on, though the text does not state it.
type Guess struct {
	// Assumed is true if nothing supports the guess, and false if it is inferred from other figures.
	Assumed bool
	Text    string
	// Kind, Objects and Fields name the figures of the report that depend on the guess.
	Kind    string
	Objects []string
	Fields  []string
}
