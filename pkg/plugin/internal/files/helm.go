package files

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

const chartFile = "Chart.yaml"

// chartDirectories hold templates.
var chartDirectories = []string{"templates", "charts"}

// templateAction leaves out "{{ $labels.pod }}", which an alert rule has as plain text.
var templateAction = onFirstUse(
	`\{\{-?\s*(\$?\.(Values|Release|Chart)\b|(if|with|range|include|template|toYaml|tpl|default|required)\s)`)

func isChart(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, chartFile))
	return err == nil
}

// chartOf is the directory of the chart that a file is in, or empty.
func chartOf(path string) string {
	for dir := range directoriesAbove(path) {
		if isChart(dir) {
			return dir
		}
	}
	return ""
}

// inChart reports whether a file is among a chart's templates.
func inChart(path string) bool {
	absolute, _ := filepath.Abs(path)
	return slices.Contains(strings.Split(filepath.ToSlash(absolute), "/"), "templates") && chartOf(path) != ""
}

func renderHint(path string) string {
	chart := cmp.Or(chartOf(path), "CHART")
	if strings.HasPrefix(chart, "-") {
		chart = "./" + chart
	}
	return "render it first: helm template " + shellquote.Join(filepath.ToSlash(chart)) + " | kubectl cpuwhy pod -f -"
}
