package cluster

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// PrometheusResult is the outcome of asking Prometheus for the pods' counters.
type PrometheusResult struct {
	// Store names the Prometheus that provided counters. It is empty if no pod got any.
	Store string
	// Why explains why a pod may still have no counters. Next says what the user can do about that, if anything is
	// known.
	Why, Next string
	// Gap, unless nil, is a caveat about the counters that Prometheus provided.
	Gap *snapshot.Gap
	// Absent is true if the cluster seems to have no Prometheus.
	Absent bool
}

// readSubject holds the objects that a reading is about, and how to read their namespace's policy.
type readSubject struct {
	found snapshot.Found
	// pods are the pods whose current throttling and pressure are measured.
	pods []*snapshot.Pod
	// readPolicy starts to read the namespace policy, which only advice needs. It is set to nil once it was called.
	readPolicy func()
	// needsNamespacePolicy reports whether readPolicy must be called. If it is nil, readPolicy is always called.
	needsNamespacePolicy func(*snapshot.Snapshot) bool
}

// presentReading is the last phase of a reading, which measures current throttling and CPU pressure. It stops at the
// cheapest source that gives an answer: first the kubelets' summaries, then cAdvisor's counters, and then a second
// reading of those counters.
type presentReading struct {
	*Reading
	Hooks
	readSubject
	req      request.Request
	kubelets []*kubelet
	// neighborNodes are the nodes whose pods readNeighbors has already requested.
	neighborNodes sets.Set[string]
}

// finishWithPresent waits for the reads in progress, measures the pods' current throttling and CPU pressure, and
// returns the complete snapshot.
func (r *Reading) finishWithPresent(
	ctx context.Context, subject readSubject, req request.Request, hooks Hooks,
) (*snapshot.Snapshot, error) {
	p := &presentReading{Reading: r, Hooks: hooks, req: req, readSubject: subject, neighborNodes: sets.New[string]()}
	if p.needsNamespacePolicy == nil {
		p.startNamespacePolicy()
	}
	p.kubelets = kubeletsOf(p.pods)
	p.requestSummaries(ctx)
	s, err := p.Finish(ctx)
	if err != nil {
		return nil, err
	}
	p.readReplicas(ctx, s)
	if (p.req.Kubelets != request.KubeletNever || p.prefersPrometheus()) && len(p.kubelets) > 0 {
		p.preview(ctx)
		p.progress("Reading throttling and pressure")
	}
	p.readFirst(ctx, s)
	if s, err = p.withNamespacePolicy(ctx); err != nil {
		return nil, err
	}
	wanted := p.FurtherReads(s, p.pods)
	undecided := p.podsReadFromKubelets(wanted.SecondReading)
	if len(undecided) == 0 && len(wanted.Neighbors) == 0 {
		return s, nil
	}
	p.readNeighbors(ctx, wanted.Neighbors)
	if len(undecided) > 0 {
		waited := p.readSecond(ctx, undecided)
		if waited {
			p.readNeighbors(ctx, p.FurtherReads(p.snapshot(), p.pods).Neighbors)
		}
	}
	return p.withNamespacePolicy(ctx)
}

// requestSummaries starts to read the kubelets' summaries beside the other reads, if it is already certain that all of
// them will be read. It does not if there is a preview, which they would delay.
func (p *presentReading) requestSummaries(ctx context.Context) {
	readsAll := p.req.Kubelets != request.KubeletNever && !p.prefersPrometheus() && len(p.kubelets) <= maxAutoKubelets
	if !readsAll || p.Preview != nil {
		return
	}
	for _, k := range p.kubelets {
		p.requestSummary(ctx, k)
	}
}

func (p *presentReading) startNamespacePolicy() {
	p.readPolicy()
	p.readPolicy = nil
}

// withNamespacePolicy waits for the background reads and returns the snapshot so far. If that snapshot shows a problem
// that needs the namespace policy, it reads the policy first.
func (p *presentReading) withNamespacePolicy(ctx context.Context) (*snapshot.Snapshot, error) {
	s, err := p.Finish(ctx)
	if err != nil || p.readPolicy == nil || !p.needsNamespacePolicy(s) {
		return s, err
	}
	p.startNamespacePolicy()
	return p.Finish(ctx)
}

// preview passes the snapshot so far to the Preview hook, marked as pending. It does nothing with --sample.
func (p *presentReading) preview(ctx context.Context) {
	if p.Preview == nil || p.req.Sample > 0 {
		return
	}
	if s, err := p.withNamespacePolicy(ctx); err == nil {
		s.Pending = true
		p.Preview(s, p.found)
	}
}

