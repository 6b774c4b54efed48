package explain

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// comparison says how the percentages of one workload fit together.
func comparison(s *survey) []string {
	w := s.Compared
	if w == nil {
		return nil
	}
	return []string{words.Sentences(againstAlert(w, s.Findings), againstSamples(w), againstProcess(w))}
}

// meanOf is "the HPA's 5% is 17m a pod, of a request of about 320m".
func meanOf(w *Compared) string {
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

func againstAlert(w *Compared, findings check.Findings) string {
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
	case alerted != nil && *w.Mean < *alerted && !Near(*alerted, *w.Mean):
		verdict = "The figures need not conflict"
		causes = "One pod can be far above the mean for several reasons: its start-up, uneven load, or a burst."
	}
	return words.Sentences(verdict+": "+meanOf(w)+", and "+alert+".", causes)
}

func againstSamples(w *Compared) string {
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

func againstProcess(w *Compared) string {
	p := w.Process
	if p == nil {
		return ""
	}
	shown := fmt.Sprintf("The %s%% of %s is %s", words.Number(p.ShownPercent), p.Command, cpu.Format(*p.Usage))
	if Near(float64(*p.Usage), *w.Mean) {
		return shown + ", which agrees: " + meanOf(w) + "."
	} else if alerted := w.Alerted(); alerted != nil && float64(*p.Usage) >= *alerted {
		return shown + ", which is enough for the alert."
	}
	return shown + ", but " + meanOf(w) + ": it is in a pod unlike the others, in none of them, or of another moment."
}
