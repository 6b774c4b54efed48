package fleet

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// answer returns the opening sentences: the shortages and the totals, what those leave out, and the saving in nodes.
func (f *fleet) answer(r *report.Report) []string {
	t := r.Totals
	interrupted := words.If(t.Interrupted, "Interrupted, so this is only a part of the answer.")
	switch {
	case t.Workloads == 0:
		return []string{"There is nothing to tune: all of these pods have finished."}
	case t.MeanRequests == nil:
		unknown := "No workload could be judged, so it is not known whether any is short of CPU or could request less."
		return narrate.Paragraphs(words.Sentences(interrupted, unknown))
	}
	var notJudged, hpasUnread string
	if t.NotJudged > 0 {
		notJudged = fmt.Sprintf("%d more could not be judged, and %s in none of these figures.",
			t.NotJudged, words.Pick(t.NotJudged, "is", "are"))
	}
	if f.cluster.Facts.GapAbout(snapshot.TopicHPAs) != nil {
		hpasUnread = "The HPAs could not be read. Check for one first: a new request would change how it scales."
	}
	totals := words.Sentences(interrupted, shortText(t.Sum, f.period(r)), requestsText(t.Sum), notJudged)
	return narrate.Paragraphs(totals, hpasUnread, nodesText(t))
}

// period names the time that was judged, as in "in the last 7 days".
func (f *fleet) period(r *report.Report) string {
	from, to := r.Window.From, r.Window.To
	if r.CapturedAt.Sub(to) < time.Minute && !f.analyzer.Window.NamesTimes() {
		return "in the last " + words.Duration(to.Sub(from))
	}
	return words.Clock{Zone: f.analyzer.Zone}.Range(from, to)
}

func shortText(sum report.Sum, period string) string {
	judged := sum.Workloads - sum.NotJudged
	of := words.Count(judged, words.If(sum.NotJudged > 0, "judged ")+"workload")
	switch {
	case judged == 1:
		return "The one " + strings.TrimPrefix(of, "1 ") + " was " + words.If(sum.Short == 0, "not ") +
			"short of CPU " + period + "."
	case sum.Short == 0:
		return fmt.Sprintf("None of the %s was short of CPU %s.", of, period)
	}
	return fmt.Sprintf("%d of %s %s short of CPU %s.", sum.Short, of, words.Pick(sum.Short, "was", "were"), period)
}

func requestsText(sum report.Sum) string {
	judged := sum.Workloads - sum.NotJudged
	today := words.Pick(judged, "It requests ", fmt.Sprintf("The %d workloads request ", judged)) + cores(sum.Today) +
		" cores on average"
	if sum.Changed == 0 {
		return today + ", and no change is advised."
	}
	var percent string
	if change := math.Round(-100 * sum.Saving() / sum.Today); sum.Today > 0 && change != 0 {
		percent = fmt.Sprintf(" (%+.0f%%)", change)
	}
	return fmt.Sprintf("%s, and would request %s as advised%s.", today, cores(sum.Advised), percent)
}

// cores formats millicores as a number of cores, with the decimals that matter at that size.
func cores(millicores float64) string {
	decimals := 2
	if math.Abs(millicores) >= 10*cpu.Core {
		decimals = 1
	}
	return strconv.FormatFloat(millicores/cpu.Core, 'f', decimals, 64)
}

// leastNodes is the smallest part of a node that is given as a figure.
const leastNodes = 0.05

func nodes(count float64) string {
	if count < leastNodes {
		return "less than 0.1 nodes"
	}
	return fmt.Sprintf("%.1f nodes", count)
}

// nodesText gives the saving in nodes, and says if memory requests would keep those nodes anyway.
func nodesText(t *report.Totals) string {
	n := t.Nodes
	if t.Changed == 0 {
		return ""
	}
	var extra string
	if t.ExtraMemory > 0 {
		extra = "The extra replicas request " + words.Bytes(t.ExtraMemory) + " more memory on average."
	}
	if n == nil {
		return extra
	}
	size := words.Number(float64(n.Allocatable)/cpu.Core) + " cores"
	if n.AllocatableMemory != nil {
		size += " and " + words.Bytes(float64(*n.AllocatableMemory))
	}
	verb := "The advice saves"
	if t.Saving() < 0 {
		verb = "The advice adds"
	}
	inNodes := fmt.Sprintf("%s the CPU of %s of the usual size (%s allocatable).", verb, nodes(math.Abs(n.ByCPU)), size)
	return words.Sentences(inNodes, extra, memoryText(n))
}

// memoryText says how memory requests bear on the number of nodes. It returns "" if the CPU requests decide.
func memoryText(n *report.NodeSaving) string {
	if n.Freed == nil {
		return words.If(n.ByCPU >= leastNodes, "Whether memory requests would keep those nodes is not known.")
	}
	whose := "the cluster's memory requests"
	if n.Partial {
		whose = "the memory requests of the pods that were read"
	}
	fill := fmt.Sprintf("But %s fill %s", whose, nodes(*n.KeptByMemory))
	switch freed := *n.Freed; {
	case freed > n.ByCPU-leastNodes:
		return words.If(n.Partial && n.ByCPU >= leastNodes,
			"The memory requests of other namespaces were not read, and may keep those nodes.")
	case freed <= -leastNodes:
		return fmt.Sprintf("%s, so it takes %s more.", fill, nodes(-freed))
	case freed < leastNodes:
		return fill + " and would keep them anyway, so no node is freed."
	default:
		return fmt.Sprintf("%s, so only %s could go.", fill, nodes(freed))
	}
}
