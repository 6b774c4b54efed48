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
	otherPodsPart = "strangers"
)

// maxProbePods limits the query that identifies the cluster. It applies to the workloads considered, to the pods asked
// about, and to the series of other pods.
const maxProbePods = 20

// scrapedByAge is the age by which any store can be expected to have scraped a pod.
const scrapedByAge = 10 * time.Minute

var (
	// podUID matches the pod's UID in a cgroup path. The systemd cgroup driver writes the UID's dashes as underscores.
	podUID = lazyregexp.New(`pod([0-9a-f][0-9a-f_-]{31,35})`)

	errOtherPods = errors.New("its pods with these names have other UIDs, so they are from another cluster")
)

// clusterSeries holds the current series that match one workload's pod names. They show which labels identify our
// cluster in a store that is shared by several.
type clusterSeries struct {
	// usage and state are the series of our pods, from cAdvisor and from kube-state-metrics respectively.
	usage, state model.Vector
	// otherPods are the cAdvisor series of pods that are not ours, although their names fit the workload.
	otherPods model.Vector
}

// Identify finds the labels that identify the subjects' cluster, by looking at the series of their running pods, and
// adds them to the store's matchers. If the query fails, or the pods cannot be attributed to this cluster, all later
// queries return that error.
func (s *Store) Identify(ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject) {
	s.detectLabelSyntax(ctx, facts.CapturedAt)
	subject, pods := pickProbeSubject(facts, subjects)
	if len(pods) == 0 {
		return
	}
	cs, err := s.readClusterSeries(ctx, facts, subject, pods)
	s.unusable = err
	if err != nil || len(cs.usage) == 0 {
		return
	}
	// Google's Managed Service for Prometheus, which rebases counters, puts these two labels on every series.
	s.rebases = cs.usage[0].Metric["project_id"] != "" && cs.usage[0].Metric["location"] != ""
	var found []string
	for _, label := range cs.clusterLabels() {
		if !slices.Contains(s.Matchers, Matcher{label.name, "=", label.value}) {
			s.Matchers = append(s.Matchers, label.matcher())
			found = append(found, label.String())
		}
	}
	if len(found) > 0 {
		s.Label += " (" + strings.Join(found, ", ") + ")"
	}
	s.detectLabelSyntax(ctx, facts.CapturedAt)
}

// pickProbeSubject returns a subject that has running pods, and those pods, oldest first. It avoids a StatefulSet if it
// can, because the pods of a StatefulSet have the same names in every cluster.
func pickProbeSubject(
	facts *snapshot.Snapshot, subjects []snapshot.Subject,
) (best snapshot.Subject, pods []*snapshot.Pod) {
	for _, subject := range subjects[:min(len(subjects), maxProbePods)] {
		stopped := func(pod *snapshot.Pod) bool { return pod.Phase != snapshot.Running }
		running := slices.DeleteFunc(subject.FilterPods(facts.Pods), stopped)
		if len(running) > 0 && (pods == nil || best.Kind == "StatefulSet") {
			best, pods = subject, running
		}
	}
	slices.SortStableFunc(pods, func(x, y *snapshot.Pod) int { return x.StartedAt.Compare(y.StartedAt) })
	return best, pods
}

func (s *Store) readClusterSeries(
	ctx context.Context, facts *snapshot.Snapshot, subject snapshot.Subject, pods []*snapshot.Pod,
) (clusterSeries, error) {
	var names []string
	for _, pod := range pods[:min(len(pods), maxProbePods)] {
		names = append(names, regexp.QuoteMeta(pod.Name))
	}
	namespace := s.matchers().and(equals("namespace", subject.Namespace))
	ours := namespace.and(matches("pod", names))
	others := namespace.and(matches("pod", namePatterns(&subject, pods)), matchesNone("pod", names))
	vector, _, err := s.query(ctx, joinParts(
		part{usagePart, ours.ofContainers(usageMetric)},
		part{statePart, ours.of("kube_pod_info") + " or " + ours.of("kube_pod_start_time")},
		part{otherPodsPart, fmt.Sprintf("topk(%d, %s)", maxProbePods, others.ofContainers(usageMetric))},
	), facts.CapturedAt)
	if err != nil {
		return clusterSeries{}, err
	}
	return classifySeries(vector, pods, facts.CapturedAt)
}

// evidence ranks how strongly a series with a pod's name is tied to that very pod.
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

// classifySeries separates the series of our pods from those of other pods. Of the series that have the name of one of
// our pods, it takes those with the strongest evidence. It returns an error if they all belong to another cluster, or
// if several clusters have the pod and nothing shows which is ours.
func classifySeries(vector model.Vector, pods []*snapshot.Pod, now time.Time) (cs clusterSeries, err error) {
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
	foundForeignPod := false
	for _, series := range vector {
		pod := byName[series.Metric["pod"]]
		switch {
		case partOf(series.Metric) == statePart:
			cs.state = append(cs.state, series)
		case pod == nil:
			cs.otherPods = append(cs.otherPods, series)
		case evidenceFor(series.Metric, pod) == best[pod]:
			cs.usage = append(cs.usage, series)
		default:
			cs.otherPods = append(cs.otherPods, series)
			differentUID := evidenceFor(series.Metric, pod) == otherUID
			foundForeignPod = foundForeignPod || differentUID && now.Sub(pod.StartedAt) > scrapedByAge
		}
	}
	if len(cs.usage) == 0 && foundForeignPod {
		return cs, errOtherPods
	}
	return cs, cs.checkAmbiguity()
}
