package text

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// input accounts for the documents, unless all were used, or they are a cluster's and none was missed.
func (p *Page) input(r *report.Report) {
	in := r.Input
	if in == nil || in.NotChecked == 0 && (in.Unrelated == 0 || !r.CapturedAt.IsZero() && !p.Wide) {
		return
	}
	parts := []string{fmt.Sprint(in.Used, " used")}
	if in.Unrelated > 0 {
		kinds := words.If(p.Wide && len(in.UnrelatedKinds) > 0, " ("+words.All(in.UnrelatedKinds, "and")+")")
		parts = append(parts, fmt.Sprint(in.Unrelated, " unrelated", kinds))
	}
	if in.NotChecked > 0 {
		parts = append(parts, fmt.Sprint(in.NotChecked, " not checked"))
	}
	p.Note(fmt.Sprintf("Read %s in %s: %s.", words.Count(in.Used+in.Unrelated+in.NotChecked, "document"),
		words.Count(in.Files, "file"), words.All(parts, "and")))
}

func (p *Page) ignored(findings []report.Finding) {
	var ids []string
	for _, f := range findings {
		if !slices.Contains(ids, string(f.ID)) {
			ids = append(ids, string(f.ID))
		}
	}
	if len(ids) > 0 {
		p.Note("Ignored: " + words.Count(len(findings), "finding") + " (" + words.All(ids, "and") + ").")
	}
}
