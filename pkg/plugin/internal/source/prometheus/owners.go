package prometheus

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// ownerSteps is the number of steps for querying owners. A few are enough, because an owner seldom changes and each
// step looks back over its whole length.
const ownerSteps = 12

// minDistinguishingChars is how many characters of a pod's name must survive truncation after the workload's name. With
// fewer, its pods cannot be distinguished from those of a workload such as NAME-worker or NAME-grpc.
const minDistinguishingChars = 5

// owner identifies an owning object in the subject's namespace.
type owner struct{ kind, name string }

// ownership holds the owners of pods and of ReplicaSets during the range, by name, as kube-state-metrics recorded them.
type ownership struct {
	ofPods        map[string][]owner
	ofReplicaSets map[string][]owner
}

// selectPods sets r.pods to a selector for the subject's current and former pods. It uses a pod's owner where the store
// or the cluster knows it, and otherwise the pod's name.
func (r *historyReader) selectPods(ctx context.Context) (gaps []snapshot.Gap, warnings []string) {
	if r.Kind == snapshot.PodKind.Kind {
		return nil, nil
	}
	recorded, warnings := r.readOwners(ctx)
	ours, foreign := r.splitByOwner(recorded)
	patterns := namePatterns(r.Subject, r.present)
	if replicaSets := r.replicaSetPodPatterns(); len(replicaSets) > 0 {
		patterns = withPodNames(replicaSets, r.present)
	}
	if len(recorded.ofPods) == 0 && r.namesAreAmbiguous() {
		patterns = compactPatterns(ours, ours)
		gaps = append(gaps, gap("the pods of "+r.TypeName()+" that no longer exist",
			"their names are truncated, and could match another workload",
			"Have Prometheus keep kube_pod_owner from kube-state-metrics."))
	}
	matched := anyOf(patterns)
	missed := slices.DeleteFunc(slices.Clone(ours), matched.MatchString)
	r.pods = r.namespace.and(matches("pod", append(patterns, compactPatterns(missed, foreign)...)))

	foreign = slices.DeleteFunc(foreign, func(name string) bool { return !matched.MatchString(name) })
	excluded := compactPatterns(foreign, ours)
	jobs := cronJobPodPatterns(r.Name)
	if r.hasReplicaSets() && !slices.ContainsFunc(ours, anyOf(jobs).MatchString) {
		excluded = append(excluded, jobs...)
	}
	if len(excluded) > 0 {
		r.pods = r.pods.and(matchesNone("pod", excluded))
	}
	return gaps, warnings
}

// namesAreAmbiguous reports whether the subject's name is so long that its pods' truncated names could also belong to
// another workload whose name starts the same way.
func (r *historyReader) namesAreAmbiguous() bool {
	switch r.Kind {
	case "StatefulSet":
		return false
	case "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob":
		return charsLeftAfter(r.Name) <= 0
	}
	return charsLeftAfter(r.Name) < minDistinguishingChars
}

func (r *historyReader) hasReplicaSets() bool { return r.Kind == "Deployment" || r.Kind == "Rollout" }

