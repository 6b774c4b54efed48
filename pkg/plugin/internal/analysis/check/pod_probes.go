package check

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var probeChecks = []*Check{probeKills}

const giveProbeMoreTime = "Give the probe more time: a longer timeoutSeconds, or a startupProbe that covers the " +
	"start-up."

var probeKills = &Check{
	ID: "probe-kills",
	Doc: Doc{
		Brief: "a probe keeps killing the container",
		Meaning: "A container is in back-off because its liveness or startup probe keeps killing it. A low CPU limit " +
			"can make it too slow to answer in time.",
		When: []string{
			"Warning if the probe times out or finds nothing listening, and a CPU limit applies. Otherwise it is info.",
			"The kernel keeps no counters of a container that is down. Once it runs, `throttled` shows whether the " +
				"limit is the cause.",
		},
		Action: []string{
			"If it is too slow, raise the limit, and give the probe a longer `timeoutSeconds` or add a startupProbe. " +
				"Otherwise see why it fails with `kubectl logs --previous`.",
		},
	},
	Transient: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		for _, c := range p.LongRunning() {
			kill := p.ProbeKill(c.Name)
			if c.Waiting == "" || kill == nil {
				continue
			}
			loop := KillLoop{ProbeKill: kill, container: c.Name}
			reportedAsThrottled := false
			for _, part := range p.Limited() {
				if part.Container == c.Name || part.Container == "" && loop.Suspect == nil {
					loop.Suspect = &part
					reportedAsThrottled = throttledProbeKill(p, part) != nil
				}
			}
			f := &Finding{Severity: report.Warning, Container: c.Name, Weight: float64(kill.Restarts)}
			if !kill.Slow || loop.Suspect == nil {
				f.Severity = report.Info
				loop.Suspect = nil
			}
			f.Figures = loop
			if !reportedAsThrottled {
				found = append(found, f)
			}
		}
		return found
	}),
}

// KillLoop describes a container that is down because its probe keeps killing it.
type KillLoop struct {
	*measure.ProbeKill
	// Suspect holds the limit that may make the container too slow for its probe. It is nil if no limit can be the
	// cause.
	Suspect   *measure.Limited
	container string
}

// Describe implements Figures.
func (k KillLoop) Describe() Text {
	t := Text{
		Headline: "is killed by its " + k.Probe + " probe",
		Summary: fmt.Sprintf("The %s probe keeps killing container %s (%s so far).",
			k.Probe, k.container, words.Count(k.Restarts, "restart")),
		Symptom:  "So it is in back-off in some pods.",
		Evidence: []string{"the container is in back-off, and the kernel keeps no counters of its last run"},
	}
	switch {
	case k.Suspect != nil:
		limit := cpu.Format(*k.Suspect.Limit)
		t.Headline += ", which its " + limit + " limit may cause"
		t.Summary += " The probe gets no answer in time, which can happen if " +
			"the " + limit + " limit slows the start-up. That cannot be measured while the container is down."
		t.Remedy = "Raise the limit, so that it starts faster."
		t.Also = giveProbeMoreTime
	case k.Slow:
		t.Summary += " The probe gets no answer in time, and no CPU limit slows the container."
		t.Remedy = giveProbeMoreTime + " Check its port too."
	default:
		t.Summary += " The probe does not time out, so CPU is not the likely cause."
		t.Remedy = `See why the probe fails with "kubectl logs --previous".`
	}
	return t
}

// Data implements Figures.
func (k KillLoop) Data() report.FindingFigures {
	d := report.FindingFigures{Restarts: new(k.Restarts)}
	if k.Suspect != nil {
		d.Limit = k.Suspect.Limit
	}
	return d
}
