package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// reader reads the control plane of a live cluster into a snapshot.
type reader struct {
	*cluster.Reading
	options Options
	// serverVersion is the API server's git version. It is empty if the version could not be read.
	serverVersion string
	pods          []componentPod
}

// componentPod is the pod of a control plane component.
type componentPod struct {
	*snapshot.Pod
	// port is the port that serves /metrics. It is empty unless the component is scraped over a port-forward.
	port string
}

// read measures the components over a window that starts now.
func read(ctx context.Context, client *cluster.Client, options Options) (*snapshot.Snapshot, error) {
	// The version is optional, but an unreachable server or rejected credentials would fail every other read too.
	server, err := client.ServerVersion(ctx)
	_, isStatus := errors.AsType[*apierrors.StatusError](err)
	onlyVersionLost := errors.Is(err, cluster.ErrUnexpectedResponse) || isStatus && !apierrors.IsUnauthorized(err)
	if err != nil && !onlyVersionLost {
		return nil, client.FatalError("the control plane", err)
	}
	ctx, reading := client.StartReading(ctx)
	defer reading.Cancel()

	r := &reader{Reading: reading, options: options, serverVersion: cmp.Or(server, &version.Info{}).GitVersion}
	r.pods = r.findComponentPods(ctx)
	processes := r.sampleProcesses(ctx)
	r.Facts.Update(func(s *snapshot.Snapshot) { s.ControlPlane = &snapshot.ControlPlane{Processes: processes} })

	// The usage and the nodes are read last, so that the metrics API's samples overlap the window and these requests do
	// not count as load in it.
	var pods []*snapshot.Pod
	for _, pod := range r.pods {
		pods = append(pods, pod.Pod)
	}
	r.ReadUsageOf(pods)
	r.ReadNodesOf(ctx, pods)
	r.AddHPAsUnreadGap()
	return r.Finish(ctx)
}

// findComponentPods returns the components' pods, and adds them to the snapshot. It tries the labels of kubeadm and
// RKE2 first, then the labels of kOps and Talos, and then OpenShift's namespaces.
func (r *reader) findComponentPods(ctx context.Context) (found []componentPod) {
	var names []string
	var openShift []cluster.Scope
	for _, kind := range snapshot.Components {
		names = append(names, string(kind))
		openShift = append(openShift, cluster.Scope{
			Namespace:     kind.OpenShiftNamespace(),
			LabelSelector: fmt.Sprintf("app in (%s,openshift-%[1]s)", kind),
		})
	}
	labelled := func(key string) []cluster.Scope {
		selector := key + " in (" + strings.Join(names, ",") + ")"
		return []cluster.Scope{{Namespace: metav1.NamespaceSystem, LabelSelector: selector}}
	}
	for _, scopes := range [][]cluster.Scope{labelled("component"), labelled("k8s-app"), openShift} {
		for _, scope := range scopes {
			var pods []componentPod
			err := r.ListPodPages(ctx, scope, func(page *corev1.PodList) error {
				for i := range page.Items {
					if pod := convert.Pod(&page.Items[i]); pod.Component() != "" && !pod.Finished() {
						pods = append(pods, componentPod{pod, securePort(pod.Component(), &page.Items[i])})
					}
				}
				return nil
			})
			if err != nil {
				permission := "list pods in " + scope.Namespace
				r.Facts.AddGap(cluster.GapFor(snapshot.TopicControlPlane, snapshot.ComponentPods, permission, err))
				return found
			}
			for _, pod := range pods {
				found = append(found, componentPod{r.Facts.AddPod(pod.Pod), pod.port})
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

var securePortFlag = lazyregexp.New(`--secure-port[= ]["']?([1-9]\d{0,4})\b`)

// defaultSecurePorts has the default port of each component that is scraped over a port-forward.
var defaultSecurePorts = map[snapshot.Component]string{snapshot.ControllerManager: "10257", snapshot.Scheduler: "10259"}

// securePort returns the pod's --secure-port, or else the component's default port. It returns an empty string for a
// component that is not scraped over a port-forward.
func securePort(kind snapshot.Component, pod *corev1.Pod) string {
	defaultPort := defaultSecurePorts[kind]
	for _, c := range pod.Spec.Containers {
		match := securePortFlag().FindStringSubmatch(strings.Join(slices.Concat(c.Command, c.Args), " "))
		if match != nil && defaultPort != "" && c.Name == string(kind) {
			return match[1]
		}
	}
	return defaultPort
}
