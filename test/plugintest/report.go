package plugintest

import (
	"encoding/json"
	"slices"
	"testing"
	"time"
)

// JSON runs the program with -o json, requires it to succeed, and decodes the output. Tests declare their own types for
// the fields that they read instead of importing the plugin's types, so that renaming a field in the output fails a
// test.
func JSON[T any](t testing.TB, p Program, args ...string) T {
	t.Helper()
	var value T
	output := p.Text(t, slices.Concat(args, []string{"-o", "json"})...)
	if err := json.Unmarshal([]byte(output), &value); err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	return value
}

// Report is the JSON output of any command.
type Report struct {
	Prometheus string
	Verdict
	Answer     []string
	Workloads  []Workload
	Recent     []struct{ Kind, Text string }
	Nodes      []Node
	Components []Component
	Timelines  []Timeline
	Backtests  []Backtest
	Totals     Totals
	Pods       []Pod
	HPAs       []HPA
	Processes  []Process
	Inspection *Inspection
	WhatIf     *Report
	Outcomes   []Outcome
	Skipped    []struct{ Why string }
}

// Verdict holds the fields that the output of every command has.
type Verdict struct {
	Findings, Ignored []Finding
	Gaps              []Gap
	Input             struct{ Files, Used, Unrelated, NotChecked int }
}

// Gap is an entry of the report's gaps.
type Gap struct{ What, Why, Next, Command string }

// Finding is an entry of the report's findings.
type Finding struct {
	Past bool
	When *struct {
		Seconds   float64
		Intervals []struct{ From time.Time }
	}
	ID, Severity, Summary, Container string
	CausedBy                         string
	Object                           struct{ Kind, Namespace, Name string }
	Source                           struct {
		File string
		Line int
	}
	Pods, Evidence []string
	Advice         []Advice
	Investigate    *Advice
}

// Advice is one suggested action for a finding.
type Advice struct{ Text, Command, Effect string }

// Figures holds the fields that pods, containers, workloads, nodes and components have in common.
type Figures struct {
	Name                                                string
	UsageMillicores, RequestMillicores, LimitMillicores *int64
	PercentOf                                           Percentages
	Throttling                                          *Throttling
	Waiting                                             *Waiting
}

// Percentages holds CPU usage as a percentage of each denominator.
type Percentages struct {
	Request, Limit, HPATarget, Core, NodeCapacity, NodeAllocatable *float64
}

// Throttling describes how much a CPU limit throttles a pod or a container.
type Throttling struct {
	PercentOfPeriods, LifetimePercentOfPeriods float64
	Periods, WindowSeconds, QuotaMilliseconds  float64
	SinceStart                                 bool
	RuledOutBy                                 string
}

// Waiting describes how much of the time a pod or a container waits for a CPU.
type Waiting struct {
	PercentOfTime, WindowSeconds float64
	SinceStart                   bool
}

// Pod is an entry of the report's pods.
type Pod struct {
	Figures
	Namespace                                            string
	SchedulerRequestMillicores, RequestInForceMillicores *int64
	Containers                                           []Figures
}

// Process is an entry of the report's processes.
type Process struct {
	Figures
	PID           int
	Command       string
	KernelPercent *float64
	Threads       []struct {
		Figures
		Count int
	}
}

// Inspection describes the container whose processes the report lists.
type Inspection struct {
	Figures
	Pod        struct{ Name string }
	Container  string
	ShortLived Figures
}

// Workload is an entry of the report's workloads.
type Workload struct {
	Figures
	Kind, Namespace string
	Replicas        int
	Busiest         Figures
}

// Node is an entry of the report's nodes.
type Node struct {
	Figures
	CapacityMillicores, AllocatableMillicores         *int64
	RequestedMillicores, DescribedRequestedMillicores *int64
	OutsidePodsMillicores, FreeMillicores             *int64
}

// Component is an entry of the report's control plane components.
type Component struct {
	Figures
	APICalls []struct{ Verb, Resource string }
	Queues   []struct{ Name string }
	Clients  []struct {
		User string
		Hits int
	}
}

