package diff

import (
	"cmp"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/backtest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Checks are the feature's findings.
var Checks = check.Family{Title: "Changes", Checks: []*check.Check{replicasReset}}

var ownChecks = check.NewRegistry(Checks)

// ID returns the workload, on which the feature's findings are reported.
func (o *outcome) ID() kube.ObjectRef { return o.object }

var replicasReset = &check.Check{
	ID: "replicas-reset",
	Doc: check.Doc{
		Brief: "applying the manifest resets the replica count",
		Meaning: "Applying a manifest sets `spec.replicas`, whatever an HPA has chosen. If that is fewer than run, " +
			"the other pods stop at once, and their load falls on the rest until the HPA has brought them back. " +
			"Removing the field has the same effect once: `kubectl apply` then sets the default of 1.",
		When: []string{
			"Only `diff` reports it. Warning if the count falls to 0 or below what the HPA needs, or falls because " +
				"the field was removed.",
			"Info if the manifest sets any other count than the one that the HPA has chosen.",
		},
		Action: []string{
			"Under an HPA, leave `spec.replicas` out of the manifest. Before you apply that for the first time, " +
				"remove the field with `kubectl apply edit-last-applied` too.",
		},
	},
	Run: check.For(func(o *outcome) check.Findings {
		if o.change.Replicas == nil || o.later.HPA == nil && !o.replicasRemoved {
			return nil
		}
		figures := reset{o.today.Replicas(), *o.change.Replicas, o.replicasRemoved}
		needsMore := figures.to == 0 || !o.isPredicted() || o.sim.Last().Workload.Replicas() > figures.to
		if figures.to < figures.from && (needsMore || figures.removed) {
			return check.Warning(figures)
		}
		return check.Info(figures)
	}),
}

// reset describes a replica count that applying a manifest overwrites.
type reset struct {
	from, to int32
	// removed is true if the manifest no longer sets the count.
	removed bool
}

func (r reset) Describe() check.Text {
	t := check.Text{
		Headline: "has its replica count reset",
		Summary:  fmt.Sprintf("The manifest sets replicas to %d, while the HPA has chosen %d.", r.to, r.from),
		Evidence: []string{fmt.Sprintf("replicas %d, after applying %d", r.from, r.to)},
		Remedy: `Leave spec.replicas out of the manifest, and remove it with "kubectl apply edit-last-applied" ` +
			"before you apply that.",
	}
	if r.removed {
		t.Summary = fmt.Sprintf(`The manifest no longer sets replicas, but the last applied one did, so `+
			`"kubectl apply" resets the count from %d to %d.`, r.from, r.to)
		t.Remedy = `First remove spec.replicas with "kubectl apply edit-last-applied".`
	}
	if stopped := r.from - r.to; stopped > 0 {
		t.Summary += " That stops " + words.Count(stopped, "pod") + " at once."
	}
	return t
}

func (r reset) Data() report.FindingFigures {
	return report.FindingFigures{Replicas: report.ReplicaFigures{Current: &r.from, Manifest: &r.to}}
}

// pastAtMax describes the time of a backtest in which maxReplicas holds the HPA back.
type pastAtMax struct {
	timeline.TimeAtMax
	// today is that time with today's settings, in seconds.
	today float64
}

func (p pastAtMax) Describe() check.Text {
	return check.Text{
		Headline: fmt.Sprintf("at its maximum for %s", words.Seconds(p.When.Seconds)),
		Summary: fmt.Sprintf("The HPA would have wanted more than its maximum of %d %s, and up to %d replicas. %s",
			p.Max, phrase.When(&p.When, p.Clock), p.Wanted, todaysTime(p.today)),
		Evidence: check.IntervalEvidence(p.Shortage),
		Remedy:   "Raise maxReplicas, or the request if it is far below what a pod normally uses.",
	}
}

func (p pastAtMax) Data() report.FindingFigures {
	return report.FindingFigures{Replicas: report.ReplicaFigures{Max: &p.Max, Proposed: &p.Wanted}}
}

// pastNearLimit describes the time of a backtest in which a container is near its limit.
type pastNearLimit struct {
	backtest.TimeNearLimit
	// today is that time with today's settings, in seconds.
	today float64
}

func (p pastNearLimit) Describe() check.Text {
	subject := cmp.Or(words.If(p.Container != "", "Container "+p.Container), "A pod")
	return check.Text{
		Headline: fmt.Sprintf("near its limit for %s", words.Seconds(p.When.Seconds)),
		Summary: fmt.Sprintf("%s would have used %d%% or more of a %s limit %s. %s", subject,
			measure.NearLimitPercent, cpu.Format(p.Limit), phrase.When(&p.When, p.Clock), todaysTime(p.today)),
		Evidence: check.IntervalEvidence(p.Shortage),
		Remedy:   "Raise the limit, or spread the load over more replicas.",
	}
}

func (p pastNearLimit) Data() report.FindingFigures { return report.FindingFigures{Limit: &p.Limit} }

func todaysTime(seconds float64) string {
	if seconds == 0 {
		return "With today's settings that never happens."
	}
	return "With today's settings it is " + words.Seconds(seconds) + "."
}
