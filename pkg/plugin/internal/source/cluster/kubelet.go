package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cadvisor"
)

// maxAutoKubelets bounds the load of a long list: each page is the whole node, a megabyte or more.
const maxAutoKubelets = 20

const throttling = "throttling"

// kubelet is one node, with those of its pods that were asked about.
type kubelet struct {
	node string
	pods []*snapshot.Pod
	// summarized says that its summary was read.
	summarized bool
	// failure is why it is not asked again.
	failure error
}

// kubeletsOf groups pods by node, in the order of the nodes' names. It leaves out finished pods and those on Windows,
// which have no counters.
func kubeletsOf(pods []*snapshot.Pod) (kubelets []*kubelet) {
	onNode := map[string][]*snapshot.Pod{}
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *snapshot.Pod) bool { return pod.Windows || pod.Finished() })
	for _, pod := range pods {
		onNode[pod.Node] = append(onNode[pod.Node], pod)
	}
	for _, name := range nodeNames(pods) {
		kubelets = append(kubelets, &kubelet{node: name, pods: onNode[name]})
	}
	return kubelets
}

func podsOf(kubelets []*kubelet) (pods []*snapshot.Pod) {
	for _, k := range kubelets {
		pods = append(pods, k.pods...)
	}
	return pods
}

// sortByNeed puts the nodes with limited pods first, by how near those are to their limits. The busier machine breaks
// a tie, and orders the rest.
func sortByNeed(kubelets []*kubelet, facts *snapshot.Index) {
	nearest, busy := map[*kubelet]float64{}, map[*kubelet]float64{}
	for _, k := range kubelets {
		nearest[k] = -1
		for _, pod := range k.pods {
			nearest[k] = max(nearest[k], percentOfLimit(pod))
		}
		if node := facts.Node(k.node); node.Latest() != nil {
			busy[k] = ptr.Deref(cpu.Percent(new(cpu.Millicores(node.Latest().Nanocores)), node.Capacity), 0)
		}
	}
	slices.SortStableFunc(kubelets, func(x, y *kubelet) int {
		return cmp.Or(cmp.Compare(nearest[y], nearest[x]), cmp.Compare(busy[y], busy[x]))
	})
}

// percentOfLimit is that of the part of a pod that is nearest to its limit. It is negative if no limit applies.
func percentOfLimit(pod *snapshot.Pod) float64 {
	nearest := -1.0
	consider := func(usage, limit *int64) {
		if limit != nil {
			nearest = max(nearest, ptr.Deref(cpu.Percent(usage, limit), 0), 0)
		}
	}
	consider(cpu.PodUsage(pod.Latest()), cpu.Limit(&pod.PodSpec))
	for _, c := range pod.LongRunning() {
		consider(cpu.ContainerUsage(pod.Latest(), c.Name), cpu.ContainerLimit(c))
	}
	return nearest
}

func canBeThrottled(pod *snapshot.Pod) bool { return percentOfLimit(pod) >= 0 }

// eachKubelet calls read for those that have not failed, several at a time, and waits for all.
func eachKubelet(kubelets []*kubelet, read func(*kubelet)) {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for _, k := range kubelets {
		if k.failure == nil {
			group.Go(func() error {
				read(k)
				return nil
			})
		}
	}
	_ = group.Wait() // Each kubelet keeps its own failure.
}

// readSummary attaches the pods' pressure. Only a refusal or silence counts as a failure, because cAdvisor's page may
// be served where the summary is not.
func (r *Reading) readSummary(ctx context.Context, k *kubelet) {
	summary, err := r.getSummary(ctx, k.node)
	if err != nil {
		if apierrors.IsForbidden(err) || timedOut(err) {
			k.failure = err
		}
		return
	}
	k.summarized = true
	summary.Attach(k.pods)
	if system := summary.System(); system != (snapshot.SystemUsage{}) {
		r.Facts.AddNode(&snapshot.Node{Name: k.node, System: system})
	}
}

func (c *Client) getSummary(ctx context.Context, node string) (*cadvisor.Summary, error) {
	ctx, cancel := context.WithTimeout(ctx, c.ShortTimeout)
	defer cancel()
	path, query := nodesAPI.path("", node, "proxy", "stats", "summary"), url.Values{"only_cpu_and_memory": {"true"}}
	body, err := c.Request(path, query).SetHeader("Accept", runtime.ContentTypeJSON).Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return cadvisor.ParseSummary(body)
}

func (c *Client) readPage(ctx context.Context, node string, pods []*snapshot.Pod) (*cadvisor.Page, error) {
	ctx, cancel := context.WithTimeout(ctx, c.ShortTimeout)
	defer cancel()
	path := nodesAPI.path("", node, "proxy", "metrics", "cadvisor")
	body, err := c.Request(path, nil).SetHeader("Accept", "text/plain").Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return cadvisor.Parse(body, pods)
}

// readCounters attaches a first reading of the pods' counters.
func (c *Client) readCounters(ctx context.Context, k *kubelet) {
	var page *cadvisor.Page
	if page, k.failure = c.readPage(ctx, k.node, k.pods); k.failure == nil {
		page.Attach(k.pods)
	}
}

// addReading adds the counters that cAdvisor has read since. A failure only costs that reading.
func (c *Client) addReading(ctx context.Context, k *kubelet) {
	if page, err := c.readPage(ctx, k.node, k.pods); err == nil {
		page.Extend(k.pods)
	}
}

func kubeletGap(node string, err error) snapshot.Gap {
	gap := GapFor(snapshot.TopicThrottling, throttling, "get nodes/proxy", err)
	gap.Nodes = []string{node}
	if apierrors.IsForbidden(err) {
		gap.Next = "Ask for that permission, knowing that it also allows exec in every container on the node; " +
			"or pass --prometheus."
	} else {
		gap.Why = "the kubelet could not be read: " + gap.Why
		gap.Next = "Check the node with \"kubectl describe node\"; --kubelet=never skips the wait."
	}
	return gap
}

func tooManyKubeletsGap(unread []*kubelet) snapshot.Gap {
	return snapshot.Gap{
		Topic: snapshot.TopicThrottling,
		Nodes: nodeNames(podsOf(unread)),
		What:  throttling,
		Why: fmt.Sprintf("only %d of the %d nodes were read, to keep the load low",
			maxAutoKubelets, maxAutoKubelets+len(unread)),
		Next: "Pass --prometheus or --kubelet=always, or ask about fewer pods.",
	}
}
