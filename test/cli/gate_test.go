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

// These are values for the resources of a container.
const (
	withRequest = "{requests: {cpu: 200m}}"
	noRequest   = "{}"
)

// deployment returns the manifest of a Deployment. It has 11 lines, and the container's resources are on the last of
// them. Any further fields for the Deployment's spec follow.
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

// autoscaler returns the manifest of an HPA with 3 to 10 replicas. The target is written as Kind/name.
func autoscaler(target string, metrics ...string) string {
	kind, name, _ := strings.Cut(target, "/")
	return object("autoscaling/v2 HorizontalPodAutoscaler "+name, fmt.Sprintf(
		"{scaleTargetRef: {kind: %s, name: %s}, minReplicas: 3, maxReplicas: 10, metrics: [%s]}",
		kind, name, strings.Join(metrics, ", ")))
}

// object returns a manifest of 4 lines. The header holds the apiVersion, the kind and the name, separated by spaces.
func object(header, spec string) string {
	h := strings.Fields(header)
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", h[0], h[1], h[2], spec)
}

// yamlStream joins YAML documents into one stream.
func yamlStream(documents ...string) string {
	for i := range documents {
		documents[i] = strings.TrimRight(documents[i], " \n") + "\n"
	}
	return strings.Join(documents, "---\n")
}

// fileTree maps the paths of files to their contents.
type fileTree map[string]string

// plugin writes the files to a new directory, and returns the plugin with that as its working directory.
func (files fileTree) plugin(t *testing.T) plugintest.Program {
	t.Helper()
	disk := fstest.MapFS{}
	for path, text := range files {
		disk[path] = &fstest.MapFile{Data: []byte(text)}
	}
	p := plugin
	p.Dir = tempDirWith(t, disk)
	return p
}

func oneFile(documents ...string) fileTree { return fileTree{"all.yaml": yamlStream(documents...)} }

// gateCase is a run of the plugin as a CI gate, with --fail-on warning. If args is empty, the command is "pod -f .".
type gateCase struct {
	name  string
	files fileTree
	args  string
	// alarms lists the expected warnings and critical findings, each as a finding id and an object name. The expected
	// exit code is 3 if there are any, and 0 otherwise.
	alarms []string
	// fails is true if the run must end with an error, which is exit code 1.
	fails bool
	// The combined stdout and stderr must contain every part of wantText, and must not contain unwantedText.
	wantText     []string
	unwantedText string
}

func runGateCases(t *testing.T, cases []gateCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if c.args == "" {
				c.args = "pod -f ."
			}
			p := c.files.plugin(t)
			args := strings.Fields(c.args + " --fail-on warning")
			result := p.Run(t, args...)
			shown := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
			code := 0
			switch {
			case c.fails:
				code = 1
			case len(c.alarms) > 0:
				code = 3
			}
			hasUnwantedText := c.unwantedText != "" && strings.Contains(shown, c.unwantedText)
			if result.Code != code || hasUnwantedText {
				t.Errorf("want exit %d and no %q, got %d:\n%s", code, c.unwantedText, result.Code, shown)
			}
			plugintest.Contains(t, shown, c.wantText...)
			if alarms := alarmsOf(t, p, args); !c.fails && !slices.Equal(alarms, c.alarms) {
				t.Errorf("got the alarms %q, want %q", alarms, c.alarms)
			}
		})
	}
}

// alarmsOf runs the plugin, and returns its warnings and critical findings in the form of gateCase.alarms.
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
