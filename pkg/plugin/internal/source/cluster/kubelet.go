package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cadvisor"
)

// maxAutoKubelets limits how many kubelets are read with --kubelet=auto. Each cAdvisor page covers the whole node, and
// takes a megabyte or more.
const maxAutoKubelets = 20

// throttling names what is unknown in a gap about the kubelets' counters.
const throttling = "throttling"

// noLimit is the result of percentOfLimit for a pod without any CPU limit. It sorts below every real percentage.
const noLimit = -1.0

// kubelet is one node to read, with the pods on it that the user asked about.
type kubelet struct {
	node string
	pods []*snapshot.Pod
	// summary waits for the kubelet's /stats/summary. It is nil until that has been requested.
	summary func() (*cadvisor.Summary, error)
	// hasSummary is true if the kubelet's /stats/summary was read.
	hasSummary bool
	// failure is the error of a failed read. A kubelet that has failed is not asked again.
	failure error
}

// kubeletsOf groups pods by node, sorted by the node's name. It omits finished pods and Windows pods, which have no
// counters.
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

// sortByPriority sorts the kubelets so that those most worth reading come first. Nodes with pods that have a CPU limit
// lead, ordered by how close a pod is to its limit. The node's utilization breaks ties, and orders the other nodes.
func sortByPriority(kubelets []*kubelet, facts *snapshot.Index) {
	highest, utilization := map[*kubelet]float64{}, map[*kubelet]float64{}
	for _, k := range kubelets {
		highest[k] = noLimit
		for _, pod := range k.pods {
			highest[k] = max(highest[k], percentOfLimit(pod))
		}
		if node := facts.Node(k.node); node.Latest() != nil {
			utilization[k] = ptr.Deref(cpu.Percent(new(cpu.Millicores(node.Latest().Nanocores)), node.Capacity), 0)
		}
	}
	slices.SortStableFunc(kubelets, func(x, y *kubelet) int {
		return cmp.Or(cmp.Compare(highest[y], highest[x]), cmp.Compare(utilization[y], utilization[x]))
	})
}

// percentOfLimit returns the highest usage, as a percentage of the CPU limit, of the pod or any of its containers. It
// returns noLimit if no limit applies.
func percentOfLimit(pod *snapshot.Pod) float64 {
	highest := noLimit
	consider := func(usage, limit *int64) {
		if limit != nil {
			highest = max(highest, ptr.Deref(cpu.Percent(usage, limit), 0), 0)
		}
	}
	consider(cpu.PodUsage(pod.Latest()), cpu.Limit(&pod.PodSpec))
	for _, c := range pod.LongRunning() {
		consider(cpu.ContainerUsage(pod.Latest(), c.Name), cpu.ContainerLimit(c))
	}
	return highest
}

func canBeThrottled(pod *snapshot.Pod) bool { return percentOfLimit(pod) >= 0 }

// eachKubelet calls read concurrently for each kubelet that has not failed, and waits for all the calls.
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

// requestSummary starts to read the kubelet's summary in the background. It changes no facts.
func (c *Client) requestSummary(ctx context.Context, k *kubelet) {
	summary := sync.OnceValues(func() (*cadvisor.Summary, error) { return c.getSummary(ctx, k.node) })
	k.summary = summary
	go func() { _, _ = summary() }()
}

// readSummary reads the kubelet's /stats/summary and sets the pods' CPU pressure. Only a forbidden request or a timeout
// marks the kubelet as failed, because a kubelet may serve cAdvisor's page even if its summary is broken.
func (r *Reading) readSummary(ctx context.Context, k *kubelet) {
	if k.summary == nil {
		r.requestSummary(ctx, k)
	}
	summary, err := k.summary()
	if err != nil {
		if apierrors.IsForbidden(err) || timedOut(err) {
			k.failure = err
		}
		return
	}
	k.hasSummary, k.summary = true, nil // A summary covers the whole node, and is not needed again.
	summary.Attach(k.pods)
	if system := summary.System(); system != (snapshot.SystemUsage{}) {
		r.Facts.AddNode(&snapshot.Node{Name: k.node, System: system})
	}
}

func (c *Client) getSummary(ctx context.Context, node string) (*cadvisor.Summary, error) {
	ctx, cancel := context.WithTimeout(ctx, c.ShortTimeout)
	defer cancel()
	path := nodesAPI.path("", node, "proxy", "stats", "summary")
	query := url.Values{"only_cpu_and_memory": {"true"}}
	body, err := c.NewRequest(path, query).SetHeader("Accept", runtime.ContentTypeJSON).Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return cadvisor.ParseSummary(body)
}

// getCadvisorPage reads a node's /metrics/cadvisor, and keeps the series of the given pods.
func (c *Client) getCadvisorPage(ctx context.Context, node string, pods []*snapshot.Pod) (*cadvisor.Page, error) {
	ctx, cancel := context.WithTimeout(ctx, c.ShortTimeout)
	defer cancel()
	path := nodesAPI.path("", node, "proxy", "metrics", "cadvisor")
	body, err := c.NewRequest(path, nil).SetHeader("Accept", "text/plain").Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return cadvisor.Parse(body, pods)
}

// readCounters takes the first reading of the pods' CPU counters, and records any failure in k.
func (c *Client) readCounters(ctx context.Context, k *kubelet) {
	page, err := c.getCadvisorPage(ctx, k.node, k.pods)
	k.failure = err
	if err == nil {
		page.Attach(k.pods)
	}
}

// addReading reads the pods' counters again, and appends those that cAdvisor has refreshed. It ignores a failure, which
// loses only this reading.
func (c *Client) addReading(ctx context.Context, k *kubelet) {
	if page, err := c.getCadvisorPage(ctx, k.node, k.pods); err == nil {
		page.Extend(k.pods)
	}
}

func kubeletGap(node string, err error) snapshot.Gap {
	gap := GapFor(snapshot.TopicThrottling, throttling, "get nodes/proxy", err)
	gap.Nodes = []string{node}
	if apierrors.IsForbidden(err) {
		// The permission also allows exec in every container on the node, so nobody is told to ask for it.
		gap.Next = "Pass --prometheus to read it from Prometheus."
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
