package prometheus

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Kubernetes generates a name by truncating the prefix to 58 characters and appending five random characters from this
// set.
const (
	generatedChar = "[bcdfghjklmnpqrstvwxz2456789]"
	suffixLength  = 5
	suffixPattern = generatedChar + "{5}"
	longestPrefix = 58
)

// infix describes what an intermediate owner, such as a ReplicaSet or a Job, adds between a workload's name and the
// random suffix of a pod's name. It consists of minLength to maxLength characters of one regexp class.
type infix struct {
	class                string
	minLength, maxLength int
}

var (
	templateHash = infix{generatedChar, 6, 10}
	number       = infix{`\d`, 1, 10}
)

// podPattern returns a regexp for the names that an owner generates for its pods.
func podPattern(owner string) string {
	prefix := owner + "-"
	return regexp.QuoteMeta(prefix[:min(len(prefix), longestPrefix)]) + suffixPattern
}

// charsLeftAfter returns how many characters can follow a workload's name and a dash before a generated name is
// truncated.
func charsLeftAfter(name string) int { return longestPrefix - len(name+"-") }

// podPatternsWithInfix returns regexps for the names of the pods that a workload creates through an intermediate owner,
// including names in which the infix is truncated.
func podPatternsWithInfix(name string, in infix) (patterns []string) {
	prefix, left := regexp.QuoteMeta(name+"-"), charsLeftAfter(name)
	if left <= 0 {
		return []string{podPattern(name)}
	}
	longestUncut := min(in.maxLength, left-1)
	if longestUncut >= in.minLength {
		patterns = append(patterns,
			fmt.Sprintf("%s%s{%d,%d}-%s", prefix, in.class, in.minLength, longestUncut, suffixPattern))
	}
	if in.maxLength >= left {
		patterns = append(patterns, fmt.Sprintf("%s%s{%d}%s", prefix, in.class, left, suffixPattern))
	}
	return patterns
}

// namePatterns returns regexps for the names that the subject gives to its pods. They also match all of the pods that
// exist now.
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
		patterns = []string{podPattern(name)}
	case "Job":
		patterns = append(podPatternsWithInfix(name, number), podPattern(name))
	case "CronJob", "DeploymentConfig":
		patterns = podPatternsWithInfix(name, number)
	default:
		patterns = podPatternsWithInfix(name, templateHash)
		if slices.ContainsFunc(present, ownedDirectly) {
			patterns = []string{podPattern(name)}
		}
	}
	return withPodNames(patterns, present)
}

// withPodNames adds a pattern for each pod whose name the patterns do not match yet.
func withPodNames(patterns []string, pods []*snapshot.Pod) []string {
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

// cronJobPodPatterns returns regexps for the pods of a CronJob that has the same name as a Deployment. A CronJob's Jobs
// are named after their scheduled time in Unix minutes, which can look like a pod template hash. That number starts
// with a 2, and a hash never does.
func cronJobPodPatterns(name string) []string {
	const digits = 8
	prefix, left := regexp.QuoteMeta(name+"-"), charsLeftAfter(name)
	switch {
	case left > digits:
		return []string{fmt.Sprintf(`%s2\d{%d}-%s`, prefix, digits-1, suffixPattern)}
	case left > 0:
		return []string{fmt.Sprintf(`%s2\d{%d}%s`, prefix, left-1, suffixPattern)}
	}
	return nil
}

// compactPatterns returns regexps that match all of names and none of others, and that are much shorter than a list of
// the names. Where it can, it replaces the random suffixes of names with the same prefix by a pattern.
func compactPatterns(names, others []string) (patterns []string) {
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
	isSuffix := anyOf([]string{suffixPattern})
	notGenerated := func(end string) bool { return !isSuffix.MatchString(end) }
	for _, prefix := range slices.Sorted(maps.Keys(ends)) {
		end := "(" + strings.Join(ends[prefix], "|") + ")"
		if !shared[prefix] && !slices.ContainsFunc(ends[prefix], notGenerated) {
			end = suffixPattern
		}
		patterns = append(patterns, regexp.QuoteMeta(prefix)+end)
	}
	return patterns
}
