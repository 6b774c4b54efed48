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

// FromPrometheus is how a query for counters went.
type FromPrometheus struct {
	// Store names the one that gave some counters, or is empty.
	Store string
	// Why is the reason that a pod may still have none, and Next the way to change that, if one is known.
	Why, Next string
	// Gap, unless nil, is a doubt about the counters that it gave.
	Gap *snapshot.Gap
	// Absent says that the cluster seems to have no Prometheus.
	Absent bool
}

// question is what a reading is about.
type question struct {
	found snapshot.Found
	// pods are those whose present is measured.
	pods []*snapshot.Pod
	// readPolicy starts the reads that only advice needs. It is nil once they have been started.
	readPolicy func()
	// needsAdmissionData, unless nil, says whether those reads are needed.
	needsAdmissionData func(*snapshot.Snapshot) bool
}

// presentReading is the last part of a reading. It takes the quickest way that can decide: the kubelets' summaries,
// then their counters, then a second reading of those.
type presentReading struct {
	*Reading
	Hooks
	question
	req      request.Request
	kubelets []*kubelet
	// neighborsAsked are the nodes whose pods have been asked for.
	neighborsAsked sets.Set[string]
}

// finishWith waits for the reads that are under way, and then measures the present.
func (r *Reading) finishWith(ctx context.Context, q question, req request.Request, hooks Hooks) (*snapshot.Snapshot, error) {
	p := &presentReading{Reading: r, Hooks: hooks, req: req, question: q, neighborsAsked: sets.New[string]()}
	if p.needsAdmissionData == nil {
		p.startNamespacePolicy()
	}
	s, err := p.Finish(ctx)
	if err != nil {
		return nil, err
	}
	p.readReplicas(ctx, s)
	p.kubelets = kubeletsOf(p.pods)
	if (p.req.Kubelets != request.KubeletNever || p.prefersPrometheus()) && len(p.kubelets) > 0 {
		p.preview(ctx)
		p.progress("Reading throttling and pressure")
	}
	p.readFirst(ctx, s)
	if s, err = p.withNamespacePolicy(ctx); err != nil {
		return nil, err
	}
	wanted := p.Wanted(s, p.pods)
	undecided := p.onKubeletsRead(wanted.SecondReading)
	if len(undecided) == 0 && len(wanted.Neighbors) == 0 {
		return s, nil
	}
	p.readNeighbors(ctx, wanted.Neighbors)
	if len(undecided) > 0 && p.readSecond(ctx, undecided) {
		p.readNeighbors(ctx, p.Wanted(p.snapshot(), p.pods).Neighbors)
	}
	return p.withNamespacePolicy(ctx)
}

func (p *presentReading) startNamespacePolicy() {
	p.readPolicy()
	p.readPolicy = nil
}

// withNamespacePolicy returns the snapshot so far. If that shows trouble, it has the surroundings too.
func (p *presentReading) withNamespacePolicy(ctx context.Context) (*snapshot.Snapshot, error) {
	s, err := p.Finish(ctx)
	if err != nil || p.readPolicy == nil || !p.needsAdmissionData(s) {
		return s, err
	}
	p.startNamespacePolicy()
	return p.Finish(ctx)
}

func (p *presentReading) preview(ctx context.Context) {
	if p.Preview == nil || p.req.Sample > 0 {
		return
	}
	if s, err := p.withNamespacePolicy(ctx); err == nil {
		s.Pending = true
		p.Preview(s, p.found)
	}
}

