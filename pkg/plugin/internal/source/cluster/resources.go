package cluster

import (
	"fmt"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// resource identifies an API resource, such as pods or deployments.apps.
type resource struct {
	group, version, plural, kind string
}

var (
	podsAPI        = resource{"", "v1", "pods", "Pod"}
	nodesAPI       = resource{"", "v1", "nodes", "Node"}
	eventsAPI      = resource{"", "v1", "events", "Event"}
	podMetricsAPI  = resource{"metrics.k8s.io", "v1beta1", "pods", "PodMetrics"}
	nodeMetricsAPI = resource{"metrics.k8s.io", "v1beta1", "nodes", "NodeMetrics"}
)

// builtIn returns the resource of a built-in kind.
func builtIn(kind snapshot.BuiltIn) resource {
	return resource{kind.Group, kind.Version, kind.Plural, kind.Kind}
}

// path returns the URL path of the resource in a namespace, or across the cluster if namespace is empty. suffix holds
// further path elements, such as an object's name and a subresource.
func (r resource) path(namespace string, suffix ...string) string {
	parts := []string{"/apis", r.group, r.version}
	if r.group == "" {
		parts[0] = "/api"
	}
	if namespace != "" {
		parts = append(parts, "namespaces", safeSegment(namespace))
	}
	parts = append(parts, r.plural)
	for _, name := range suffix {
		parts = append(parts, safeSegment(name))
	}
	return path.Join(parts...)
}

// safeSegment replaces what would let a name reach another URL path: a slash, or a name that is only dots. It never
// changes a valid object name.
func safeSegment(name string) string {
	if strings.Trim(name, ".") == "" {
		return "_"
	}
	return strings.ReplaceAll(name, "/", "_")
}

// String returns the name of the resource as RBAC and kubectl write it.
func (r resource) String() string {
	return schema.GroupResource{Group: r.group, Resource: r.plural}.String()
}

func (r resource) ref(name string) snapshot.Ref {
	return snapshot.Ref{Group: r.group, Kind: r.kind, Name: name}
}

// typeMeta returns the apiVersion and kind, which the API server omits from the items of a list.
func (r resource) typeMeta() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: path.Join(r.group, r.version), Kind: r.kind}
}

// resourceOf returns the resource that serves a reference's kind. Like the HPA controller, it ignores the reference's
// version.
func (c *Client) resourceOf(ref snapshot.Ref) (resource, error) {
	if kind, ok := snapshot.BuiltInOf(ref); ok {
		return builtIn(kind), nil
	}
	if api, ok := customWorkloadAPIOf(ref); ok {
		return api, nil
	}
	mapper, err := c.mapper()
	if err != nil {
		return resource{}, err
	}
	mapping, err := mapper.RESTMapping(schema.GroupKind{Group: ref.Group, Kind: ref.Kind})
	if err != nil {
		return resource{}, err
	}
	return resource{ref.Group, mapping.Resource.Version, mapping.Resource.Resource, ref.Kind}, nil
}

// resourceNamed returns the resource for the TYPE of a TYPE/NAME argument.
func (c *Client) resourceNamed(typed string) (resource, error) {
	if kind, ok := snapshot.BuiltInNamed(typed); ok {
		return builtIn(kind), nil
	}
	if snapshot.ServiceKind.Named(typed) {
		return servicesAPI, nil
	}
	mapper, err := c.mapper()
	if err != nil {
		return resource{}, c.FatalError("the API's resource types", err)
	}
	versioned, plain := schema.ParseResourceArg(strings.ToLower(typed))
	kind, err := mapper.KindFor(plain.WithVersion(""))
	if err != nil && versioned != nil {
		kind, err = mapper.KindFor(*versioned)
	}
	if isUnknownKind(err) {
		return resource{}, fmt.Errorf("the server has no resource type %q", typed)
	}
	if err != nil {
		return resource{}, c.FatalError("the API's resource types", err)
	}
	return c.resourceOf(snapshot.Ref{Group: kind.Group, Kind: kind.Kind})
}
