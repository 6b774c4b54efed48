package render

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"

func (p *page) whatIf(*report.Report) {}
