package check

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var hpaStabilizing = &Check{
	ID: "hpa-stabilizing",
	Doc: Doc{
		Brief: "a stabilization window delays scaling",
		Meaning: "The load calls for a different replica count, and the HPA is waiting to see whether that lasts. By " +
			"default it waits five minutes before it scales down.",
		When: []string{"Info while a stabilization window holds the replica count."},
		Action: []string{
			"Wait. If the HPA reacts too slowly, shorten `stabilizationWindowSeconds` under `behavior.scaleDown` or " +
				"`behavior.scaleUp`.",
		},
	},
	Transient: true,
	Run: For(func(h *measure.HPA) Findings {
		if !h.Stabilizing() {
			return nil
		}
		w := windowHold{h.Decision.Proposed(), h.Decision.Normalized.Stabilized, h.Down.Window}
		if w.stabilized < w.proposed {
			w.window = h.Up.Window
		}
		return Info(w)
	}),
}

type windowHold struct {
	proposed, stabilized int32
	window               time.Duration
}

func (w windowHold) Describe() Text {
	earlier, wanted := "higher", "fewer"
	if w.stabilized < w.proposed {
		earlier, wanted = "lower", "more"
	}
	return Text{
		Headline: "held by stabilization",
		Lead: fmt.Sprintf("wants %s replicas, but its %s stabilization window holds it at %d for now",
			wanted, words.Duration(w.window), w.stabilized),
		Summary: fmt.Sprintf("The load now asks for %s. The HPA scales once it has proposed nothing %s for %s.",
			words.Count(w.proposed, "replica"), earlier, words.Duration(w.window)),
		Evidence: []string{fmt.Sprintf("proposal %d, after the window %d", w.proposed, w.stabilized)},
	}
}

func (w windowHold) Data() report.FindingFigures {
	return report.FindingFigures{
		Replicas: report.ReplicaFigures{Proposed: &w.proposed, Stabilized: &w.stabilized},
		HPA:      report.HPAFigures{StabilizationWindowSeconds: new(w.window.Seconds())},
	}
}

var hpaRateLimited = &Check{
	ID: "hpa-rate-limited",
	Doc: Doc{
		Brief: "the HPA may scale only in steps",
		Meaning: "The HPA may not add or remove as many replicas at once as the load calls for. Unless scaling in " +
			"that direction is disabled, it gets there in steps.",
		When: []string{
			"Info while a scaling policy holds the replica count, or the default rule that one step may at most " +
				"double it.",
		},
		Action: []string{
			"Wait. If that is too slow, allow larger steps in the `policies` under `behavior.scaleUp` or " +
				"`behavior.scaleDown`.",
		},
	},
	Transient: true,
	Run: For(func(h *measure.HPA) Findings {
		n := h.Decision.Normalized
		if n == nil || n.Limit != autoscale.ScaleUpLimit && n.Limit != autoscale.ScaleDownLimit {
			return nil
		}
		return Info(rateHold{h, n.Stabilized, n.Replicas})
	}),
}

type rateHold struct {
	hpa             *measure.HPA
	wanted, allowed int32
}

func (r rateHold) Describe() Text {
	return Text{
		Headline: "held by its rate limit",
		Lead: fmt.Sprintf("wants %s, but its rate limit lets it go only from %d to %d for now",
			words.Count(r.wanted, "replica"), r.hpa.Current, r.allowed),
		Summary: fmt.Sprintf("The HPA wants %s and may set only %d now: %s.",
			words.Count(r.wanted, "replica"), r.allowed, phrase.RateLimit(r.hpa)),
		Evidence: []string{fmt.Sprintf("from %d towards %d, allowed %d", r.hpa.Current, r.wanted, r.allowed)},
	}
}

func (r rateHold) Data() report.FindingFigures {
	h := r.hpa
	d := report.FindingFigures{
		Replicas: report.ReplicaFigures{Current: new(h.Current), Stabilized: &r.wanted, Desired: &r.allowed},
	}
	if h.Behavior == nil {
		return d
	}
	rules := h.Up
	if h.Decision.Normalized.Limit == autoscale.ScaleDownLimit {
		rules = h.Down
	}
	for _, p := range rules.Policies {
		policy := report.ScalingPolicy{Type: "Pods", Value: p.Value, PeriodSeconds: p.Period.Duration().Seconds()}
		if p.Percent {
			policy.Type = "Percent"
		}
		d.HPA.Policies = append(d.HPA.Policies, policy)
	}
	return d
}
