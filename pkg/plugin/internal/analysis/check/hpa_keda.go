package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These checks find problems that show only in the KEDA ScaledObject which manages an HPA.
var kedaChecks = []*Check{hpaPaused, TriggerFailed}

var hpaPaused = &Check{
	ID: "hpa-paused",
	Doc: Doc{
		Brief: "KEDA's ScaledObject is paused",
		Meaning: "An annotation pauses the KEDA ScaledObject that manages this HPA. The workload does not scale in " +
			"the paused direction, whatever the load.",
		When: []string{
			"Warning if scaling is paused in one direction or in both. For both, KEDA deletes the HPA.",
			"Info if Flagger has paused it between releases.",
		},
		Action: []string{
			"If the pause is no longer needed, remove the annotation from the ScaledObject. Leave Flagger's pause " +
				"alone.",
		},
	},
	DistortsScaling: true,
	Run: For(func(h *measure.HPA) Findings {
		pauses := h.Pauses
		if h.ScaledObject != nil {
			pauses = h.ScaledObject.Pauses
		}
		if len(pauses) == 0 || !h.ByKEDA() {
			return nil
		}
		if h.Primary != nil {
			return Info(parkedByFlagger{h.Target, h.Primary.Ref, h.Current}).Preempting()
		}
		return Findings{{Severity: report.Warning, Figures: paused{scalerName(h), pauses}, Preempts: h.Deleted}}
	}),
}

// parkedByFlagger describes an HPA whose workload Flagger keeps at 0 replicas between releases.
type parkedByFlagger struct {
	target, primary snapshot.Ref
	current         int32
}

func (p parkedByFlagger) Describe() Text {
	return Text{
		Headline: "inactive between Flagger's releases",
		Summary: fmt.Sprintf("Flagger keeps %s at 0 between releases, and %s serves the traffic. Leave it as it is.",
			p.target, p.primary),
		Evidence: []string{p.primary.String() + " belongs to a Canary"},
	}
}

func (p parkedByFlagger) Data() report.FindingFigures {
	return report.FindingFigures{Replicas: report.ReplicaFigures{Current: &p.current}}
}

func scalerName(h *measure.HPA) string { return cmp.Or(h.ManagedBy.Source, "its ScaledObject") }

type paused struct {
	scaler string
	pauses []snapshot.Pause
}

func (p paused) Describe() Text {
	var names []string
	for _, pause := range p.pauses {
		names = append(names, string(pause))
	}
	annotations := words.Pick(len(names), "annotation ", "annotations ") + words.List(names)
	stopped := "scale"
	switch {
	case len(names) > 1:
	case p.pauses[0] == snapshot.PausedScaleOut:
		stopped = "scale up"
	case p.pauses[0] == snapshot.PausedScaleIn:
		stopped = "scale down"
	}
	return Text{
		Headline: "paused by KEDA",
		Caveat:   p.scaler + " is paused, so it cannot " + stopped,
		Summary: fmt.Sprintf("%s is paused by its %s, so the workload does not %s, whatever the load.",
			words.Capitalized(p.scaler), annotations, stopped),
		Evidence: names,
		Remedy:   "If the pause is no longer needed, remove the annotation from " + p.scaler + ".",
	}
}

func (p paused) Data() report.FindingFigures { return report.FindingFigures{} }

// TriggerFailed finds a ScaledObject that is not Ready, has a failing trigger, or is in fallback.
var TriggerFailed = &Check{
	ID: "hpa-trigger-failed",
	Doc: Doc{
		Brief: "a KEDA trigger fails",
		Meaning: "KEDA cannot read a trigger of the ScaledObject that manages this HPA. At 0 replicas the workload " +
			"then looks idle, but nothing will start it. In fallback the HPA looks on target, whatever the load.",
		When: []string{"Warning if the ScaledObject is not Ready, or is in fallback."},
		Action: []string{
			"See why with `kubectl describe scaledobject`. Until it is fixed, set `spec.fallback.replicas` for the " +
				"current load.",
		},
	},
	Run: For(func(h *measure.HPA) Findings {
		scaler := h.ScaledObject
		switch {
		case scaler == nil:
			return nil
		case scaler.Fallback:
			return Warning(inFallback{scaler})
		case scaler.Ready.IsFalse(), scaler.Ready.HasReason("PartialTriggerError"):
			return Warning(failedTrigger{scaler, h.Current == 0})
		}
		return nil
	}),
}

type inFallback struct{ *snapshot.ScaledObject }

func (f inFallback) Describe() Text {
	return Text{
		Headline: "held by KEDA's fallback",
		Caveat:   "that reading is KEDA's fallback, because a trigger of ScaledObject " + f.Name + " fails",
		Summary: "A trigger of ScaledObject " + f.Name + " fails, so KEDA feeds the HPA a reading that holds it at " +
			"spec.fallback.replicas, whatever that trigger's load.",
		Evidence: []string{"its condition Fallback is True"},
		Remedy: "See why in its events, with kubectl describe scaledobject. Until it is fixed, set " +
			"spec.fallback.replicas for the current load.",
	}
}

func (f inFallback) Data() report.FindingFigures { return report.FindingFigures{} }

type failedTrigger struct {
	*snapshot.ScaledObject
	atZero bool
}

func (f failedTrigger) Describe() Text {
	consequence := "The HPA may lack a reading."
	if f.atZero {
		consequence = "While its trigger fails, nothing starts the workload."
	}
	triggers := slices.Compact(slices.Sorted(slices.Values(f.Triggers)))
	return Text{
		Headline: "its KEDA trigger fails",
		Caveat:   "a trigger of ScaledObject " + f.Name + " fails",
		Summary:  fmt.Sprintf("ScaledObject %s is not Ready (%s). %s", f.Name, f.Ready.Reason, consequence),
		Evidence: []string{"its triggers: " + words.List(triggers)},
		Remedy:   "See why in its conditions and events, with kubectl describe scaledobject.",
	}
}

func (f failedTrigger) Data() report.FindingFigures { return report.FindingFigures{} }
