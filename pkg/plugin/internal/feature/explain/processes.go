package explain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/read"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/processes"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/processes/procfs"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// answerProcesses answers with the view of --processes, if one of the texts has the output of that feature's script.
func answerProcesses(
	analyzer analysis.Analyzer, texts []paste.Text, given Given,
) (_ output.Answer, hasOutput bool, _ error) {
	for i, text := range texts {
		if !strings.Contains(text.Content, procfs.Marker) {
			continue
		}
		// The output has no time of day. Any start will do, since only the time between its readings is used.
		sample, rest, err := procfs.Parse(read.Plain(text.Content), time.Unix(0, 0))
		if errors.Is(err, procfs.ErrNotFound) {
			continue
		}
		if err != nil {
			return output.Answer{}, true, fmt.Errorf("cannot read the processes in %s: %w", text.Name, err)
		}
		r := reportOnProcesses(analyzer, sample, given)
		others := slices.Clone(texts)
		others[i].Content = rest
		if hasOtherOutput(others, analyzer.Given) {
			r.Gaps = append(r.Gaps, report.Gap{
				What: "what the rest of the text shows",
				Why:  "a sample of processes is answered on its own",
				Next: "Run explain again without that sample.",
			})
		}
		return output.Answer{Report: r, View: processes.View}, true, nil
	}
	return output.Answer{}, false, nil
}

// hasOtherOutput reports whether the texts have anything that explain would read.
func hasOtherOutput(texts []paste.Text, given snapshot.Given) bool {
	hasSample := func(text paste.Text) bool {
		_, _, err := procfs.Parse(text.Content, time.Time{})
		return !errors.Is(err, procfs.ErrNotFound)
	}
	return slices.ContainsFunc(texts, hasSample) || len(read.All(texts, given).Pasted.Formats) > 0
}

// reportOnProcesses checks the container's cgroup like any pasted one, and adds the processes.
func reportOnProcesses(analyzer analysis.Analyzer, sample *snapshot.ProcessSample, given Given) *report.Report {
	facts := snapshot.NewIndex(&snapshot.Snapshot{Source: snapshot.PasteSource, Given: analyzer.Given})
	s := &check.Survey{Cluster: analyzer.Measure(facts)}
	settings := report.Figures{Request: given.Request, Limit: given.Limit}
	if counters := processes.Counters(sample); counters != nil {
		analyzer.Judge(facts).MarkCgroup(counters)
		settings = measureCgroup(s.Cluster, found.Cgroup{Cgroup: *counters}, given).Figures
		// With the lifetime figure, the check of throttling accepts the few periods of a short window.
		if t := settings.Throttling; t != nil {
			t.LifetimePercentOfPeriods = cpu.Lifetime(counters).ThrottledPercent()
		}
	}
	container := processes.Measure(sample, settings, s.Cluster.Machine(""))
	ofCgroup := checkCgroup(cgroup{report.Cgroup{Figures: container.Figures()}})
	s.Findings = s.DropIgnored(check.Merge(ofCgroup, container.Findings()))
	return analyzer.Analyze(s).Report(func() *report.Report {
		r := report.New(time.Time{})
		r.Recognised = []string{"the script of --processes"}
		r.Answer = narrate.Paragraphs(cgroupState(container.Figures()))
		container.AddTo(r, s.Findings)
		return r
	})
}

// cgroupState says how much a container was throttled and waited, as far as that is known.
func cgroupState(f report.Figures) string {
	var clauses []string
	if t := f.Throttling; t != nil {
		percent := words.Percent(t.PercentOfPeriods)
		clauses = append(clauses, "was throttled in "+percent+" of the periods in which it ran")
	}
	if w := f.Waiting; w != nil {
		clauses = append(clauses, "waited for a CPU "+words.Percent(w.PercentOfTime)+" of the time")
	}
	return words.If(len(clauses) > 0, "The container "+words.List(clauses)+".")
}
