package cluster

import (
	"fmt"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// resource is a collection in the API.
type resource struct {
	group, version, plural, kind string
}

var (
	PodsAPI        = resource{"", "v1", "pods", "Pod"}
	nodesAPI       = resource{"", "v1", "nodes", "Node"}
	eventsAPI      = resource{"", "v1", "events", "Event"}
	podMetricsAPI  = resource{"metrics.k8s.io", "v1beta1", "pods", "PodMetrics"}
	nodeMetricsAPI = resource{"metrics.k8s.io", "v1beta1", "nodes", "NodeMetrics"}
)

func builtIn(kind snapshot.BuiltIn) resource {
	return resource{kind.Group, kind.Version, kind.Plural, kind.Kind}
}

func (r resource) path(namespace string, below ...string) string {
	parts := []string{"/apis", r.group, r.version}
	if r.group == "" {
		parts[0] = "/api"
	}
	if namespace != "" {
		parts = append(parts, "namespaces", segment(namespace))
	}
	parts = append(parts, r.plural)
	for _, name := range below {
		parts = append(parts, segment(name))
	}
	return path.Join(parts...)
}

// segment keeps a name from reaching another path. No object has a name that it changes.
func segment(name string) string {
	if strings.Trim(name, ".") == "" {
		return "_"
	}
	return strings.ReplaceAll(name, "/", "_")
}

// String is the resource as RBAC and kubectl name it.
func (r resource) String() string {
	return schema.GroupResource{Group: r.group, Resource: r.plural}.String()
}

func (r resource) ref(name string) snapshot.Ref {
	return snapshot.Ref{Group: r.group, Kind: r.kind, Name: name}
}

// typeMeta is for the items of a list, which lack it.
func (r resource) typeMeta() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: path.Join(r.group, r.version), Kind: r.kind}
}

// resourceOf finds where a reference's kind is served. Like the HPA controller, it ignores the version.
func (c *Client) resourceOf(ref snapshot.Ref) (resource, error) {
	if kind, ok := snapshot.BuiltInOf(ref); ok {
		return builtIn(kind), nil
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

// resourceNamed resolves the TYPE of a TYPE/NAME.
func (c *Client) resourceNamed(typed string) (resource, error) {
	if kind, ok := snapshot.BuiltInNamed(typed); ok {
		return builtIn(kind), nil
	} else if snapshot.ServiceKind.Named(typed) {
		return servicesAPI, nil
	}
	mapper, err := c.mapper()
	if err != nil {
		return resource{}, c.Essential("the API's resource types", err)
	}
	versioned, plain := schema.ParseResourceArg(strings.ToLower(typed))
	kind, err := mapper.KindFor(plain.WithVersion(""))
	if err != nil && versioned != nil {
		kind, err = mapper.KindFor(*versioned)
	}
	if isUnknownKind(err) {
		return resource{}, fmt.Errorf("the server has no resource type %q", typed)
	} else if err != nil {
		return resource{}, c.Essential("the API's resource types", err)
	}
	return c.resourceOf(snapshot.Ref{Group: kind.Group, Kind: kind.Kind})
}
