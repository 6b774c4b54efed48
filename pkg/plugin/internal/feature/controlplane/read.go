package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// Options say what to measure.
type Options struct {
	// Only is empty for all components.
	Only         snapshot.Component
	Sample       time.Duration
	ForwardToken bool
}

func (o Options) wants(c snapshot.Component) bool { return o.Only == "" || o.Only == c }

// componentPod is a control plane pod with the port of its /metrics, if it is read over a port-forward.
type componentPod struct {
	*snapshot.Pod
	port string
}

// Read measures the components over a window from now.
func Read(ctx context.Context, c *cluster.Client, options Options) (*snapshot.Snapshot, error) {
	server, err := cluster.Get[version.Info](ctx, c, "/version", nil, "")
	_, refused := errors.AsType[*apierrors.StatusError](err)
	onlyVersionLost := errors.Is(err, cluster.ErrUnexpectedAnswer) || refused && !apierrors.IsUnauthorized(err)
	if err != nil && !onlyVersionLost {
		return nil, c.Essential("the control plane", err)
	}
	ctx, r := c.Begin(ctx)
	defer r.Cancel()

	found := findComponentPods(ctx, r)
	processes := sampleProcesses(ctx, r, found, options, cmp.Or(server, &version.Info{}).GitVersion)
	r.Facts.Update(func(s *snapshot.Snapshot) { s.ControlPlane = &snapshot.ControlPlane{Processes: processes} })

	// Read last, so that the samples overlap the window and these requests stay out of it.
	var pods []*snapshot.Pod
	for _, pod := range found {
		pods = append(pods, pod.Pod)
	}
	r.ReadUsageOf(pods)
	r.ReadNodesOf(ctx, pods)
	r.NoteHPAsUnread()
	return r.Finish(ctx)
}

// findComponentPods looks where kubeadm and RKE2 put them, then kOps and Talos, then OpenShift.
func findComponentPods(ctx context.Context, r *cluster.Reading) (found []componentPod) {
	var names []string
	var openShift []cluster.Scope
	for _, component := range snapshot.Components {
		names = append(names, string(component))
		openShift = append(openShift, cluster.Scope{
			Namespace:     component.OpenShiftNamespace(),
			LabelSelector: fmt.Sprintf("app in (%s,openshift-%[1]s)", component),
		})
	}
	labelled := func(key string) []cluster.Scope {
		return []cluster.Scope{{Namespace: metav1.NamespaceSystem, LabelSelector: key + " in (" + strings.Join(names, ",") + ")"}}
	}
	for _, scopes := range [][]cluster.Scope{labelled("component"), labelled("k8s-app"), openShift} {
		for _, in := range scopes {
			var pods []componentPod
			err := cluster.List(ctx, r.Client, cluster.PodsAPI, in, func(page *corev1.PodList) error {
				for i := range page.Items {
					if pod := convert.Pod(&page.Items[i]); pod.Component() != "" && !pod.Finished() {
						pods = append(pods, componentPod{pod, securePort(pod.Component(), &page.Items[i])})
					}
				}
				return nil
			})
			if err != nil {
				permission := "list pods in " + in.Namespace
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

func securePort(component snapshot.Component, pod *corev1.Pod) string {
	usual := map[snapshot.Component]string{snapshot.ControllerManager: "10257", snapshot.Scheduler: "10259"}[component]
	for _, c := range pod.Spec.Containers {
		match := securePortFlag().FindStringSubmatch(strings.Join(slices.Concat(c.Command, c.Args), " "))
		if match != nil && usual != "" && c.Name == string(component) {
			return match[1]
		}
	}
	return usual
}