// readFirst takes the first reading from the kubelets or from Prometheus, without waiting for cAdvisor to refresh. It
// adds a gap for the pods that it cannot measure.
func (p *presentReading) readFirst(ctx context.Context, s *snapshot.Snapshot) {
	switch {
	case len(p.kubelets) == 0:
		return
	case p.prefersPrometheus():
		result := p.askPrometheus(ctx, s, podsOf(p.kubelets))
		p.kubelets = nil
		next := cmp.Or(result.Next, "Check --prometheus, or pass --kubelet=always.")
		p.Facts.AddGap(snapshot.Gap{Topic: snapshot.TopicThrottling, What: throttling, Why: result.Why, Next: next})
		return
	case p.req.Kubelets == request.KubeletNever:
		p.kubelets = nil
		p.Facts.AddGap(snapshot.Gap{
			Topic: snapshot.TopicThrottling, What: throttling,
			Why: "--kubelet=never was given", Next: "Leave that flag out.",
		})
		return
	}
	var result *PrometheusResult
	if p.req.Kubelets == request.KubeletAuto && len(p.kubelets) > maxAutoKubelets {
		result = p.narrowKubelets(ctx, s)
	}
	p.readKubelets(ctx)

	allowed := func(k *kubelet) bool { return !apierrors.IsForbidden(k.failure) }
	denied := slices.DeleteFunc(slices.Clone(p.kubelets), allowed)
	if result == nil && slices.ContainsFunc(podsOf(denied), canBeThrottled) {
		result = new(p.askPrometheus(ctx, s, podsOf(denied)))
	}
	for _, k := range p.kubelets {
		if apierrors.IsForbidden(k.failure) {
			p.Facts.AddGap(result.addTo(kubeletGap(k.node, k.failure)))
		} else if k.failure != nil {
			p.Facts.AddGap(kubeletGap(k.node, k.failure))
		}
	}
}

// narrowKubelets cuts the kubelets down to maxAutoKubelets. It first asks Prometheus about all pods, and then keeps the
// most important kubelets of the pods that still need counters.
func (p *presentReading) narrowKubelets(ctx context.Context, s *snapshot.Snapshot) *PrometheusResult {
	result := new(p.askPrometheus(ctx, s, podsOf(p.kubelets)))
	if result.Store != "" {
		unlimited := func(pod *snapshot.Pod) bool { return !canBeThrottled(pod) }
		p.kubelets = kubeletsOf(slices.DeleteFunc(p.FurtherReads(s, p.pods).Counters, unlimited))
	}
	if len(p.kubelets) > maxAutoKubelets {
		sortByPriority(p.kubelets, snapshot.NewIndex(s))
		p.Facts.AddGap(result.addTo(tooManyKubeletsGap(p.kubelets[maxAutoKubelets:])))
		p.kubelets = p.kubelets[:maxAutoKubelets]
	}
	return result
}

func (p *presentReading) askPrometheus(
	ctx context.Context, s *snapshot.Snapshot, pods []*snapshot.Pod,
) PrometheusResult {
	result := p.Prometheus(ctx, s, pods)
	p.Facts.Update(func(s *snapshot.Snapshot) { s.Prometheus = result.Store })
	if result.Gap != nil {
		p.Facts.AddGap(*result.Gap)
	}
	return result
}

// addTo returns a kubelet's gap, extended by the reason why Prometheus could not close it. The receiver may be nil.
func (result *PrometheusResult) addTo(gap snapshot.Gap) snapshot.Gap {
	if result != nil && !result.Absent {
		gap.Why += ", and " + result.Why
		gap.Next = cmp.Or(result.Next, gap.Next)
	}
	return gap
}

// readKubelets reads each kubelet's summary. It then reads the much larger cAdvisor page only from the kubelets whose
// summary is not enough.
func (p *presentReading) readKubelets(ctx context.Context) {
	eachKubelet(p.kubelets, func(k *kubelet) { p.readSummary(ctx, k) })
	needCounters := sets.New(nodeNames(p.FurtherReads(p.snapshot(), podsOf(p.kubelets)).Counters)...)
	eachKubelet(p.kubelets, func(k *kubelet) {
		if p.needsAllCounters() || !k.hasSummary || needCounters.Has(k.node) {
			p.readCounters(ctx, k)
		}
	})
}

// podsReadFromKubelets returns the pods whose kubelet was read directly, and omits those whose counters came from
// Prometheus.
func (p *presentReading) podsReadFromKubelets(pods []*snapshot.Pod) []*snapshot.Pod {
	read := sets.New(podsOf(p.kubelets)...)
	return slices.DeleteFunc(pods, func(pod *snapshot.Pod) bool { return !read.Has(pod) })
}

// prefersPrometheus reports whether Prometheus is read instead of the kubelets. --sample always needs the kubelets.
func (p *presentReading) prefersPrometheus() bool {
	return p.req.PrometheusNamed && p.req.Kubelets != request.KubeletAlways && p.req.Sample == 0
}

// needsAllCounters reports whether every pod needs counters, because --watch or --sample compares later readings with
// them.
func (p *presentReading) needsAllCounters() bool { return p.req.Watch > 0 || p.req.Sample > 0 }

// readReplicas starts to read the other replicas of each busy pod that the user named, so that the pod can be compared
// with them. A failure adds no gap, because the checks simply do not name a cause that they do not know.
func (p *presentReading) readReplicas(ctx context.Context, s *snapshot.Snapshot) {
	var named []*snapshot.Pod
	for _, group := range p.found.Groups {
		if group.Named && group.Kind == snapshot.PodKind.Kind {
			named = append(named, group.Pods...)
		}
	}
	if len(named) == 0 || len(named) > maxSingleReads {
		return
	}
	index := snapshot.NewIndex(s)
	for _, pod := range p.FurtherReads(s, named).Replicas {
		selector := pod.RevisionSelector()
		if w := index.Workload(pod.Workload().In(pod.Namespace)); w != nil && w.Selector != "" {
			selector = w.Selector
		}
		replicas := snapshot.List{Of: snapshot.ListedPods, Namespace: pod.Namespace, Selector: selector}
		if selector != "" && s.Covering(replicas) == nil {
			p.startOptional(ctx, func(ctx context.Context) {
				_, _ = p.listPods(ctx, Scope{Namespace: pod.Namespace, LabelSelector: selector})
			})
		}
	}
}
