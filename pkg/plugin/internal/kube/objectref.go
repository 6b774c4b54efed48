// Package kube holds the types that its subpackages share. The subpackages know how Kubernetes and the tools around
// it behave, and do no I/O.
package kube

import "strings"

// ObjectRef identifies an object in a cluster. Use it to match a reference with its object. It has no API group,
// because a reference often omits the group or uses an old one: "extensions" and "apps" Deployments are the same
// objects.
type ObjectRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Title returns the reference as it reads in a heading, such as "Deployment shop/api".
func (o ObjectRef) Title() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}
