package convert_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

func TestTheRuntimesNumberOfCPUs(t *testing.T) {
	const fromLimit = "env: [{name: GOMAXPROCS, valueFrom: {resourceFieldRef: {resource: limits.cpu%s}}}]"
	for spec, want := range map[string]string{
		`env: [{name: GOMAXPROCS, value: "32"}]`:                                 "GOMAXPROCS 32",
		`env: [{name: GOMAXPROCS, value: "32"}, {name: GOMAXPROCS, value: "4"}]`: "GOMAXPROCS 4",
		`env: [{name: GOMAXPROCS, value: "$(CPUS)"}]`:                            "",
		`env: [{name: GOMAXPROCS, value: "0"}]`:                                  "",
		`env: [{name: GOMAXPROCS, valueFrom: {configMapKeyRef: {key: cpus}}}]`:   "",
		`env: [{name: OLD_GOMAXPROCS, value: "32"}]`:                             "",
		fmt.Sprintf(fromLimit, ""):                                               "GOMAXPROCS 2",
		fmt.Sprintf(fromLimit, `, divisor: "0"`):                                 "GOMAXPROCS 2",
		fmt.Sprintf(fromLimit, ", divisor: 1m"):                                  "GOMAXPROCS 1500 in millicores",
		fmt.Sprintf(fromLimit, ", containerName: other"):                         "",

		`env: [{name: JAVA_OPTS, value: "-Dpassword=secret -XX:ActiveProcessorCount=20"}]`: "ActiveProcessorCount 20",
		`command: [sh, -c, "java -XX:ActiveProcessorCount=8 -jar app.jar"]`:                "ActiveProcessorCount 8",
		`args: ["-XX:ActiveProcessorCount=8", "-XX:ActiveProcessorCount=-1"]`:              "",
		`args: ["-XX:ActiveProcessorCount=2"],
		 env: [{name: JAVA_TOOL_OPTIONS, value: "-XX:ActiveProcessorCount=20"}]`: "ActiveProcessorCount 2",
	} {
		var pod corev1.Pod
		manifest := "spec: {containers: [{name: app, resources: {limits: {cpu: 1500m}}, " + spec + "}]}"
		if err := yaml.UnmarshalStrict([]byte(strings.Join(strings.Fields(manifest), " ")), &pod); err != nil {
			t.Fatal(err)
		}
		got := ""
		if r := convert.Pod(&pod).Containers[0].Runtime; r != nil {
			got = fmt.Sprint(r.Setting, " ", r.Count)
			if r.InMillicores {
				got += " in millicores"
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestAProbeEventKeepsItsKindButNotItsMessage(t *testing.T) {
	const get = `probe failed: Get "http://10.0.0.7:8080/healthz?token=secret": `
	for message, want := range map[string]snapshot.ProbeFailure{
		"Liveness " + get + "context deadline exceeded":          {Kind: "liveness", Fault: snapshot.TimedOut},
		"Readiness " + get + "connect: connection refused":       {Kind: "readiness", Fault: snapshot.NotListening},
		`Liveness probe failed: command "db -psecret" timed out`: {Kind: "liveness", Fault: snapshot.TimedOut},

		"Startup probe failed: HTTP probe failed with statuscode: 503": {Kind: "startup"},
		"Container app failed liveness probe, will be restarted":       {Kind: "liveness"},
	} {
		about := corev1.ObjectReference{Kind: "Pod", FieldPath: "spec.containers{app}"}
		e := convert.Event(&corev1.Event{Reason: "Unhealthy", Message: message, InvolvedObject: about})
		if e.Message != "" || e.Container != "app" || *e.Probe != want {
			t.Errorf("%s: got %+v and %+v", message, e, e.Probe)
		}
	}
}
