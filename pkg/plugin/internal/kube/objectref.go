// Package kube has what the packages below it share. Those repeat Kubernetes' own arithmetic, and do no I/O.
package kube

import "strings"

// ObjectRef identifies an object in a cluster. It is the type to compare objects by, and to key maps with. It has no
// API group, because a reference often leaves that out or uses an old one: "extensions" and "apps" Deployments are
// the same objects.
type ObjectRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Title returns the reference as it reads in a heading, such as "Deployment shop/api".
func (o ObjectRef) Title() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}
