package prometheus

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Kubernetes ends a generated name in five of these letters, and cuts what comes before them at 58.
const (
	generated     = "[bcdfghjklmnpqrstvwxz2456789]"
	suffixLength  = 5
	suffix        = generated + "{5}"
	longestPrefix = 58
)

// infix is what an owner between a workload and its pods adds to their names: so many characters of one class.
type infix struct {
	class       string
	least, most int
}

var (
	templateHash = infix{generated, 6, 10}
	number       = infix{`\d`, 1, 10}
)

// podsOf matches the names that an owner generates for its pods.
func podsOf(owner string) string {
	prefix := owner + "-"
	return regexp.QuoteMeta(prefix[:min(len(prefix), longestPrefix)]) + suffix
}

// roomAfter is how many characters of an infix a pod's name keeps after the name of its workload.
func roomAfter(name string) int { return longestPrefix - len(name+"-") }

// podsThrough matches the names of the pods that a workload has through owners with an infix.
func podsThrough(name string, in infix) (patterns []string) {
	prefix, room := regexp.QuoteMeta(name+"-"), roomAfter(name)
	if room <= 0 {
		return []string{podsOf(name)}
	}
	if whole := min(in.most, room-1); whole >= in.least {
		patterns = append(patterns, fmt.Sprintf("%s%s{%d,%d}-%s", prefix, in.class, in.least, whole, suffix))
	}
	if in.most >= room {
		patterns = append(patterns, fmt.Sprintf("%s%s{%d}%s", prefix, in.class, room, suffix))
	}
	return patterns
}

// namePatterns match the names that the subject gives its pods, and those of the present ones.
func namePatterns(subject *snapshot.Subject, present []*snapshot.Pod) []string {
	name := subject.Name
	ownedDirectly := func(pod *snapshot.Pod) bool { return pod.Owner != nil && pod.Owner.Kind == subject.Kind }
	var patterns []string
	switch subject.Kind {
	case snapshot.PodKind.Kind:
		return []string{regexp.QuoteMeta(name)}
	case "StatefulSet":
		patterns = []string{regexp.QuoteMeta(name) + `-\d+`}
	case "DaemonSet", "ReplicaSet", "ReplicationController":
		patterns = []string{podsOf(name)}
	case "Job":
		patterns = append(podsThrough(name, number), podsOf(name))
	case "CronJob", "DeploymentConfig":
		patterns = podsThrough(name, number)
	default:
		if patterns = podsThrough(name, templateHash); slices.ContainsFunc(present, ownedDirectly) {
			patterns = []string{podsOf(name)}
		}
	}
	return withPods(patterns, present)
}

// withPods adds the names that the patterns do not match yet.
func withPods(patterns []string, pods []*snapshot.Pod) []string {
	known := anyOf(patterns)
	for _, pod := range pods {
		if !known.MatchString(pod.Name) {
			patterns = append(patterns, regexp.QuoteMeta(pod.Name))
		}
	}
	return patterns
}

func anyOf(patterns []string) *regexp.Regexp {
	return regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
}

// cronJobPods match the pods of a CronJob with a Deployment's name. Its Jobs are named for the minute in which they
// were due, and that can look like a template's hash, which never begins with a 2.
func cronJobPods(name string) []string {
	const digits = 8
	switch prefix, room := regexp.QuoteMeta(name+"-"), roomAfter(name); {
	case room > digits:
		return []string{fmt.Sprintf(`%s2\d{%d}-%s`, prefix, digits-1, suffix)}
	case room > 0:
		return []string{fmt.Sprintf(`%s2\d{%d}%s`, prefix, room-1, suffix)}
	}
	return nil
}

// patternsOf match some names and none of the others, in far fewer characters than a list of them takes.
func patternsOf(names, others []string) (patterns []string) {
	split := func(name string) (prefix, end string) {
		at := max(0, len(name)-suffixLength)
		return name[:at], name[at:]
	}
	ends, shared := map[string][]string{}, map[string]bool{}
	for _, name := range names {
		prefix, end := split(name)
		ends[prefix] = append(ends[prefix], regexp.QuoteMeta(end))
	}
	for _, name := range others {
		prefix, _ := split(name)
		shared[prefix] = true
	}
	isSuffix := anyOf([]string{suffix})
	notGenerated := func(end string) bool { return !isSuffix.MatchString(end) }
	for _, prefix := range slices.Sorted(maps.Keys(ends)) {
		end := "(" + strings.Join(ends[prefix], "|") + ")"
		if !shared[prefix] && !slices.ContainsFunc(ends[prefix], notGenerated) {
			end = suffix
		}
		patterns = append(patterns, regexp.QuoteMeta(prefix)+end)
	}
	return patterns
}
