package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// minOverviewRows is the number of rows to which an overview is filled with healthy workloads, the busiest first.
const minOverviewRows = 8

// overview adds a row for each workload that needs attention, up to the page's capacity, and counts the others. The
// workloads that need attention must come first.
func (p *Page) overview(workloads []report.Workload) {
	unhealthy := len(workloads)
	if i := slices.IndexFunc(workloads, func(w report.Workload) bool { return w.Reason == "" }); i >= 0 {
		unhealthy = i
	}
	shown := min(max(unhealthy, minOverviewRows), len(workloads), p.Capacity([...]int{20, 15, 10, 6}))
	t := p.overviewTable(workloads, shown, func(w report.Workload) string { return w.Reason })
	t.Optional = []string{"%REQ"}
	t.Narrow = p.overviewTable(workloads, shown, func(w report.Workload) string {
		return cmp.Or(string(w.Cause), w.Reason)
	})
	t.Narrow.Optional = []string{"%REQ", "PODS"}

	var rest []string
	if unhealthy > shown {
		causes := causeCounts(workloads[shown:unhealthy])
		rest = append(rest, fmt.Sprintf("%d more that need attention (%s)", unhealthy-shown, causes))
	}
	if healthy := len(workloads) - max(shown, unhealthy); healthy > 0 {
		rest = append(rest, words.Count(healthy, "workload")+" with no warning")
	}
	t.Note = words.Sentences(
		words.If(len(rest) > 0, "Not shown: "+strings.Join(rest, ", and ")+"."),
		words.If(p.Medium != Shared, "Name a workload for its view; -o wide lists every pod."))
	t.Narrow.Note = t.Note
	p.Add(t)
}

func (p *Page) overviewTable(workloads []report.Workload, shown int, cause func(report.Workload) string) *Table {
	elsewhere := func(w report.Workload) bool { return w.Namespace != workloads[0].Namespace }
	var window float64
	for _, w := range workloads[:shown] {
		window = max(window, ptr.Deref(w.WindowSeconds, 0))
	}
	anyUnhealthy := workloads[0].Reason != ""
	t := NewTable(
		Left("").When(workloads[0].Severity.Alarming()),
		Left("NAMESPACE").When(p.AllNamespaces || slices.ContainsFunc(workloads, elsewhere)),
		Left("WORKLOAD"),
		Right("PODS"),
		Right("USAGE").Explained(words.If(window > 0, "USAGE is a pod's mean over up to "+words.Seconds(window)+".")),
		Right("%REQ"),
		Left("CAUSE").When(anyUnhealthy),
	)
	for _, w := range workloads[:shown] {
		unsampled := cmp.Or(words.If(w.RunningReplicas == 0, None), Unknown)
		t.Add(
			Styled(words.If(w.Severity.Alarming(), string(w.Severity)), severityStyle(w.Severity)),
			Plain(w.Namespace),
			Plain(ShortName(w.ObjectRef)),
			Plain(strconv.Itoa(w.Replicas)),
			Amount(w.Usage, unsampled),
			Percent(w.PercentOf.Request, None),
			Plain(cmp.Or(cause(w), None)),
		)
	}
	return t
}

// ShortName returns an object as kubectl takes it, such as deploy/api.
func ShortName(o kube.ObjectRef) string {
	return cmp.Or(shortTypes[o.Kind], strings.ToLower(o.Kind)) + "/" + o.Name
}

var shortTypes = map[string]string{
	"Deployment": "deploy", "StatefulSet": "sts", "DaemonSet": "ds", "ReplicaSet": "rs", "ReplicationController": "rc",
}

// causeCounts returns a text such as "8 throttled and 4 no-request", with the most frequent cause first.
func causeCounts(workloads []report.Workload) string {
	counts := map[report.FindingID]int{}
	for _, w := range workloads {
		counts[cmp.Or(w.Cause, "other")]++
	}
	var parts []string
	byFrequency := func(x, y report.FindingID) int {
		return cmp.Or(cmp.Compare(counts[y], counts[x]), cmp.Compare(x, y))
	}
	for _, id := range slices.SortedFunc(maps.Keys(counts), byFrequency) {
		parts = append(parts, fmt.Sprint(counts[id], " ", id))
	}
	const maxCauses = 3
	if len(parts) > maxCauses {
		parts = append(parts[:maxCauses], "others")
	}
	return words.All(parts, "and")
}
