package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// sarifOf runs the plugin with -o sarif, validates the log against the SARIF 2.1.0 schema, and returns its first run.
func sarifOf(t *testing.T, p plugintest.Program, args ...string) *sarif.Run {
	t.Helper()
	log, err := sarif.FromString(p.Text(t, append(args, "-o", "sarif")...), sarif.WithStrictValidation())
	if err == nil {
		err = log.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	return log.Runs[0]
}

func TestSARIFPlacesEachFinding(t *testing.T) {
	t.Parallel()
	p := fileTree{"my apps/a#1.yaml": yamlStream(
		deployment("web", noRequest), autoscaler("Deployment/web"), deployment("slip", "{requests: {cpu: 250}}"),
		withIgnoreAnnotation("no-request", deployment("quiet", noRequest)), helmRelease,
	)}.plugin(t)
	dir, err := filepath.EvalSymlinks(p.Dir)
	if err != nil {
		t.Fatal(err)
	}
	p.Dir = dir
	for _, path := range list("./my apps", filepath.Join(dir, "my apps")) {
		run := sarifOf(t, p, "-f", path)
		var got []string
		for _, result := range run.Results {
			at := result.Locations[0].PhysicalLocation
			got = append(got, fmt.Sprint(*run.Tool.Driver.Rules[result.RuleIndex].ID, " ", result.Level, " ",
				*at.ArtifactLocation.URI, ":", *at.Region.StartLine))
		}
		slices.Sort(got)
		want := list("hpa-missing-request error my%20apps/a%231.yaml:11", "no-request warning my%20apps/a%231.yaml:11",
			"unit-slip warning my%20apps/a%231.yaml:28")
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
		plugintest.Contains(t, *run.Invocations[0].ToolExecutionNotifications[0].Message.Text, "HelmRelease store")
	}
}

func TestSARIFOfEveryCommandMeetsTheSchema(t *testing.T) {
	t.Parallel()
	for args, findsSome := range map[string]bool{
		"--demo -A": true, "hpa --demo -A": true, "node --demo --node-budget 1": true,
		"hpa --demo steady --what-if load=8": true, "explain " + scenesDir + "/top-busy.txt": true,
		"control-plane -f " + scenesDir + "/control-plane.yaml": true, "-f " + scenesDir + "/pods.yaml calm": false,
	} {
		if run := sarifOf(t, plugin, strings.Fields(args)...); len(run.Results) > 0 != findsSome {
			t.Errorf("%s has %d results", args, len(run.Results))
		}
	}
}

func TestANameIsNoLinkInSARIF(t *testing.T) {
	t.Parallel()
	pod := object("v1 Pod '[a](b)'", "{containers: [{name: app}]}")
	result := sarifOf(t, plugin.WithStdin(pod), "-f", "-").Results[0]
	plugintest.Contains(t, *result.Message.Text, `Pod default/\[a\](b):`)
}

func TestEachSARIFResultHasAFile(t *testing.T) {
	t.Parallel()
	at := sarifOf(t, plugin.WithStdin(deployment("web", noRequest)), "-f", "-").Results[0].Locations[0].PhysicalLocation
	if at == nil || *at.ArtifactLocation.URI != "default/Deployment/web" {
		t.Errorf("got %+v", at)
	}
}

func TestASARIFRegionIsTheLineAtFault(t *testing.T) {
	t.Parallel()
	// The request is on line 14, and the limit on line 16.
	const resources = "\n            requests:\n              memory: 1Gi\n              cpu: %s\n" +
		"            limits:\n              cpu: %s"
	quota := func(key string) string { return object("v1 ResourceQuota team", "{hard: {"+key+": 50m}}") }
	for _, c := range []struct {
		request, limit, beside string
		line                   int
	}{
		{"2", "1", "", 14},
		{"250", "250", "", 14},
		{"100m", "500", "", 16},
		{"100m", "2", object("v1 LimitRange bounds", "{limits: [{type: Container, max: {cpu: 1}}]}"), 16},
		{"100m", "2", quota("requests.cpu"), 14},
		{"100m", "2", quota("limits.cpu"), 16},
	} {
		p := oneFile(deployment("web", fmt.Sprintf(resources, c.request, c.limit)), c.beside).plugin(t)
		result := sarifOf(t, p, "-f", ".").Results[0]
		if line := *result.Locations[0].PhysicalLocation.Region.StartLine; line != c.line {
			t.Errorf("%+v: %s is on line %d", c, *result.RuleID, line)
		}
	}
}
