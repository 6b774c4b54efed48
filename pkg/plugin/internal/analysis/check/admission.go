package check

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These checks find pods that admission refuses. Such pods are never created, so kubectl shows no trace of them.
var admissionChecks = []*Check{quotaBlocked, limitRangeRefused, invalidResources}

var quotaBlocked = &Check{
	ID: "quota-blocked",
	Doc: Doc{
		Brief: "a ResourceQuota blocks new pods",
		Meaning: "A ResourceQuota keeps a workload from getting its pods, or from finishing its rollout. The API " +
			"server refuses the new pods, so they never show as Pending. A quota counts requests and limits, not " +
			"usage.",
		When: []string{
			"Critical if the quota is full, or needs a request or a limit that a container lacks.",
			"A manifest is checked at its HPA's `maxReplicas`, together with the other manifests of its namespace.",
		},
		Action: []string{
			"If the quota is full, have it raised, or lower the requests and limits that count against it. `kubectl " +
				"describe quota` shows how much is taken.",
			"If a setting is missing, give it to every container, init containers too, or have a LimitRange set a " +
				"default.",
		},
	},
	Run: For(refusedBy(admission.Quota)),
}

var limitRangeRefused = &Check{
	ID: "limitrange-refused",
	Doc: Doc{
		Brief: "a LimitRange refuses new pods",
		Meaning: "A LimitRange in the namespace does not allow the requests or limits of a workload's new pods. The " +
			"API server refuses those pods, so they never show as Pending.",
		When: []string{
			"Critical if the new pods are outside the LimitRange's `min`, `max` or ratio of limit to request.",
		},
		Action: []string{
			"Bring the pod template within the bounds that `kubectl describe limitrange` shows, or have the " +
				"LimitRange changed.",
		},
	},
	Run: For(refusedBy(admission.LimitRange)),
}

var invalidResources = &Check{
	ID: "invalid-resources",
	Doc: Doc{
		Brief:   "requests and limits contradict each other",
		Meaning: "A pod's requests and limits contradict each other, so the API server would refuse the pod.",
		When: []string{
			"Critical if, after defaults, a request is above its limit, or a container's settings are above the " +
				"pod-level ones.",
		},
		Action: []string{
			"Set the request and the limit together, because a limit that is left out may come from a LimitRange. If " +
				"the pod has `spec.resources`, change those too.",
		},
	},
	Run: For(refusedBy(admission.Validation)),
}

// refusedBy returns a check function that reports the admission failures which the given refuser causes.
func refusedBy(refuser admission.Refuser) func(*measure.AdmissionFailure) Findings {
	return func(failure *measure.AdmissionFailure) Findings {
		if failure.Refusal.By != refuser {
			return nil
		}
		return critical(Refused{failure})
	}
}

// Refused describes a workload whose pods cannot be created.
type Refused struct{ *measure.AdmissionFailure }

// Describe implements Figures.
func (r Refused) Describe() Text {
	refuser, consequence := phrase.Refuser(r.Refusal), r.Consequence()
	t := Text{
		Headline: "has pods refused by " + refuser,
		Caveat:   consequence + ", because of " + refuser,
		Summary:  words.Capitalized(phrase.Refusal(r.Refusal)) + ". So " + consequence + ".",
		Symptom:  "So " + consequence + ": " + phrase.Refusal(r.Refusal) + ".",
		Evidence: []string{fmt.Sprintf("%s wanted, %d possible", words.Count(r.Wanted, "pod"), r.Possible)},
		Remedy:   r.remedy(),
	}
	if r.CountsUnknown {
		t.Lead = "gets no new pods, because " + phrase.Refusal(r.Refusal)
		t.Summary = "The API server refuses its new pods, so they do not even show as Pending."
		t.Evidence = []string{phrase.Refusal(r.Refusal)}
		if short := r.Refusal.Shortfalls; len(short) == 1 {
			resource, _ := short[0].Key.Charges()
			left := phrase.ResourceAmount(resource, max(0, short[0].Hard-short[0].Used))
			t.Summary = fmt.Sprintf("%s has %s left, and counts requests and limits, not usage. %s",
				words.Capitalized(refuser), left, t.Summary)
		}
	}
	if r.Refusal.By == admission.Node {
		t.Headline = "would have pods that fit no node"
	}
	return t
}

