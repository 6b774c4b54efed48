package snapshot

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
)

// ServiceKind leads to pods by its selector, and owns none.
var ServiceKind = BuiltIn{"", "v1", "Service", "services", "svc"}

// Service is kept only as a name for the pods behind it.
type Service struct {
	Key
	// Selector is in label selector syntax; empty means that there is none.
	Selector string `json:"selector,omitempty"`
}

// Selects fails for a Service whose endpoints are set by other means.
func (s Service) Selects() (labels.Selector, error) {
	selector, err := labels.Parse(s.Selector)
	if err != nil || selector.Empty() {
		return labels.Nothing(), fmt.Errorf("service %q has no selector to name its pods; select them with -l", s.Name)
	}
	return selector, nil
}

// IsService is false of a custom kind of that name, such as Knative's.
func (r Ref) IsService() bool { return r.Kind == ServiceKind.Kind && r.Group == "" }

func (x *Index) services() (objects []Object) {
	for _, s := range x.Services {
		objects = append(objects, Object{s.Namespace, Ref{Kind: ServiceKind.Kind, Name: s.Name}})
	}
	return unique(objects)
}