// readFirst takes all that needs no wait, and leaves a gap for the pods that it cannot reach.
func (p *presentReading) readFirst(ctx context.Context, s *snapshot.Snapshot) {
	switch {
	case len(p.kubelets) == 0:
		return
	case p.prefersPrometheus():
		from := p.askPrometheus(ctx, s, podsOf(p.kubelets))
		p.kubelets = nil
		next := cmp.Or(from.Next, "Check --prometheus, or pass --kubelet=always.")
		p.Facts.AddGap(snapshot.Gap{Topic: snapshot.TopicThrottling, What: throttling, Why: from.Why, Next: next})
		return
	case p.req.Kubelets == request.KubeletNever:
		p.kubelets = nil
		p.Facts.AddGap(snapshot.Gap{
			Topic: snapshot.TopicThrottling, What: throttling,
			Why: "--kubelet=never was given", Next: "Leave that flag out.",
		})
		return
	}
	var from *FromPrometheus
	if p.req.Kubelets == request.KubeletAuto && len(p.kubelets) > maxAutoKubelets {
		from = p.narrowKubelets(ctx, s)
	}
	p.readKubelets(ctx)

	allowed := func(k *kubelet) bool { return !apierrors.IsForbidden(k.failure) }
	denied := slices.DeleteFunc(slices.Clone(p.kubelets), allowed)
	if from == nil && slices.ContainsFunc(podsOf(denied), canBeThrottled) {
		from = new(p.askPrometheus(ctx, s, podsOf(denied)))
	}
	for _, k := range p.kubelets {
		if apierrors.IsForbidden(k.failure) {
			p.Facts.AddGap(from.addTo(kubeletGap(k.node, k.failure)))
		} else if k.failure != nil {
			p.Facts.AddGap(kubeletGap(k.node, k.failure))
		}
	}
}

// narrowKubelets lets Prometheus answer for all pods, and keeps the kubelets that matter most for the rest.
func (p *presentReading) narrowKubelets(ctx context.Context, s *snapshot.Snapshot) *FromPrometheus {
	from := new(p.askPrometheus(ctx, s, podsOf(p.kubelets)))
	if from.Store != "" {
		unlimited := func(pod *snapshot.Pod) bool { return !canBeThrottled(pod) }
		p.kubelets = kubeletsOf(slices.DeleteFunc(p.Wanted(s, p.pods).Counters, unlimited))
	}
	if len(p.kubelets) > maxAutoKubelets {
		sortByNeed(p.kubelets, snapshot.NewIndex(s))
		p.Facts.AddGap(from.addTo(tooManyKubeletsGap(p.kubelets[maxAutoKubelets:])))
		p.kubelets = p.kubelets[:maxAutoKubelets]
	}
	return from
}

func (p *presentReading) askPrometheus(ctx context.Context, s *snapshot.Snapshot, pods []*snapshot.Pod) FromPrometheus {
	from := p.Prometheus(ctx, s, pods)
	p.Facts.Update(func(s *snapshot.Snapshot) { s.Prometheus = from.Store })
	if from.Gap != nil {
		p.Facts.AddGap(*from.Gap)
	}
	return from
}

// addTo adds to a kubelet's gap why Prometheus did not close it. The receiver may be nil.
func (from *FromPrometheus) addTo(gap snapshot.Gap) snapshot.Gap {
	if from != nil && !from.Absent {
		gap.Why += ", and " + from.Why
		gap.Next = cmp.Or(from.Next, gap.Next)
	}
	return gap
}

// readKubelets reads each summary, and then cAdvisor's page only where the summary leaves something open.
func (p *presentReading) readKubelets(ctx context.Context) {
	eachKubelet(p.kubelets, func(k *kubelet) { p.readSummary(ctx, k) })
	open := sets.New(nodeNames(p.Wanted(p.snapshot(), podsOf(p.kubelets)).Counters)...)
	eachKubelet(p.kubelets, func(k *kubelet) {
		if p.needsAllCounters() || !k.summarized || open.Has(k.node) {
			p.readCounters(ctx, k)
		}
	})
}

// onKubeletsRead leaves out the pods whose counters are from Prometheus.
func (p *presentReading) onKubeletsRead(pods []*snapshot.Pod) []*snapshot.Pod {
	read := sets.New(podsOf(p.kubelets)...)
	return slices.DeleteFunc(pods, func(pod *snapshot.Pod) bool { return !read.Has(pod) })
}

// prefersPrometheus reports whether Prometheus takes the place of the kubelets. A sample needs the kubelets themselves.
func (p *presentReading) prefersPrometheus() bool {
	return p.req.PrometheusNamed && p.req.Kubelets != request.KubeletAlways && p.req.Sample == 0
}

// needsAllCounters reports whether later readings will be compared with this one's counters.
func (p *presentReading) needsAllCounters() bool { return p.req.Watch > 0 || p.req.Sample > 0 }
