package plugintest

import (
	"encoding/json"
	"slices"
	"testing"
	"time"
)

// JSON decodes the -o json output of a run that must succeed. Tests declare the fields that they
// read, apart from the plugin's own types, so that renaming one in the output fails a test.
func JSON[T any](t testing.TB, p Program, args ...string) T {
	t.Helper()
	var value T
	output := p.Text(t, slices.Concat(args, []string{"-o", "json"})...)
	if err := json.Unmarshal([]byte(output), &value); err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	return value
}

// Report is the output of any command.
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
	Pods       []Pod
	HPAs       []HPA
	WhatIf     *Report
	Outcomes   []Outcome
	Skipped    []struct{ Why string }
}

// Verdict is the part that every command's output has.
type Verdict struct {
	Findings, Ignored []Finding
	Gaps              []Gap
	Input             struct{ Files, Used, Unrelated, NotChecked int }
}

// Gap is one entry of gaps.
type Gap struct{ What, Why, Next string }

// Finding is one entry of findings.
type Finding struct {
	ID, Severity, Summary, Container string
	CausedBy                         string
	Object                           struct{ Kind, Namespace, Name string }
	Source                           struct {
		File string
		Line int
	}
	Pods, Evidence []string
	Advice         []Advice
}

// Advice is one thing to do about a finding.
type Advice struct{ Text, Command, Effect string }

// Figures are what a pod and a container both have.
type Figures struct {
	Name                                                string
	UsageMillicores, RequestMillicores, LimitMillicores *int64
	PercentOf                                           Percentages
	Throttling                                          *Throttling
	Waiting                                             *Waiting
}

// Percentages are a use against each denominator.
type Percentages struct {
	Request, Limit, HPATarget, Core, NodeCapacity, NodeAllocatable *float64
}

// Throttling is how much a limit holds back.
type Throttling struct {
	PercentOfPeriods, LifetimePercentOfPeriods float64
	Periods, WindowSeconds, QuotaMilliseconds  float64
	SinceStart                                 bool
	RuledOutBy                                 string
}

// Waiting is how long a pod waits for a CPU.
type Waiting struct {
	PercentOfTime, WindowSeconds float64
	SinceStart                   bool
}

// Pod is one entry of pods.
type Pod struct {
	Figures
	Namespace                                            string
	SchedulerRequestMillicores, RequestInForceMillicores *int64
	Containers                                           []Figures
}

// Workload is one entry of workloads.
type Workload struct {
	Figures
	Kind, Namespace string
	Replicas        int
	Busiest         Figures
}

// Node is one entry of nodes.
type Node struct {
	Figures
	CapacityMillicores, AllocatableMillicores         *int64
	RequestedMillicores, DescribedRequestedMillicores *int64
	OutsidePodsMillicores, FreeMillicores             *int64
}

// Component is one entry of components.
type Component struct {
	Figures
	APICalls []struct{ Verb, Resource string }
	Queues   []struct{ Name string }
	Clients  []struct {
		User string
		Hits int
	}
}

// Timeline is one entry of timelines.
type Timeline struct {
	PeakMillicores             int64
	SteadyMillicores           *int64
	Spikes, Stretches          []Stretch
	Starts                     []time.Time
	LagSeconds, MissingSeconds float64
	Throttling                 *struct{ PeakPercentOfPeriods float64 }
	Changes                    []struct{ Text string }
}

// Backtest is one entry of backtests.
type Backtest struct {
	Basis                    struct{ Replicas, Reading, Target string }
	Actual                   Run
	Replayed, Changed, Today *Run
	Fidelity                 struct{ Near bool }
	Verdict                  string
	Candidates               []Candidate
}

// Candidate is one of those of --tune.
type Candidate struct {
	Run
	Goal, Settings string
	With           RunSettings
	Advice         []Advice
}

// RunSettings are those that a candidate runs with.
type RunSettings struct {
	RequestMillicores, Target, MinReplicas, MaxReplicas, UpWindowSeconds int
}

// Run is the course of an HPA's count.
type Run struct {
	MeanReplicas, SecondsAtMax, RequestedCoreHours float64
	PeakReplicas                                   int
	Scalings                                       []Scaling
}

// Scaling is one change of the count.
type Scaling struct {
	Timestamp time.Time
	From, To  int
	Why       string
}

// Stretch is a time of high use in one pod.
type Stretch struct {
	Pod             string
	Gone, InStartup bool
}

// Outcome is one entry of whatIf.outcomes.
type Outcome struct {
	Then                    Figures
	Settled                 *struct{ Replicas, TotalRequestedMillicores int }
	Gained, Lost, Undecided []string
	Fits                    *bool
}

// HPA is one entry of hpas.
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

// Is reports whether a figure is present and has this value.
func Is[T comparable](figure *T, want T) bool { return figure != nil && *figure == want }

// Figure checks that a figure is present and has this value.
func Figure[T comparable](t testing.TB, name string, figure *T, want T) {
	t.Helper()
	if figure == nil {
		t.Errorf("%s is absent, want %v", name, want)
	} else if *figure != want {
		t.Errorf("%s is %v, want %v", name, *figure, want)
	}
}