// Timeline is an entry of the report's timelines.
type Timeline struct {
	PeakMillicores             int64
	SteadyMillicores           *int64
	Spikes, Stretches          []Interval
	Starts                     []time.Time
	LagSeconds, MissingSeconds float64
	Throttling                 *struct{ PeakPercentOfPeriods float64 }
	Changes                    []struct{ Text string }
}

// Backtest is an entry of the report's backtests.
type Backtest struct {
	Basis                    struct{ Replicas, Reading, Target string }
	Actual                   Run
	Replayed, Changed, Today *Run
	Fidelity                 struct{ Near bool }
	Verdict                  string
	Candidates               []Candidate
	Workload                 struct{ Kind, Namespace, Name string }
	Reason, Group            string
	Short, Screened          bool
	Requested                Requested
}

// Advice returns the verdict of --tune, followed by the settings of the first candidate if there is one.
func (b Backtest) Advice() string {
	if len(b.Candidates) == 0 {
		return b.Verdict
	}
	return b.Verdict + " " + b.Candidates[0].Settings
}

// Requested holds the mean requests with today's settings and with those that --tune advises.
type Requested struct{ TodayMillicores, AdvisedMillicores, ExtraMemoryBytes float64 }

// Totals holds the report's totals, or those of one of their groups.
type Totals struct {
	Requested
	Name                                 string
	Workloads, Short, Changed, NotJudged int
	Groups                               []Totals
	Nodes                                *struct {
		AllocatableMillicores int
		ByCPU, Freed          float64
		Partial               bool
	}
	Interrupted bool
}

// Candidate is a set of HPA and request settings that --tune proposes.
type Candidate struct {
	Run
	Goal, Settings string
	Advice         []Advice
}

// RunSettings holds the settings with which a run was simulated.
type RunSettings struct {
	RequestMillicores, Target, MinReplicas, MaxReplicas, UpWindowSeconds int
}

// Run summarizes an HPA's replica count over time, either as recorded or as simulated.
type Run struct {
	MeanReplicas, SecondsAtMax, RequestedCoreHours float64
	PeakReplicas                                   int
	With                                           RunSettings
	Scalings                                       []Scaling
}

// Scaling is one change of the replica count.
type Scaling struct {
	Timestamp time.Time
	From, To  int
	Why       string
}

// Interval is a period of high CPU usage in one pod.
type Interval struct {
	Pod             string
	Gone, InStartup bool
}

// Outcome is an entry of the report's whatIf.outcomes.
type Outcome struct {
	Then                    Figures
	Settled                 *struct{ Replicas, TotalRequestedMillicores int }
	Gained, Lost, Undecided []string
	Fits                    *bool
}

// HPA is an entry of the report's hpas.
type HPA struct {
	Name, Agreement                                    string
	CurrentReplicas, ProposedReplicas, DesiredReplicas *int
	Metrics                                            []struct {
		Name, Error                         string
		Utilization, TargetUtilization      *int
		RequestMillicores, TargetMillicores *float64
	}
	Pods []struct{ Name, Class string }
}

// Finding returns the first finding with the id, or nil.
func (v Verdict) Finding(id string) *Finding {
	if i := slices.IndexFunc(v.Findings, func(f Finding) bool { return f.ID == id }); i >= 0 {
		return &v.Findings[i]
	}
	return nil
}

// Alarms returns the ids of the warnings and critical findings.
func (v Verdict) Alarms() []string {
	var ids []string
	for _, f := range v.Findings {
		if f.Severity != "info" {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// Is reports whether the figure is present and has the wanted value.
func Is[T comparable](figure *T, want T) bool { return figure != nil && *figure == want }

// Figure fails the test unless the figure is present and has the wanted value.
func Figure[T comparable](t testing.TB, name string, figure *T, want T) {
	t.Helper()
	if figure == nil {
		t.Errorf("%s is absent, want %v", name, want)
	} else if *figure != want {
		t.Errorf("%s is %v, want %v", name, *figure, want)
	}
}