// Data implements Figures.
func (r Refused) Data() report.FindingFigures {
	d := report.FindingFigures{Admission: refusalData(r.Refusal)}
	if !r.CountsUnknown {
		d.Replicas = report.ReplicaFigures{Desired: new(r.Wanted), Possible: new(r.Possible)}
	}
	return d
}

func refusalData(r *admission.Refusal) (d report.AdmissionFigures) {
	switch r.Rule {
	case admission.PodLevelOnWindows:
	case admission.Exceeded:
		for _, s := range r.Shortfalls {
			resource, _ := s.Key.Charges()
			d.Quota = append(d.Quota, report.QuotaShortfall{
				Key:    string(s.Key),
				Hard:   inOwnUnit(resource, s.Hard),
				Used:   inOwnUnit(resource, s.Used),
				PerPod: inOwnUnit(resource, s.Each),
			})
		}
	case admission.Unspecified:
		d.Resource, d.Setting = r.Resource, string(r.Field)
	case admission.AboveRatio:
		const thousandths = 1000
		d.Resource, d.Setting = r.Resource, "ratio"
		d.Value, d.Bound = new(float64(r.Amount)/thousandths), new(float64(r.Bound)/thousandths)
	default:
		d.Resource, d.Setting = r.Resource, string(r.Field)
		d.Value, d.Bound = new(inOwnUnit(r.Resource, r.Amount)), new(inOwnUnit(r.Resource, r.Bound))
	}
	return d
}

// inOwnUnit converts millicores to cores. It leaves an amount of any other resource as it is.
func inOwnUnit(resource string, amount int64) float64 {
	if resource == snapshot.CPU {
		return float64(amount) / cpu.Core
	}
	return float64(amount)
}

// Consequence returns a clause that says which pods the workload does not get.
func (r Refused) Consequence() string {
	verb, missing := "cannot", r.Wanted-r.Possible
	if r.Hypothetical {
		verb = "could not"
	}
	refusal := r.Refusal
	switch {
	case refusal.By == admission.Node:
		return "the new pods would stay Pending, unless there is a larger node"
	case r.CountsUnknown:
		return "new pods cannot be created"
	case r.AtMax:
		return fmt.Sprintf("the HPA could reach only %d of its maximum of %d pods", r.Possible, r.Wanted)
	case r.Replacing() && refusal.Rule == admission.Exceeded && refusal.Admitted >= r.Wanted:
		return "the rollout " + verb + " finish: a new pod must fit beside the old one"
	case r.Replacing() && refusal.Rule == admission.Exceeded:
		return "the rollout " + verb + " finish"
	case r.Replacing() || missing <= 0:
		return "new pods " + verb + " be created"
	case r.Possible == 0:
		return words.Pick(r.Wanted, "its pod ", fmt.Sprintf("its %d pods ", r.Wanted)) + verb + " be created"
	}
	return fmt.Sprintf("%d of the %d pods %s be created", missing, r.Wanted, verb)
}

func (r Refused) remedy() string {
	refusal := r.Refusal
	switch {
	case refusal.Rule == admission.Exceeded:
		return "Have the quota raised, or free up some of it."
	case refusal.Rule == admission.Unspecified:
		return fmt.Sprintf("Give every container a %s, init containers too, or have a LimitRange set a default.",
			refusal.Field)
	case refusal.By == admission.LimitRange:
		return "Bring the template within the LimitRange, or have the LimitRange changed."
	case refusal.By == admission.Node:
		return "Use more replicas with a smaller request."
	case refusal.Rule == admission.RequestAboveLimit:
		return "Set the request and the limit together. A limit that is left out may come from a LimitRange."
	}
	return "Change the pod-level resources too, in spec.resources."
}
