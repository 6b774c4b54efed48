package cluster

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cadvisor"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// KubeletMode says which nodes' kubelets to read.
type KubeletMode string

// The values of --kubelet.
const (
	KubeletAuto   KubeletMode = "auto"
	KubeletAlways KubeletMode = "always"
	KubeletNever  KubeletMode = "never"
	// KubeletReplaced leaves throttling, and its gap, to another source.
	KubeletReplaced KubeletMode = "replaced"
)

// maxAutoKubelets bounds the load of a long list: each page is the whole node, a megabyte or more.
const maxAutoKubelets = 20

const throttling = "throttling"

func (r *reading) readKubelets(ctx context.Context, pods []*snapshot.Pod, mode KubeletMode) {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *snapshot.Pod) bool { return pod.Windows }) // no counters
	names := nodeNames(pods)
	switch {
	case len(names) == 0, mode == KubeletReplaced:
		return
	case mode == KubeletNever:
		r.facts.AddGap(snapshot.Gap{
			Topic: snapshot.TopicThrottling,
			What:  throttling,
			Why:   "--kubelet=never was given",
			Next:  "Leave that flag out.",
		})
		return
	case mode == KubeletAuto && len(names) > maxAutoKubelets:
		r.facts.AddGap(snapshot.Gap{
			Topic: snapshot.TopicThrottling, Nodes: slices.Clone(names[maxAutoKubelets:]), What: throttling,
			Why:  fmt.Sprintf("only %d of the %d nodes were read, to keep the load low", maxAutoKubelets, len(names)),
			Next: "Pass --prometheus or --kubelet=always, or ask about fewer pods.",
		})
		names = names[:maxAutoKubelets]
	}
	onNode := map[string][]*snapshot.Pod{}
	for _, pod := range pods {
		onNode[pod.Node] = append(onNode[pod.Node], pod)
	}
	r.background.Go(func() {
		var group errgroup.Group
		group.SetLimit(parallelReads)
		for _, name := range names {
			group.Go(func() error {
				if err := r.readKubelet(ctx, name, onNode[name]); err != nil {
					r.facts.AddGap(kubeletGap(name, err))
				}
				return nil
			})
		}
		_ = group.Wait() // each failure is a gap
	})
}

func (r *reading) readKubelet(ctx context.Context, node string, pods []*snapshot.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()
	path := nodesAPI.path("", node, "proxy", "metrics", "cadvisor")
	body, err := r.request(path, nil).SetHeader("Accept", "text/plain").Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	page, err := cadvisor.Parse(body, pods)
	if err != nil {
		return err
	}
	r.facts.Update(func(*snapshot.Snapshot) { page.Attach(pods) })
	return nil
}

func kubeletGap(node string, err error) snapshot.Gap {
	gap := gapFor(snapshot.TopicThrottling, throttling, "get nodes/proxy", err)
	gap.Nodes = []string{node}
	if gap.Denied = apierrors.IsForbidden(err); gap.Denied {
		gap.Next = "Ask for that permission, knowing that it also allows exec in every container on the node; " +
			"or pass --prometheus."
	} else {
		gap.Why = "the kubelet could not be read: " + gap.Why
		gap.Next = "Check the node with \"kubectl describe node\"; --kubelet=never skips the wait."
	}
	return gap
}
