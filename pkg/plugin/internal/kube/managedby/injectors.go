package managedby

import "slices"

// Injector adds a container to pods, and takes its settings from annotations of their template.
type Injector struct {
	Name, Container string
	// Mark is an annotation of each pod that it has added to.
	Mark           string
	Request, Limit string
	// MemoryRequest and MemoryLimit are set where any one annotation drops all defaults, so that all must be given.
	MemoryRequest, MemoryLimit string
}

// Meshes are the injectors whose containers no template has.
var Meshes = []Injector{
	{
		Name: "Istio", Container: "istio-proxy", Mark: "sidecar.istio.io/status",
		Request: "sidecar.istio.io/proxyCPU", Limit: "sidecar.istio.io/proxyCPULimit",
		MemoryRequest: "sidecar.istio.io/proxyMemory", MemoryLimit: "sidecar.istio.io/proxyMemoryLimit",
	},
	{
		Name: "Linkerd", Container: "linkerd-proxy", Mark: "linkerd.io/proxy-version",
		Request: "config.linkerd.io/proxy-cpu-request", Limit: "config.linkerd.io/proxy-cpu-limit",
	},
}

var knativeProxy = Injector{
	Name: "Knative", Container: "queue-proxy",
	Request: "queue.sidecar.serving.knative.dev/cpu-resource-request",
	Limit:   "queue.sidecar.serving.knative.dev/cpu-resource-limit",
}

// Injects reports whether a container of that name may be added to a pod whose template lacks it.
func Injects(container string) bool {
	named := func(i Injector) bool { return i.Container == container }
	return slices.ContainsFunc(Meshes, named) || named(knativeProxy)
}

// Mesh returns the one of that name, or nil.
func Mesh(name string) *Injector {
	if i := slices.IndexFunc(Meshes, func(m Injector) bool { return m.Name == name }); i >= 0 {
		return &Meshes[i]
	}
	return nil
}
