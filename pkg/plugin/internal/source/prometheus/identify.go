package prometheus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// These are the parts of the query that identifies the cluster.
const (
	usagePart     = "usage"
	statePart     = "state"
	strangersPart = "strangers"
)

// mostWitnesses is how many of our pods, and how many series of other pods, a store is asked about.
const mostWitnesses = 20

// settledAge is the age from which any store has scraped a pod.
const settledAge = 10 * time.Minute

var (
	// podUID finds a pod's UID in a cgroup's path. The systemd driver writes its dashes as underscores.
	podUID = lazyregexp.New(`pod([0-9a-f][0-9a-f_-]{31,35})`)

	errOtherPods = errors.New("its pods of these names are another cluster's, since their UIDs differ")
)

// witnesses are the series that a store has now for one workload's name.
type witnesses struct {
	// usage and state are those of our pods, from cAdvisor and from kube-state-metrics.
	usage, state model.Vector
	// strangers are cAdvisor's series of pods that are not ours.
	strangers model.Vector
}

// Identify narrows the store to the cluster that the subjects run in, by the labels on the series of their pods.
func (s *Store) Identify(ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject) {
	s.learnSyntax(ctx, facts.CapturedAt)
	subject, pods := bestWitness(facts, subjects)
	if len(pods) == 0 {
		return
	}
	w, err := s.readWitnesses(ctx, facts, subject, pods)
	if s.unusable = err; err != nil || len(w.usage) == 0 {
		return
	}
	// Google's store puts these two labels on every series.
	s.rebases = w.usage[0].Metric["project_id"] != "" && w.usage[0].Metric["location"] != ""
	var found []string
	for _, label := range w.clusterLabels() {
		if !slices.Contains(s.Matchers, Matcher{label.name, "=", label.value}) {
			s.Matchers = append(s.Matchers, label.matcher())
			found = append(found, label.String())
		}
	}
	if len(found) > 0 {
		s.Label += " (" + strings.Join(found, ", ") + ")"
	}
	s.learnSyntax(ctx, facts.CapturedAt)
}

// bestWitness picks a subject with running pods, oldest first. It prefers one whose pods have random names, since a
// StatefulSet's have the same names in every cluster.
func bestWitness(facts *snapshot.Snapshot, subjects []snapshot.Subject) (best snapshot.Subject, pods []*snapshot.Pod) {
	for _, subject := range subjects[:min(len(subjects), mostWitnesses)] {
		stopped := func(pod *snapshot.Pod) bool { return pod.Phase != snapshot.Running }
		running := slices.DeleteFunc(subject.Among(facts.Pods), stopped)
		if len(running) > 0 && (pods == nil || best.Kind == "StatefulSet") {
			best, pods = subject, running
		}
	}
	slices.SortStableFunc(pods, func(x, y *snapshot.Pod) int { return x.StartedAt.Compare(y.StartedAt) })
	return best, pods
}

func (s *Store) readWitnesses(
	ctx context.Context, facts *snapshot.Snapshot, subject snapshot.Subject, pods []*snapshot.Pod,
) (witnesses, error) {
	var names []string
	for _, pod := range pods[:min(len(pods), mostWitnesses)] {
		names = append(names, regexp.QuoteMeta(pod.Name))
	}
	namespace := s.matchers().and(equals("namespace", subject.Namespace))
	ours := namespace.and(matches("pod", names))
	others := namespace.and(matches("pod", namePatterns(&subject, pods)), matchesNone("pod", names))
	vector, _, err := s.query(ctx, joined(
		part{usagePart, ours.ofContainers(usageMetric)},
		part{statePart, ours.of("kube_pod_info") + " or " + ours.of("kube_pod_start_time")},
		part{strangersPart, fmt.Sprintf("topk(%d, %s)", mostWitnesses, others.ofContainers(usageMetric))},
	), facts.CapturedAt)
	if err != nil {
		return witnesses{}, err
	}
	return sortWitnesses(vector, pods, facts.CapturedAt)
}

// evidence is how well a series with a pod's name fits that pod.
type evidence int

const (
	otherUID evidence = iota - 1
	noEvidence
	sameNode
	sameUID
)

func evidenceFor(series model.Metric, pod *snapshot.Pod) evidence {
	uid := podUID().FindStringSubmatch(string(series["id"]))
	switch {
	case uid != nil && pod.UID != "" && strings.ReplaceAll(uid[1], "_", "-") == pod.UID:
		return sameUID
	case uid != nil && pod.UID != "":
		return otherUID
	case pod.Node != "" && slices.Contains(slices.Collect(maps.Values(series)), model.LabelValue(pod.Node)):
		return sameNode
	}
	return noEvidence
}

// sortWitnesses takes, of the series with one of our pods' names, those that fit it best. It fails if they are
// all another cluster's, or if nothing tells.
func sortWitnesses(vector model.Vector, pods []*snapshot.Pod, now time.Time) (w witnesses, err error) {
	byName := map[model.LabelValue]*snapshot.Pod{}
	for _, pod := range pods {
		byName[model.LabelValue(pod.Name)] = pod
	}
	best := map[*snapshot.Pod]evidence{}
	for _, series := range vector {
		if pod := byName[series.Metric["pod"]]; pod != nil && partOf(series.Metric) != statePart {
			best[pod] = max(best[pod], evidenceFor(series.Metric, pod))
		}
	}
	settledNamesakes := false
	for _, series := range vector {
		switch pod := byName[series.Metric["pod"]]; {
		case partOf(series.Metric) == statePart:
			w.state = append(w.state, series)
		case pod == nil:
			w.strangers = append(w.strangers, series)
		case evidenceFor(series.Metric, pod) == best[pod]:
			w.usage = append(w.usage, series)
		default:
			w.strangers = append(w.strangers, series)
			otherPod := evidenceFor(series.Metric, pod) == otherUID
			settledNamesakes = settledNamesakes || otherPod && now.Sub(pod.StartedAt) > settledAge
		}
	}
	if len(w.usage) == 0 && settledNamesakes {
		return w, errOtherPods
	}
	return w, w.ambiguity()
}
