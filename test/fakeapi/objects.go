package fakeapi

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var objectPath = regexp.MustCompile(`^/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+))?/([a-z]+)(?:/([^/]+))?$`)

// standardKinds maps each resource that the server always has, even with no objects, to its kind.
var standardKinds = map[string]string{
	"v1/events":            "Event",
	"v1/limitranges":       "LimitRange",
	"v1/resourcequotas":    "ResourceQuota",
	"v1/namespaces":        "Namespace",
	"v1/nodes":             "Node",
	"v1/pods":              "Pod",
	"v1/services":          "Service",
	"apps/v1/daemonsets":   "DaemonSet",
	"apps/v1/deployments":  "Deployment",
	"apps/v1/replicasets":  "ReplicaSet",
	"apps/v1/statefulsets": "StatefulSet",

	"autoscaling/v2/horizontalpodautoscalers": "HorizontalPodAutoscaler",
	"metrics.k8s.io/v1beta1/nodes":            "NodeMetrics",
	"metrics.k8s.io/v1beta1/pods":             "PodMetrics",
}

// selection holds the objects that a URL asks for.
type selection struct {
	kind    schema.GroupVersionKind
	isList  bool
	objects []object
}

// ServeObjects responds to a get or a list from the server's objects. It bypasses all interceptors.
func (s *Server) ServeObjects(w http.ResponseWriter, r *http.Request) {
	found, sendError := s.find(r.URL)
	switch {
	case sendError != nil:
		sendError(w, r)
	case found.isList:
		s.servePage(w, r, found)
	default:
		respond(w, r, http.StatusOK, found.objects[0].typed.DeepCopyObject())
	}
}

// find returns the objects that a URL selects. If the request must fail, it returns a handler that sends the error.
func (s *Server) find(address *url.URL) (found selection, sendError http.HandlerFunc) {
	match := objectPath.FindStringSubmatch(address.Path)
	if match == nil {
		return found, Status(http.StatusNotFound)
	}
	apiVersion, namespace, plural, name := match[1]+match[2], match[3], match[4], match[5]
	byLabel, labelErr := labels.Parse(address.Query().Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(address.Query().Get("fieldSelector"))
	if labelErr != nil || fieldErr != nil {
		return found, Status(http.StatusBadRequest)
	}
	found = selection{kind: s.kindOf(apiVersion, plural), isList: name == ""}
	for _, o := range s.objects {
		inPath := (namespace == "" || namespace == o.GetNamespace()) && (name == "" || name == o.GetName())
		if inPath && o.GroupVersionKind() == found.kind && o.matches(byLabel, byField) {
			found.objects = append(found.objects, o)
		}
	}
	if found.kind.Empty() || !found.isList && len(found.objects) == 0 {
		return found, Status(http.StatusNotFound)
	}
	return found, nil
}

// kindOf returns the kind of a resource, or the zero value if the server does not have that resource.
func (s *Server) kindOf(apiVersion, plural string) schema.GroupVersionKind {
	if kind, ok := standardKinds[apiVersion+"/"+plural]; ok {
		return schema.FromAPIVersionAndKind(apiVersion, kind)
	}
	i := slices.IndexFunc(s.objects, func(o object) bool {
		return o.GetAPIVersion() == apiVersion && strings.ToLower(o.GetKind())+"s" == plural
	})
	if i < 0 {
		return schema.GroupVersionKind{}
	}
	return s.objects[i].GroupVersionKind()
}

func (o object) matches(byLabel labels.Selector, byField fields.Selector) bool {
	values := fields.Set{}
	for _, requirement := range byField.Requirements() {
		path := strings.Split(requirement.Field, ".")
		values[requirement.Field], _, _ = unstructured.NestedString(o.Object, path...)
	}
	return byLabel.Matches(labels.Set(o.GetLabels())) && byField.Matches(values)
}
