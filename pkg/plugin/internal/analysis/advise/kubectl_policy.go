package advise

import (
	"encoding/json"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// quotaPatch is a merge patch of a ResourceQuota.
type quotaPatch struct {
	Spec struct {
		Hard map[snapshot.QuotaKey]string `json:"hard"`
	} `json:"spec"`
}

// quantityOf formats millicores, bytes or a count as a Kubernetes quantity. unit is the name of the resource.
func quantityOf(unit string, amount int64) string {
	switch unit {
	case snapshot.CPU:
		return quantity(amount)
	case snapshot.Memory:
		return resource.NewQuantity(amount, resource.BinarySI).String()
	}
	return strconv.FormatInt(amount, 10)
}

// BoundsFor returns the bounds that a quota or a LimitRange needs in order to admit the refused pods.
func BoundsFor(r *admission.Refusal) []report.BoundChange {
	if r.By == admission.LimitRange {
		return []report.BoundChange{{Key: boundOf(r) + "." + r.Resource, Quantity: quantityOf(r.Resource, r.Amount)}}
	}
	return slicex.Map(r.Shortfalls, func(short admission.Shortfall) report.BoundChange {
		unit, _ := short.Key.Charges()
		return report.BoundChange{Key: string(short.Key), Quantity: quantityOf(unit, short.Needed)}
	})
}

// boundOf returns the field of a LimitRange's entry that refuses the pods.
func boundOf(r *admission.Refusal) string {
	if r.Rule == admission.BelowMin {
		return "min"
	}
	return "max"
}

// changePolicy returns the command that changes a quota or a LimitRange so that it admits the pods. The refusal must be
// one for which PolicyCanChange is true.
func (k kubectl) changePolicy(namespace string, r *admission.Refusal) string {
	if !validNames(namespace, r.Name) {
		return ""
	}
	if r.By == admission.LimitRange {
		return k.widenLimitRange(namespace, r)
	}
	var patch quotaPatch
	patch.Spec.Hard = map[snapshot.QuotaKey]string{}
	for _, bound := range BoundsFor(r) {
		patch.Spec.Hard[snapshot.QuotaKey(bound.Key)] = bound.Quantity
	}
	return patchLine(k, namespace, patch, "resourcequota/"+r.Name, "--type=merge")
}

// widenLimitRange returns the command that changes the min or the max in one entry of spec.limits. The command fails if
// an entry of another type has taken that position.
func (k kubectl) widenLimitRange(namespace string, r *admission.Refusal) string {
	path := fmt.Sprintf("/spec/limits/%d/", r.Item)
	kind := "Container"
	if r.Container == "" {
		kind = "Pod"
	}
	value := json.RawMessage(strconv.Quote(quantityOf(r.Resource, r.Amount)))
	patch := []operation{
		{"test", path + "type", json.RawMessage(strconv.Quote(kind))},
		{"replace", path + boundOf(r) + "/" + r.Resource, value},
	}
	return patchLine(k, namespace, patch, "limitrange/"+r.Name, "--type=json")
}
