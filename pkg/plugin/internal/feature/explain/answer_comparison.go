package explain

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// comparisonAnswer explains how the percentages of one workload fit together.
func comparisonAnswer(s *survey) []string {
	c := s.comparison
	if c == nil {
		return nil
	}
	return []string{words.Sentences(compareWithAlert(c, s.Findings), compareWithSamples(c), compareWithProcess(c))}
}

// describeMean returns a clause such as "the HPA's 5% is 17m a pod, of a request of about 320m".
func describeMean(c *comparison) string {
	mean := phrase.About(*c.mean, c.view.Basis["usageMillicores"])
	switch {
	case c.hpaPercent == nil:
		return "kubectl top shows " + mean + " a pod"
	case c.request == nil:
		return fmt.Sprintf("the HPA's %d%% is %s a pod", *c.hpaPercent, mean)
	}
	return fmt.Sprintf("the HPA's %d%% is %s a pod, of a request of %s",
		*c.hpaPercent, mean, phrase.About(*c.request, c.requestSource()))
}

// compareWithAlert compares the pods' mean usage with the alert on the limit. It returns "" without such an alert.
func compareWithAlert(c *comparison, findings check.Findings) string {
	if c.alertPercent == nil {
		return ""
	}
	alert, verdict := "the alert's "+words.Percent(*c.alertPercent)+" is ", "The figures agree"
	alertUsage := c.alertUsage()
	if alertUsage != nil {
		alert += fmt.Sprintf("%s in one pod, of its limit of %s", phrase.About(*alertUsage, ""), cpu.Format(*c.limit))
	} else {
		alert += "of one pod's limit"
	}
	var causes string
	switch {
	case findings.Has(check.StartupSpike):
		verdict += ", and point to a start-up spike"
	case alertUsage != nil && *c.mean < *alertUsage && !areClose(*alertUsage, *c.mean):
		verdict = "The figures can both be right"
		causes = "One pod can be far above the mean for several reasons: its start-up, uneven load, or a burst."
	}
	return words.Sentences(verdict+": "+describeMean(c)+", and "+alert+".", causes)
}

// compareWithSamples compares the HPA's reading with kubectl top. It returns "" unless the text has both.
func compareWithSamples(c *comparison) string {
	switch {
	case c.hpaPercent == nil || c.sampledMean == nil:
		return ""
	case !c.samplesAgree():
		return fmt.Sprintf("The figures differ: %s, while kubectl top shows %s. They are from different times, "+
			"or the HPA counts other pods.", describeMean(c), phrase.About(*c.sampledMean, ""))
	case c.alertPercent != nil:
		return "kubectl top agrees with the HPA."
	}
	return "The HPA and kubectl top agree: " + describeMean(c) + "."
}

// compareWithProcess compares the pods' mean usage with the busiest process. It returns "" without a process.
func compareWithProcess(c *comparison) string {
	p := c.process
	if p == nil {
		return ""
	}
	shown := fmt.Sprintf("The %s%% of %s is %s", words.Number(p.ShownPercent), p.Command, cpu.Format(*p.Usage))
	if areClose(float64(*p.Usage), *c.mean) {
		return shown + ", which agrees: " + describeMean(c) + "."
	}
	if alertUsage := c.alertUsage(); alertUsage != nil && float64(*p.Usage) >= *alertUsage {
		return shown + ", which is enough to fire the alert."
	}
	return shown + ", but " + describeMean(c) +
		": it runs in an unusual pod, runs outside these pods, or was read at another time."
}