// readOwners reads the owners of the pods whose names fit the subject, of the pods that the subject owns directly, and
// of the ReplicaSets whose names start with the subject's.
func (r *historyReader) readOwners(ctx context.Context) (recorded ownership, warnings []string) {
	const podOwner, podLabels = "kube_pod_owner", "pod, owner_kind, owner_name"
	over := queryRange{Range: r.queryRange.Range, series: 1}.coarser(ownerSteps)
	namePrefix := []string{regexp.QuoteMeta(r.Name[:min(len(r.Name), longestPrefix)]) + ".*"}
	ownedBySubject := r.namespace.and(equals("owner_kind", r.Kind), equals("owner_name", r.Name))
	replicaSets := r.namespace.and(matches("replicaset", namePrefix)).of("kube_replicaset_owner")
	gauges, warnings, err := r.readGauges(ctx, joinParts(
		part{"named", maxOverStep(r.pods.of(podOwner), podLabels, over)},
		part{"owned", maxOverStep(ownedBySubject.of(podOwner), podLabels, over)},
		part{"replicasets", maxOverStep(replicaSets, "replicaset, owner_kind, owner_name", over)},
	), over, unscaled)
	if err != nil {
		warnings = []string{"the pods' owners could not be read: " + describeError(err)}
	}
	recorded = ownership{map[string][]owner{}, map[string][]owner{}}
	for _, g := range gauges {
		o := owner{string(g.labels["owner_kind"]), string(g.labels["owner_name"])}
		pod, replicaSet := string(g.labels["pod"]), string(g.labels["replicaset"])
		switch {
		case o.name == "" || o.name == "<none>":
		case replicaSet != "":
			recorded.ofReplicaSets[replicaSet] = append(recorded.ofReplicaSets[replicaSet], o)
		case pod != "":
			recorded.ofPods[pod] = append(recorded.ofPods[pod], o)
		}
	}
	return recorded, warnings
}

// splitByOwner returns the names of the pods that are known to belong to the subject, and of those that are known to
// belong to something else.
func (r *historyReader) splitByOwner(recorded ownership) (ours, foreign []string) {
	isOurs, presentOwners := map[string]bool{}, map[owner]bool{}
	for _, pod := range r.present {
		if pod.Owner != nil {
			presentOwners[owner{pod.Owner.Kind, pod.Owner.Name}] = true
		}
	}
	for pod, owners := range recorded.ofPods {
		isOurs[pod] = slices.ContainsFunc(owners, func(o owner) bool { return presentOwners[o] || r.owns(o, recorded) })
	}
	for _, pod := range r.facts.PodsIn(r.Namespace) {
		if pod.Owner != nil || r.Includes(pod) {
			isOurs[pod.Name] = r.Includes(pod)
		}
	}
	for _, pod := range slices.Sorted(maps.Keys(isOurs)) {
		if isOurs[pod] {
			ours = append(ours, pod)
		} else {
			foreign = append(foreign, pod)
		}
	}
	return ours, foreign
}

// owns reports whether a pod's owner is the subject or belongs to the subject. If the store has not recorded who owns
// that owner, the owner's name decides. That is reliable because, unlike a pod's name, it is never truncated.
func (r *historyReader) owns(o owner, recorded ownership) bool {
	subject := owner{r.Kind, r.Name}
	rest, nameFits := strings.CutPrefix(o.name, r.Name+"-")
	nameFits = nameFits && !strings.Contains(rest, "-")
	switch {
	case o == subject:
		return true
	case o.kind == "ReplicaSet" && len(recorded.ofReplicaSets[o.name]) > 0 && r.hasReplicaSets():
		return slices.Contains(recorded.ofReplicaSets[o.name], subject)
	case o.kind == "ReplicaSet":
		return nameFits && (r.hasReplicaSets() || !snapshot.IsBuiltIn(r.Ref) && r.Kind != "DeploymentConfig")
	case o.kind == "Job":
		return nameFits && r.Kind == "CronJob"
	}
	return nameFits && o.kind == "ReplicationController" && r.Kind == "DeploymentConfig"
}

// replicaSetPodPatterns returns regexps for the pods of every ReplicaSet that a Deployment had during the range, or nil
// if those are not all known. They are known if a current pod is older than the range: then no rollout has finished
// since the range began, so no ReplicaSet has been cleaned up.
func (r *historyReader) replicaSetPodPatterns() (patterns []string) {
	older := func(pod *snapshot.Pod) bool {
		return !pod.StartedAt.IsZero() && pod.StartedAt.Before(r.queryRange.Start)
	}
	if r.Kind != "Deployment" || !slices.ContainsFunc(r.present, older) {
		return nil
	}
	for _, revision := range r.facts.Revisions {
		if revision.Namespace == r.Namespace && r.owns(owner{"ReplicaSet", revision.Name}, ownership{}) {
			patterns = append(patterns, podPattern(revision.Name))
		}
	}
	return patterns
}
