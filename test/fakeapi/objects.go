package fakeapi

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// pageSize is small, so that every list of a few objects takes several pages.
const pageSize = 3

var objectPath = regexp.MustCompile(`^/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+))?/([a-z]+)(?:/([^/]+))?$`)

// kinds are the collections that exist even when they are empty.
var kinds = map[string]string{
	"v1/pods": "Pod", "v1/nodes": "Node", "v1/events": "Event", "v1/namespaces": "Namespace",
	"apps/v1/deployments": "Deployment", "apps/v1/statefulsets": "StatefulSet", "apps/v1/daemonsets": "DaemonSet",
	"autoscaling/v2/horizontalpodautoscalers": "HorizontalPodAutoscaler",
	"metrics.k8s.io/v1beta1/pods":             "PodMetrics", "metrics.k8s.io/v1beta1/nodes": "NodeMetrics",
}

// ServeObjects is the answer without a fault.
func (s *Server) ServeObjects(w http.ResponseWriter, r *http.Request) {
	match := objectPath.FindStringSubmatch(r.URL.Path)
	if match == nil {
		Status(http.StatusNotFound)(w, r)
		return
	}
	apiVersion, namespace, plural, name := match[1]+match[2], match[3], match[4], match[5]
	kind := kinds[apiVersion+"/"+plural]
	var list unstructured.UnstructuredList
	for _, object := range s.objects {
		if object.GetAPIVersion() != apiVersion || object.GetKind() != kind && strings.ToLower(object.GetKind())+"s" != plural {
			continue
		}
		kind = object.GetKind()
		if (namespace == "" || namespace == object.GetNamespace()) && (name == "" || name == object.GetName()) && selected(r, object) {
			list.Items = append(list.Items, *object)
		}
	}
	switch {
	case kind == "", name != "" && len(list.Items) == 0:
		Status(http.StatusNotFound)(w, r)
	case name != "":
		_ = json.NewEncoder(w).Encode(&list.Items[0])
	default:
		list.SetAPIVersion(apiVersion)
		list.SetKind(kind + "List")
		from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		if list.Items = list.Items[from:]; len(list.Items) > pageSize && r.URL.Query().Has("limit") {
			list.Items = list.Items[:pageSize]
			list.SetContinue(strconv.Itoa(from + pageSize))
		}
		_ = json.NewEncoder(w).Encode(&list)
	}
}

func selected(r *http.Request, object *unstructured.Unstructured) bool {
	byLabel, labelErr := labels.Parse(r.URL.Query().Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	if labelErr != nil || fieldErr != nil {
		return false
	}
	values := fields.Set{}
	for _, requirement := range byField.Requirements() {
		values[requirement.Field], _, _ = unstructured.NestedString(object.Object, strings.Split(requirement.Field, ".")...)
	}
	return byLabel.Matches(labels.Set(object.GetLabels())) && byField.Matches(values)
}
