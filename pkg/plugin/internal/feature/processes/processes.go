// Package processes implements --processes, which shows the processes and threads that use a container's CPU. It is the
// only part of the plugin that runs anything in a container.
package processes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/processes/procfs"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// Run looks into the busiest container of the pods that the request selects, and prints the answer about its pod. If
// it cannot look, it prints the usual answer with a gap.
func Run(ctx context.Context, r *runner.Runner) error {
	defer r.Source.Close()
	// The container's own counters take the place of the kubelet's second reading, which is much slower.
	mayWait := r.Analyzer.Wait
	r.Analyzer.Wait = false
	selection, err := r.Select(ctx)
	if err != nil {
		return err
	}
	r.Source.Close()
	r.Analyzer.Wait = mayWait
	return r.RunWith(ctx, func(ctx context.Context) (runner.Reading, error) {
		facts, err := r.Source.ReadWith(ctx, func(client *cluster.Client) (*snapshot.Snapshot, error) {
			inspect(ctx, client, r, selection)
			return selection.Facts, nil
		})
		if err != nil {
			return runner.Reading{}, err
		}
		pod := inspectedPod(facts.Inspection, selection)
		if pod == nil || facts.Inspection.Sample == nil {
			return usualReading(ctx, r, selection, pod)
		}
		in := inspected{Inspection: facts.Inspection, candidates: len(runningPods(selection))}
		selection.Found = snapshot.GroupPods([]snapshot.Group{{Object: pod.Object(), Pods: []*snapshot.Pod{pod}}}, nil)
		return extended(r.ReadingOf(ctx, selection), in.extend), nil
	})
}

// inspect chooses a container, reads its processes, and adds them or a gap to the selection's facts.
func inspect(ctx context.Context, client *cluster.Client, r *runner.Runner, s runner.Selection) {
	facts := s.Facts
	pod, container := busiest(r.Analyzer.Measure(snapshot.NewIndex(facts)), s)
	if pod == nil {
		return
	}
	in := &snapshot.Inspection{Pod: pod.Key, Container: container.Name}
	facts.Inspection = in
	if pod.OnWindows {
		const why = "the script needs Linux, and the pod runs on Windows"
		facts.Gaps = append(facts.Gaps, snapshot.Gap{Topic: snapshot.TopicProcesses, What: processesOf(in), Why: why})
		return
	}
	r.Printer.Progress.Show(fmt.Sprintf("Reading %s, for %ds", processesOf(in), procfs.WindowSeconds))
	var gap *snapshot.Gap
	if in.Sample, gap = readSample(ctx, client, in, facts.CapturedAt); gap != nil {
		facts.Gaps = append(facts.Gaps, *gap)
		return
	}
	useCounters(pod.Pod, container, Counters(in.Sample))
	for i, gap := range facts.Gaps {
		if gap.Topic == snapshot.TopicSecondReading && r.Analyzer.Wait {
			facts.Gaps[i].Next = "Leave out --processes."
		}
	}
}

// usualReading returns the usual answer, with a gap that says why it has no processes. tried is the pod in which the
// script failed, or nil. If the usual answer would have waited for the kubelets, the cluster is read again.
func usualReading(
	ctx context.Context, r *runner.Runner, s runner.Selection, tried *snapshot.Pod,
) (reading runner.Reading, err error) {
	reading = r.ReadingOf(ctx, s)
	if r.Analyzer.Wait && s.Facts.GapAbout(snapshot.TopicSecondReading) != nil {
		r.Source.Close()
		if reading, err = r.ReadSelection(ctx); err != nil {
			return reading, err
		}
		reading.Facts.Inspection = s.Facts.Inspection
		if gap := failure(s.Facts); gap != nil && failure(reading.Facts) == nil {
			reading.Facts.Gaps = append(reading.Facts.Gaps, *gap)
		}
	}
	missed := uninspected{facts: s.Facts, tried: tried, anyRuns: len(runningPods(s)) > 0}
	return extended(reading, missed.extend), nil
}

// failure returns the gap that says why the script gave no sample, or nil.
func failure(facts *snapshot.Snapshot) *snapshot.Gap {
	return cmp.Or(facts.GapAbout(snapshot.TopicNoShell), facts.GapAbout(snapshot.TopicProcesses))
}

// extended returns the reading with an extension, and with this feature's view if the report has processes.
func extended(usual runner.Reading, extension analysis.Extension) runner.Reading {
	return runner.Reading{Facts: usual.Facts, Answer: func(a analysis.Analyzer) (output.Answer, error) {
		a.Extensions = append(slices.Clip(a.Extensions), extension)
		answer, err := usual.Answer(a)
		if err != nil {
			return answer, err
		}
		if answer.Report.Inspection != nil {
			answer.View = View
		} else if answer.Unchecked == nil {
			answer.Unchecked = errors.New("--fail-on could not check the processes; the gaps say why")
		}
		return answer, nil
	}}
}
