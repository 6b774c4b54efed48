package prometheus

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// ownerSteps are enough, since an owner seldom changes and each step looks back over its whole length.
const ownerSteps = 12

// leastTellingRoom is how many characters after a workload's name it takes to tell its pods from those of a workload
// whose name goes on, such as NAME-worker or NAME-grpc.
const leastTellingRoom = 5

// owner names an object in the subject's namespace.
type owner struct{ kind, name string }

// ownership is who owned what in the range, as kube-state-metrics recorded it.
type ownership struct {
	ofPods        map[string][]owner
	ofReplicaSets map[string][]owner
}

// selectPods settles which pods are the subject's. Ownership decides where the store or the cluster has it, and the
// names that the subject gives its pods elsewhere.
func (p *past) selectPods(ctx context.Context) (gaps []snapshot.Gap, warnings []string) {
	if p.Kind == snapshot.PodKind.Kind {
		return nil, nil
	}
	recorded, warnings := p.readOwners(ctx)
	ours, foreign := p.sortByOwner(recorded)
	patterns := namePatterns(p.Subject, p.present)
	if replicaSets := p.allReplicaSets(); len(replicaSets) > 0 {
		patterns = withPods(replicaSets, p.present)
	}
	if len(recorded.ofPods) == 0 && p.namesAreAmbiguous() {
		patterns = patternsOf(ours, ours)
		gaps = append(gaps, gap("the pods of "+p.TypeName()+" that no longer exist",
			"its name is so long that theirs are cut, and could be another workload's",
			"Have Prometheus keep kube_pod_owner from kube-state-metrics."))
	}
	matched := anyOf(patterns)
	missed := slices.DeleteFunc(slices.Clone(ours), matched.MatchString)
	p.pods = p.namespace.and(matches("pod", append(patterns, patternsOf(missed, foreign)...)))

	foreign = slices.DeleteFunc(foreign, func(name string) bool { return !matched.MatchString(name) })
	excluded := patternsOf(foreign, ours)
	if jobs := cronJobPods(p.Name); p.hasReplicaSets() && !slices.ContainsFunc(ours, anyOf(jobs).MatchString) {
		excluded = append(excluded, jobs...)
	}
	if len(excluded) > 0 {
		p.pods = p.pods.and(matchesNone("pod", excluded))
	}
	return gaps, warnings
}

// namesAreAmbiguous reports whether the pods' names are cut where another workload's name may go on.
func (p *past) namesAreAmbiguous() bool {
	switch p.Kind {
	case "StatefulSet":
		return false
	case "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob":
		return roomAfter(p.Name) <= 0
	}
	return roomAfter(p.Name) < leastTellingRoom
}

func (p *past) hasReplicaSets() bool { return p.Kind == "Deployment" || p.Kind == "Rollout" }

// readOwners asks about each pod whose name begins as the subject's do, and each that the subject owns by itself.
func (p *past) readOwners(ctx context.Context) (recorded ownership, warnings []string) {
	const podOwner, podLabels = "kube_pod_owner", "pod, owner_kind, owner_name"
	over := span{p.span.Range, 1}.coarser(ownerSteps)
	begins := []string{regexp.QuoteMeta(p.Name[:min(len(p.Name), longestPrefix)]) + ".*"}
	itsOwn := p.namespace.and(equals("owner_kind", p.Kind), equals("owner_name", p.Name))
	replicaSets := p.namespace.and(matches("replicaset", begins)).of("kube_replicaset_owner")
	gauges, warnings, err := p.readGauges(ctx, joined(
		part{"named", latest(p.pods.of(podOwner), podLabels, over)},
		part{"owned", latest(itsOwn.of(podOwner), podLabels, over)},
		part{"replicasets", latest(replicaSets, "replicaset, owner_kind, owner_name", over)},
	), over, times(1))
	if err != nil {
		warnings = []string{"the pods' owners could not be read: " + failure(err)}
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

// sortByOwner names the pods that are known to be the subject's, and those that are known to be another's.
func (p *past) sortByOwner(recorded ownership) (ours, foreign []string) {
	isOurs, presentOwners := map[string]bool{}, map[owner]bool{}
	for _, pod := range p.present {
		if pod.Owner != nil {
			presentOwners[owner{pod.Owner.Kind, pod.Owner.Name}] = true
		}
	}
	for pod, owners := range recorded.ofPods {
		isOurs[pod] = slices.ContainsFunc(owners, func(o owner) bool { return presentOwners[o] || p.owns(o, recorded) })
	}
	for _, pod := range p.facts.Pods {
		if pod.Namespace == p.Namespace && (pod.Owner != nil || p.Includes(pod)) {
			isOurs[pod.Name] = p.Includes(pod)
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

// owns reports whether a pod's owner is the subject, or belongs to it. An owner's name is never cut as a pod's is, so
// that tells where the store has no owner for it in turn.
func (p *past) owns(o owner, recorded ownership) bool {
	itself := owner{p.Kind, p.Name}
	added, named := strings.CutPrefix(o.name, p.Name+"-")
	named = named && !strings.Contains(added, "-")
	switch {
	case o == itself:
		return true
	case o.kind == "ReplicaSet" && len(recorded.ofReplicaSets[o.name]) > 0 && p.hasReplicaSets():
		return slices.Contains(recorded.ofReplicaSets[o.name], itself)
	case o.kind == "ReplicaSet":
		return named && (p.hasReplicaSets() || !snapshot.IsBuiltIn(p.Ref) && p.Kind != "DeploymentConfig")
	case o.kind == "Job":
		return named && p.Kind == "CronJob"
	}
	return named && o.kind == "ReplicationController" && p.Kind == "DeploymentConfig"
}

// allReplicaSets match the pods of each ReplicaSet that a Deployment had in the range. That is known only if one of
// its pods is older than the range: no rollout has then ended since, and so none of them has been cleaned up.
func (p *past) allReplicaSets() (patterns []string) {
	older := func(pod *snapshot.Pod) bool { return !pod.StartedAt.IsZero() && pod.StartedAt.Before(p.span.Start) }
	if p.Kind != "Deployment" || !slices.ContainsFunc(p.present, older) {
		return nil
	}
	for _, revision := range p.facts.Revisions {
		if revision.Namespace == p.Namespace && p.owns(owner{"ReplicaSet", revision.Name}, ownership{}) {
			patterns = append(patterns, podsOf(revision.Name))
		}
	}
	return patterns
}
