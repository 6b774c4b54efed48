package narrate

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const primerSentence = "A CPU percentage depends on what it is a percentage of, and tools differ in that. " +
	"A pod that uses 500m, with a request of 250m and a limit of 1000m on a node of 4 CPUs, " +
	"is at 200% for its HPA, 50% in top and in an alert on the limit, and 12% of its node."

var primer = []report.Meaning{
	{Where: "an HPA", Of: "the pods' request", Command: "kubectl describe hpa NAME"},
	{Where: "alerts, k9s %CPU/L", Of: "the limit", Command: "kubectl describe pod POD"},
	{Where: "kubectl top pod", Of: "no share: 1000m a core", Command: "kubectl top pod --containers"},
	{Where: "top, ps, docker", Of: "one core", Command: "top -b -n 2"},
	{Where: "kubectl top node", Of: "the node's allocatable", Command: "kubectl top node"},
	{Where: "throttling", Of: "the periods that it ran", Command: "cat /sys/fs/cgroup/cpu.stat"},
}

// comparison says how the percentages of one workload fit together.
func comparison(s *check.Survey) []string {
	w := s.Compared
	if w == nil {
		return nil
	}
	return []string{words.Sentences(againstAlert(w, s.Findings), againstSamples(w), againstProcess(w))}
}

// meanOf is "the HPA's 5% is 17m a pod, of a request of about 320m".
func meanOf(w *measure.Compared) string {
	mean := phrase.About(*w.Mean, w.View.Basis["usageMillicores"])
	switch {
	case w.Reading == nil:
		return "kubectl top shows " + mean + " a pod"
	case w.Request == nil:
		return fmt.Sprintf("the HPA's %d%% is %s a pod", *w.Reading, mean)
	}
	return fmt.Sprintf("the HPA's %d%% is %s a pod, of a request of %s",
		*w.Reading, mean, phrase.About(*w.Request, w.RequestSource()))
}

func againstAlert(w *measure.Compared, findings check.Findings) string {
	if w.Alert == nil {
		return ""
	}
	alert, verdict := "the alert's "+words.Percent(*w.Alert)+" is ", "The figures agree"
	alerted := w.Alerted()
	if alerted != nil {
		alert += fmt.Sprintf("%s in one pod, of its limit of %s", phrase.About(*alerted, ""), cpu.Format(*w.Limit))
	} else {
		alert += "of one pod's limit"
	}
	var causes string
	switch {
	case findings.Has(check.StartupSpike):
		verdict += ", and point to a start-up spike"
	case alerted != nil && *w.Mean < *alerted && !measure.Near(*alerted, *w.Mean):
		verdict = "The figures need not conflict"
		causes = "One pod can be far above the mean for several reasons: its start-up, uneven load, or a burst."
	}
	return words.Sentences(verdict+": "+meanOf(w)+", and "+alert+".", causes)
}

func againstSamples(w *measure.Compared) string {
	switch {
	case w.Reading == nil || w.Sampled == nil:
		return ""
	case !w.Agrees():
		return fmt.Sprintf("The figures differ: %s, while kubectl top shows %s. They are of different moments, "+
			"or the HPA counts other pods.", meanOf(w), phrase.About(*w.Sampled, ""))
	case w.Alert != nil:
		return "kubectl top agrees with the HPA."
	}
	return "The HPA and kubectl top agree: " + meanOf(w) + "."
}

func againstProcess(w *measure.Compared) string {
	p := w.Process
	if p == nil {
		return ""
	}
	shown := fmt.Sprintf("The %s%% of %s is %s", words.Number(p.ShownPercent), p.Command, cpu.Format(*p.Usage))
	if measure.Near(float64(*p.Usage), *w.Mean) {
		return shown + ", which agrees: " + meanOf(w) + "."
	} else if alerted := w.Alerted(); alerted != nil && float64(*p.Usage) >= *alerted {
		return shown + ", which is enough for the alert."
	}
	return shown + ", but " + meanOf(w) + ": it is in a pod unlike the others, in none of them, or of another moment."
}

var alertMeanings = map[snapshot.AlertRule]string{
	snapshot.ThrottlingAlert: "is about how often a container runs out of its CPU limit, not how much of it it uses",
	snapshot.MaxedOutAlert: "says that an HPA has been at maxReplicas, whether for load, for a request that is too " +
		"small, or for a minimum that equals the maximum",
	snapshot.MismatchAlert: "says that an HPA has not got the replicas that it asks for, as when a quota or the " +
		"nodes have no room",
	snapshot.OvercommitAlert: "is about requests, not use: they would not all fit if the largest node failed",
	snapshot.QuotasAlert:     "is about quotas, not use: together they allow more requests than the nodes can allocate",
	snapshot.NodeUseAlert:    "is a percentage of all of a machine's CPUs, processes outside pods included",
	snapshot.NodeLoadAlert:   "is about the load average per core, which counts tasks that wait for a disk as well",
}

// alertsAnswer explains the alerts whose figures no other part has.
func alertsAnswer(s *check.Survey) (answer []string) {
	alerts := s.Cluster.Facts.Terminal.Alerts
	measured := slices.ContainsFunc(alerts, func(a snapshot.Alert) bool {
		return a.Rule == snapshot.ThrottlingAlert && a.Percent != nil
	})
	for _, a := range alerts {
		told := fmt.Sprintf("The alert %s %s.", a.Rule, alertMeanings[a.Rule])
		if a.Rule == snapshot.OfTheLimitAlert {
			told = "The alert's " + words.Percent(*a.Percent) + " is of one container's CPU limit. An HPA divides by " +
				"the request, and averages its Ready pods, so it can read far lower or higher."
		}
		elsewhere := a.Rule == snapshot.ThrottlingAlert && measured || a.Rule == snapshot.OfTheLimitAlert &&
			s.Compared != nil
		if !elsewhere && !slices.Contains(answer, told) && len(answer) < 3 {
			answer = append(answer, told)
		}
	}
	return answer
}
