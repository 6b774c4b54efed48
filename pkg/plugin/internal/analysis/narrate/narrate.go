// Package narrate turns measurements and findings into the sentences of a report: the opening answer, the steps of an
// HPA's replay, the advice and the gaps. No measurement or check depends on this package.
package narrate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Paragraphs returns the texts that are not empty. It modifies the slice in place.
func Paragraphs(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// sampleClause describes a sample's window and age, such as " (mean of 15s, read 20s ago)". It leaves out what is
// unknown, and returns "" if both are.
func sampleClause(window *float64, at, now time.Time) string {
	var parts []string
	if window != nil {
		parts = append(parts, "mean of "+words.Seconds(*window))
	}
	if !at.IsZero() && !now.IsZero() {
		parts = append(parts, "read "+words.Duration(now.Sub(at))+" ago")
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// partialUsage describes the total usage when only some pods or nodes have a sample, such as "Of 5 pods, the 3 with a
// sample use 80m".
func partialUsage(noun string, all, measured int, total int64) string {
	return fmt.Sprintf("Of %d %s, the %d with a sample %s %s",
		all, noun, measured, words.Pick(measured, "uses", "use"), cpu.Format(total))
}

// MeasuredPods returns the measured pods without their findings.
func MeasuredPods(checked []check.Pod) []*measure.Pod {
	pods := make([]*measure.Pod, len(checked))
	for i, p := range checked {
		pods[i] = p.Subject
	}
	return pods
}

// SnapshotPodsWhere returns the snapshot.Pod of each measured pod for which keep returns true.
func SnapshotPodsWhere(pods []*measure.Pod, keep func(*measure.Pod) bool) (kept []*snapshot.Pod) {
	for _, p := range slicex.Filter(pods, keep) {
		kept = append(kept, p.Pod)
	}
	return kept
}

// ShouldHaveUsage reports whether a pod is expected to have a usage sample, because it is neither Pending nor finished.
func ShouldHaveUsage(p *measure.Pod) bool { return !p.Finished() && p.Phase != snapshot.Pending }

// LacksNodeSize reports whether a pod's usage is known but its node's CPU capacity is not.
func LacksNodeSize(p *measure.Pod) bool { return p.View.Usage != nil && p.View.NodeCapacity == nil }

// PodNames returns the names of one or two pods, or a count such as "5 pods" for more.
func PodNames(pods []*snapshot.Pod) string {
	const maxNamed = 2
	if len(pods) > maxNamed {
		return words.Count(len(pods), "pod")
	}
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return words.List(names)
}

// CountAlarmed returns the number of subjects that have a warning or a critical finding.
func CountAlarmed[S check.Subject](subjects []check.Result[S]) (count int) {
	for _, s := range subjects {
		if HasAlarm(s.Findings) {
			count++
		}
	}
	return count
}
