package files

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

const chartFile = "Chart.yaml"

// helmTest is the name under which Helm test objects are listed among the unrelated kinds.
const helmTest = "Helm test"

// isHelmTest reports whether an object is created only by "helm test". Such objects still appear in the output of "helm
// template".
func isHelmTest(meta metav1.Object) bool {
	for hook := range strings.SplitSeq(meta.GetAnnotations()["helm.sh/hook"], ",") {
		if !strings.HasPrefix(strings.TrimSpace(hook), "test") { // Helm 2 has test-success and test-failure.
			return false
		}
	}
	return true
}

// chartDirectories are the subdirectories of a chart that hold unrendered templates.
var chartDirectories = []string{"templates", "charts"}

// templateAction matches a Helm template action. It does not match "{{ $labels.pod }}", which a Prometheus alert rule
// contains as plain text.
var templateAction = lazyregexp.New(
	`\{\{-?\s*(\$?\.(Values|Release|Chart)\b|(if|with|range|include|template|toYaml|tpl|default|required)\s)`)

func isChart(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, chartFile))
	return err == nil
}

// chartOf returns the directory of the chart that contains a file, or "" if there is none.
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
