package found

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Pasted is what only pasted terminal output tells. It is never saved.
type Pasted struct {
	// Formats are those that were recognised, in order.
	Formats  []string
	Listings []Listing
	Cgroups  []Cgroup
	Alerts   []Alert
	Guesses  []Guess
	// Legends say how to read figures that are not what they seem.
	Legends []string
	// Unread names the lines with figures that were not understood, or is empty.
	Unread string
	// Readings are those of each HPA that the text shows more than once, oldest first.
	Readings map[snapshot.Key][]HPARow
	// Shown are the HPAs whose present readings the text has, even if as <unknown>.
	Shown map[snapshot.Key]bool
	// Appeared are the pods that an earlier table of their workload lacks.
	Appeared map[snapshot.Key]bool
}

// HPARow is one row of an HPA. Its times count back from the last row.
type HPARow struct {
	// Until is when it ceased to hold, as far as is known.
	Ago, Until time.Duration
	Replicas   int32
	// Ratio is the highest of its metrics against their targets.
	Ratio float64
}

// Alert is a monitor's message.
type Alert struct {
	Rule AlertRule
	// The rest is what the text gives of it.
	Percent   *float64
	Pod       snapshot.Key
	Container string
	Limit     *int64
}

// AlertRule is what an alert fires on.
type AlertRule string

// The rules of the usual Prometheus stacks, and any that sets use against the limit.
const (
	ThrottlingAlert AlertRule = "CPUThrottlingHigh"
	MaxedOutAlert   AlertRule = "KubeHpaMaxedOut"
	MismatchAlert   AlertRule = "KubeHpaReplicasMismatch"
	OvercommitAlert AlertRule = "KubeCPUOvercommit"
	QuotasAlert     AlertRule = "KubeCPUQuotaOvercommit"
	NodeUseAlert    AlertRule = "NodeCPUHighUsage"
	NodeLoadAlert   AlertRule = "NodeSystemSaturation"
	OfTheLimitAlert AlertRule = "of the limit"
)

// TopicPaste is something in pasted text that could not be used.
const TopicPaste snapshot.Topic = "paste"

// Tool is a program that lists processes, containers or CPUs with a percentage.
type Tool string

// The tools. Each has its own meaning of 100%.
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

// Listing is the last frame of one run of a tool.
type Listing struct {
	Tool    Tool
	Threads bool
	Rows    []Row
	// Interval is the time since the frame before, or zero.
	Interval snapshot.Seconds
	// Tasks is how many there are, listed or not, and CPUs how many the tool shows. Each is zero if unknown.
	Tasks, CPUs int
	States
	// SinceBoot says that the states are a mean over the machine's whole uptime.
	SinceBoot bool
}

// States are percentages of the whole machine's time. User includes niced processes, and Kernel interrupts.
type States struct{ User, Kernel, Idle, IOWait, Steal *float64 }

// Row is one process, thread or container.
type Row struct {
	PID int
	// Command is the executable's name, without its arguments.
	Command string
	Percent float64
	// Grown is the growth of TIME+ over the listing's interval, in seconds.
	Grown *float64
}

// Cgroup is cpu.stat and its quota, whose readings have no times, or a container's counters from cAdvisor.
type Cgroup struct {
	Path string
	snapshot.Cgroup
	// Pressure is from cpu.pressure, and PressureSeconds its total.
	Pressure        *snapshot.Pressure
	PressureSeconds float64
}

// Guess is something that the text does not say outright.
type Guess struct {
	// Assumed is false for what follows from other figures.
	Assumed bool
	Text    string
	// Kind, Objects and Fields say which figures of the report it concerns.
	Kind    string
	Objects []string
	Fields  []string
}
