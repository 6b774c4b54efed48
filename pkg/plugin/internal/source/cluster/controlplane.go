package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// ControlPlaneOptions say what to measure.
type ControlPlaneOptions struct {
	// Only is empty for all components.
	Only         snapshot.Component
	Sample       time.Duration
	ForwardToken bool
}

func (o ControlPlaneOptions) wants(c snapshot.Component) bool { return o.Only == "" || o.Only == c }

// componentPod is a control plane pod with the port of its /metrics, if it is read over a port-forward.
type componentPod struct {
	*snapshot.Pod
	port string
}

// ReadControlPlane measures the components over a window from now.
func (c *Client) ReadControlPlane(ctx context.Context, options ControlPlaneOptions) (*snapshot.Snapshot, error) {
	server, err := get[version.Info](ctx, c, "/version", nil, "")
	_, refused := errors.AsType[*apierrors.StatusError](err)
	onlyVersionLost := errors.Is(err, errGarbage) || refused && !apierrors.IsUnauthorized(err)
	if err != nil && !onlyVersionLost {
		return nil, c.essential("the control plane", err)
	}
	ctx, r := c.begin(ctx)
	defer r.cancel()

	found := r.findComponentPods(ctx)
	processes := r.sampleProcesses(ctx, found, options, cmp.Or(server, &version.Info{}).GitVersion)
	r.facts.Update(func(s *snapshot.Snapshot) { s.ControlPlane = &snapshot.ControlPlane{Processes: processes} })

	// Read last, so that the samples overlap the window and these requests stay out of it.
	var pods []*snapshot.Pod
	for _, pod := range found {
		pods = append(pods, pod.Pod)
	}
	r.readUsageOf(pods)
	r.readNodesOf(ctx, pods)
	r.noteHPAsUnread()
	return r.finish(ctx)
}

// findComponentPods looks where kubeadm and RKE2 put them, then kOps and Talos, then OpenShift.
func (r *reading) findComponentPods(ctx context.Context) (found []componentPod) {
	var names []string
	var openShift []scope
	for _, component := range snapshot.Components {
		names = append(names, string(component))
		openShift = append(openShift, scope{
			namespace: component.OpenShiftNamespace(),
			labels:    fmt.Sprintf("app in (%s,openshift-%[1]s)", component),
		})
	}
	labelled := func(key string) []scope {
		return []scope{{namespace: metav1.NamespaceSystem, labels: key + " in (" + strings.Join(names, ",") + ")"}}
	}
	for _, scopes := range [][]scope{labelled("component"), labelled("k8s-app"), openShift} {
		for _, in := range scopes {
			var pods []componentPod
			err := list(ctx, r.Client, podsAPI, in, func(page *corev1.PodList) error {
				for i := range page.Items {
					if pod := convert.Pod(&page.Items[i]); pod.Component() != "" && !pod.Finished() {
						pods = append(pods, componentPod{pod, securePort(pod.Component(), &page.Items[i])})
					}
				}
				return nil
			})
			if err != nil {
				permission := "list pods in " + in.namespace
				r.facts.AddGap(gapFor(snapshot.TopicControlPlane, snapshot.ComponentPods, permission, err))
				return found
			}
			for _, pod := range pods {
				found = append(found, componentPod{r.facts.AddPod(pod.Pod), pod.port})
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

var securePortFlag = regexp.MustCompile(`--secure-port[= ]["']?([1-9]\d{0,4})\b`)

func securePort(component snapshot.Component, pod *corev1.Pod) string {
	usual := map[snapshot.Component]string{snapshot.ControllerManager: "10257", snapshot.Scheduler: "10259"}[component]
	for _, c := range pod.Spec.Containers {
		match := securePortFlag.FindStringSubmatch(strings.Join(slices.Concat(c.Command, c.Args), " "))
		if match != nil && usual != "" && c.Name == string(component) {
			return match[1]
		}
	}
	return usual
}
