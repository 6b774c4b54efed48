package history

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Kubernetes draws generated names from these letters, and cuts what comes before them at 58.
const (
	generated     = "[bcdfghjklmnpqrstvwxz2456789]"
	longestPrefix = 58
)

// podPatterns match the names that the subject gives its pods, because those of the past are known by nothing else.
func podPatterns(subject *snapshot.Subject, present []*snapshot.Pod) []string {
	name := regexp.QuoteMeta(subject.Name)
	var pattern string
	switch subject.Kind {
	case snapshot.PodKind.Kind:
		return []string{name}
	case "StatefulSet":
		return []string{name + `-\d+`}
	case "CronJob":
		pattern = name + `-\d+-` + generated + "{5}"
	case "DaemonSet", "ReplicaSet", "ReplicationController", "Job":
		pattern = name + `(-\d+)?-` + generated + "{5}"
	default:
		pattern = name + "-" + generated + "{6,10}-" + generated + "{5}"
	}
	patterns := []string{pattern}
	if len(subject.Name)+len("-1234567890-") > longestPrefix {
		prefix := (subject.Name + "-")[:min(len(subject.Name)+1, longestPrefix)]
		rest := longestPrefix + 5 - len(prefix)
		patterns = append(patterns, fmt.Sprintf("%s[a-z0-9-]{%d}", regexp.QuoteMeta(prefix), rest))
	}
	known := regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
	for _, pod := range present {
		if !known.MatchString(pod.Name) {
			patterns = append(patterns, regexp.QuoteMeta(pod.Name))
		}
	}
	return patterns
}
