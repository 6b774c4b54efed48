package advise

import (
	"encoding/json"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// quotaPatch is a merge patch.
type quotaPatch struct {
	Spec struct {
		Hard map[snapshot.QuotaKey]string `json:"hard"`
	} `json:"spec"`
}

func quantityOf(unit string, amount int64) string {
	switch unit {
	case snapshot.CPU:
		return quantity(amount)
	case snapshot.Memory:
		return resource.NewQuantity(amount, resource.BinarySI).String()
	}
	return strconv.FormatInt(amount, 10)
}

// changePolicy takes a refusal that is movable.
func (k kubectl) changePolicy(namespace string, r *admission.Refusal) string {
	if !validNames(namespace, r.Name) {
		return ""
	}
	if r.By == admission.LimitRange {
		return k.widenLimitRange(namespace, r)
	}
	var patch quotaPatch
	patch.Spec.Hard = map[snapshot.QuotaKey]string{}
	for _, short := range r.Shortfalls {
		unit, _ := short.Key.Charges()
		patch.Spec.Hard[short.Key] = quantityOf(unit, short.Needed)
	}
	return patchLine(k, namespace, patch, "resourcequota/"+r.Name, "--type=merge")
}

// widenLimitRange changes one entry of spec.limits. The command fails if an entry of another type has taken its place.
func (k kubectl) widenLimitRange(namespace string, r *admission.Refusal) string {
	path, kind, bound := fmt.Sprintf("/spec/limits/%d/", r.Item), "Container", "max/"
	if r.Container == "" {
		kind = "Pod"
	}
	if r.Rule == admission.BelowMin {
		bound = "min/"
	}
	patch := []operation{
		{"test", path + "type", json.RawMessage(strconv.Quote(kind))},
		{"replace", path + bound + r.Resource, json.RawMessage(strconv.Quote(quantityOf(r.Resource, r.Amount)))},
	}
	return patchLine(k, namespace, patch, "limitrange/"+r.Name, "--type=json")
}
