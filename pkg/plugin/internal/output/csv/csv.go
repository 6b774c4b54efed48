// Package csv writes the outcome of --tune as a table for a spreadsheet, with one row for each workload.
package csv

import (
	"encoding/csv"
	"io"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// row is one workload. The fields that only advice has are empty without it.
type row struct {
	*report.Backtest
	advised report.Candidate
	// settings has the new values of all steps, and resources those of the container.
	settings  report.NewSettings
	resources report.ContainerChange
}

// column is a header, and the function that gives its cell in a row.
type column struct {
	header string
	cell   func(row) string
}

var columns = []column{
	{"namespace", func(r row) string { return text(r.Workload.Namespace) }},
	{"kind", func(r row) string { return text(r.Workload.Kind) }},
	{"name", func(r row) string { return text(r.Workload.Name) }},
	{"group", func(r row) string { return text(r.Group) }},
	{"verdict", func(r row) string { return string(r.Verdict) }},
	{"short", func(r row) string { return words.If(r.Requested != nil, strconv.FormatBool(r.IsShort())) }},
	{"todayMillicores", requested(func(m report.MeanRequests) float64 { return m.Today })},
	{"advisedMillicores", requested(func(m report.MeanRequests) float64 { return m.Advised })},
	{"savingMillicores", requested(report.MeanRequests.Saving)},
	{"extraMemoryBytes", requested(func(m report.MeanRequests) float64 { return m.ExtraMemory })},
	{"goal", func(r row) string { return string(r.advised.Goal) }},
	{"container", func(r row) string { return text(r.resources.Name) }},
	{"newRequestMillicores", func(r row) string { return number(r.resources.Request) }},
	{"newLimitMillicores", func(r row) string { return number(r.resources.Limit) }},
	{"newTargetUtilization", func(r row) string { return number(r.settings.TargetUtilization) }},
	{"newMinReplicas", func(r row) string { return number(r.settings.MinReplicas) }},
	{"newMaxReplicas", func(r row) string { return number(r.settings.MaxReplicas) }},
	{"newUpWindowSeconds", func(r row) string { return number(r.settings.UpWindow) }},
	{"newDownWindowSeconds", func(r row) string { return number(r.settings.DownWindow) }},
	{"managedBy", func(r row) string { return text(words.All(r.advised.Owners(), "and")) }},
	{"reason", func(r row) string { return text(r.Reason) }},
}

// Write writes a row for each backtest of the report, whose strings must have been sanitized.
func Write(w io.Writer, r *report.Report, withHeaders bool) error {
	var records [][]string
	if withHeaders {
		records = append(records, slicex.Map(columns, func(c column) string { return c.header }))
	}
	for i := range r.Backtests {
		workload := rowOf(&r.Backtests[i])
		records = append(records, slicex.Map(columns, func(c column) string { return c.cell(workload) }))
	}
	return csv.NewWriter(w).WriteAll(records)
}

func rowOf(b *report.Backtest) row {
	r := row{Backtest: b, advised: ptr.Deref(b.Advised(), report.Candidate{})}
	for _, step := range r.advised.Advice {
		if step.Change != nil {
			r.settings.Add(*step.Change)
		}
	}
	if len(r.settings.Containers) > 0 {
		r.resources = r.settings.Containers[0]
	}
	return r
}

// formulaStart matches the start of a formula in a cell. A spreadsheet in many locales starts a new cell at a
// semicolon too.
var formulaStart = lazyregexp.New(`(^|;)([ "]*[-+=@－＋＝＠])`)

// text returns a cell that a spreadsheet takes as text.
func text(s string) string { return formulaStart().ReplaceAllString(s, "$1'$2") }

func number[N int32 | int64 | float64](n *N) string {
	if n == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*n), 'f', -1, 64)
}

// requested returns the cell function for a figure that only a judged workload has.
func requested(figure func(report.MeanRequests) float64) func(row) string {
	return func(r row) string {
		if r.Requested == nil {
			return ""
		}
		return number(new(figure(*r.Requested)))
	}
}
