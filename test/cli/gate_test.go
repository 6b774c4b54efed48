package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const (
	sound       = "{requests: {cpu: 200m}}"
	unrequested = "{}"
)

// deployment has 11 lines, with its resources in the last. Its spec may get more fields.
func deployment(name, resources string, spec ...string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers:
        - name: app
          resources: %s
  %s`, name, resources, strings.Join(spec, "\n  "))
}

const cpuMetric = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}"

// autoscaler keeps its target, which is written as Kind/name, between 3 and 10.
func autoscaler(target string, metrics ...string) string {
	kind, name, _ := strings.Cut(target, "/")
	return object("autoscaling/v2 HorizontalPodAutoscaler "+name, fmt.Sprintf(
		"{scaleTargetRef: {kind: %s, name: %s}, minReplicas: 3, maxReplicas: 10, metrics: [%s]}",
		kind, name, strings.Join(metrics, ", ")))
}

// object has 4 lines. Its header is an apiVersion, a kind and a name.
func object(header, spec string) string {
	h := strings.Fields(header)
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", h[0], h[1], h[2], spec)
}

func stream(documents ...string) string {
	for i := range documents {
		documents[i] = strings.TrimRight(documents[i], " \n") + "\n"
	}
	return strings.Join(documents, "---\n")
}

// tree is the text of files, by path.
type tree map[string]string

// plugin runs in a new directory with the files.
func (files tree) plugin(t *testing.T) plugintest.Program {
	t.Helper()
	disk := fstest.MapFS{}
	for path, text := range files {
		disk[path] = &fstest.MapFile{Data: []byte(text)}
	}
	p := plugin
	p.Dir = tempDirWith(t, disk)
	return p
}

func oneFile(documents ...string) tree { return tree{"all.yaml": stream(documents...)} }

// gateCase is a run with --fail-on warning, by default of "pod -f .".
type gateCase struct {
	name  string
	files tree
	args  string
	// alarms are each an id and an object's name. With any the exit code is 3, and else 0.
	alarms []string
	// fails says that the exit code is 1.
	fails bool
	// says and neverSays are about stdout and stderr.
	says      []string
	neverSays string
}

func runGates(t *testing.T, cases []gateCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if c.args == "" {
				c.args = "pod -f ."
			}
			p, args := c.files.plugin(t), strings.Fields(c.args+" --fail-on warning")
			result, code := p.Run(t, args...), 3*min(len(c.alarms), 1)
			shown := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
			if c.fails {
				code = 1
			}
			if result.Code != code || c.neverSays != "" && strings.Contains(shown, c.neverSays) {
				t.Errorf("want exit %d and no %q, got %d:\n%s", code, c.neverSays, result.Code, shown)
			}
			plugintest.Contains(t, shown, c.says...)
			if alarms := alarmsOf(t, p, args); !c.fails && !slices.Equal(alarms, c.alarms) {
				t.Errorf("got the alarms %q, want %q", alarms, c.alarms)
			}
		})
	}
}

func alarmsOf(t *testing.T, p plugintest.Program, args []string) (alarms []string) {
	t.Helper()
	var verdict plugintest.Verdict
	if output := p.Run(t, append(args, "-o", "json")...).Stdout; output != "" {
		if err := json.Unmarshal([]byte(output), &verdict); err != nil {
			t.Fatal(err)
		}
	}
	for _, f := range verdict.Findings {
		if f.Severity != "info" {
			alarms = append(alarms, f.ID+" "+f.Object.Name)
		}
	}
	return alarms
}

func list(items ...string) []string { return items }
