package check

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var defaultChecks = []*Check{limitRangeDefault}

var limitRangeDefault = &Check{
	ID:        "limitrange-default",
	Doc:       "Info. A LimitRange supplied the request or the limit.",
	AsWritten: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		for _, c := range p.LongRunning() {
			if c.RequestDefaulted || c.LimitDefaulted {
				found = append(found, &Finding{Severity: report.Info, Container: c.Name, Figures: defaulted{c}})
			}
		}
		return found
	}),
}

type defaulted struct{ *snapshot.Container }

func (c defaulted) Describe() Text {
	var set []string
	if c.RequestDefaulted {
		set = append(set, "request of "+phrase.CPUOrNone(c.Request))
	}
	if c.LimitDefaulted {
		set = append(set, "limit of "+phrase.CPUOrNone(c.Limit))
	}
	return Text{
		Headline: "has defaults from a LimitRange",
		Summary: fmt.Sprintf("Container %s got its %s from the namespace's LimitRange, "+
			"so you will not find that in its manifest.", c.Name, words.List(set)),
		Evidence: []string{"set by a LimitRange: " + words.List(set)},
	}
}
