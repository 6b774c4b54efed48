package cli

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kballard/go-shellquote"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeproc"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const execPath = "/exec$"

// runaway is the inside of api-7f-b, in which a child process has most of the usage.
var runaway = fakeproc.Container{Limit: 1000, Throttled: 0.5, Pressure: 0.3, Processes: []fakeproc.Process{
	{PID: 1, Name: "java", Threads: fakeproc.Pool("GC Thread#", 2, 20, 0)},
	{PID: 57, Parent: 1, Name: "convert", Usage: 300},
}}

func newShopWithExec(t *testing.T, command fakeapi.Command, more ...string) (*fakeapi.Server, plugintest.Program) {
	t.Helper()
	server, live := newShop(t, fakeapi.Protobuf, more...)
	server.Handle(execPath, fakeapi.Exec(command))
	return server, live
}

// execs returns the requests that ran a command, without the WebSocket requests that the server refused.
func execs(server *fakeapi.Server) []fakeapi.Request {
	return slices.DeleteFunc(server.Requests(), func(r fakeapi.Request) bool {
		return !strings.HasSuffix(r.URL.Path, "/exec") || r.Method != http.MethodPost
	})
}

// busyPod returns a third pod of shopFile's Deployment, with a sidecar, and with this usage of the two containers.
func busyPod(t *testing.T, app, sidecar string) string {
	t.Helper()
	documents := strings.Split(readFile(t, shopFile), "---\n")
	return edited(t, strings.Join(documents[len(documents)-2:], "---\n"), "api-7f-b", "api-7f-c", "uid: ub", "uid: uc",
		"  containers:\n", "  containers:\n    - {name: proxy, resources: {requests: {cpu: 100m}}}\n",
		"containerStatuses: [",
		`containerStatuses: [{name: proxy, state: {running: {startedAt: "2026-02-01T00:00:01Z"}}}, `,
		"{name: app, usage: {cpu: 340m", "{name: proxy, usage: {cpu: "+sidecar+"}}, {name: app, usage: {cpu: "+app)
}

func TestProcessesNamesWhatUsesTheCPU(t *testing.T) {
	t.Parallel()
	_, live := newShopWithExec(t, fakeapi.Prints(runaway.Output()))
	text := live.Text(t, "api", "--processes")
	plugintest.Contains(t, text,
		"Process convert (PID 57) uses 300m of the 340m that container app used over 2s. "+
			"In top that is 30%, or 7.5% in Solaris mode.",
		"It is the busiest of 2 pods.",
		"PID USAGE IRIX SOLARIS %REQ %LIM xTARGET NAME 57 300m 30% 7.5% 75% 30% 1.50x convert "+
			"1 40m 4% 1% 10% 4% 0.20x java 40m 4% 1% 10% 4% 0.20x - GC Thread#* (2 threads) "+
			"340m 34% 8.5% 85% 34% 1.70x in all")
	if strings.Count(text, "\n") > 40 || strings.Contains(text, "--processes") {
		t.Errorf("the view is too long, or suggests the flag that it was given:\n%s", text)
	}
	rows := strings.Fields(live.Text(t, "api", "--processes", "--no-headers"))
	const want = "57 300m 30% 7.5% 75% 30% 1.50x 0% convert 1 40m 4% 1% 10% 4% 0.20x - java"
	if got := strings.Join(rows, " "); got != want {
		t.Errorf("--no-headers gives %q", got)
	}
}

func TestProcessesChoosesOneContainerAndRunsOneScript(t *testing.T) {
	t.Parallel()
	var script []string
	for args, want := range map[string]string{
		"api":                "api-7f-c proxy",
		"pod -l app=api":     "api-7f-c proxy",
		"api -c app":         "api-7f-b app",
		"api-7f-a":           "api-7f-a app",
		"api-7f-c -c app":    "api-7f-c app",
		"pod deploy/api -A ": "api-7f-c proxy",
	} {
		server, live := newShopWithExec(t, fakeapi.Prints(runaway.Output()), busyPod(t, "100m", "400m"))
		in := reportOf(t, live, strings.Fields(args+" --processes")...).Inspection
		ran := execs(server)
		if len(ran) != 1 || in.Pod.Name+" "+in.Container != want {
			t.Fatalf("%s: got %+v after %v, want %s", args, in, ran, want)
		}
		query := ran[0].URL.Query()
		if !strings.Contains(ran[0].URL.Path, in.Pod.Name) || query.Get("container") != in.Container ||
			query.Has("stdin") {
			t.Errorf("%s: ran %v", args, ran[0])
		}
		if script != nil && !slices.Equal(script, query["command"]) {
			t.Errorf("%s: the script differs: %q", args, query["command"])
		}
		script = query["command"]
	}
}

func TestNothingRunsInAContainerUnlessAsked(t *testing.T) {
	t.Parallel()
	server, live := newShopWithExec(t, fakeapi.Prints(runaway.Output()), busyPod(t, "950m", "5m"))
	for _, args := range []string{"api", "api --processes=false", "hpa api", "pod -A", "node worker-1"} {
		live.Text(t, strings.Fields(args)...)
	}
	for args, want := range map[string]string{
		"--processes":                      "name a workload or a pod",
		"pod -A --processes":               "name a workload or a pod",
		"api --processes -c nope":          "no container is named",
		"api --processes -w":               "cannot go with --watch",
		"api --processes --since 1h":       "cannot go with --since",
		"api --processes --sample 30s":     "cannot go with --sample",
		"api --processes --what-if load=2": "cannot go with --what-if",
		"api --processes --tune":           "cannot go with --tune",
		"hpa/api --processes":              "has no --processes",
		"worker-1 --processes":             "has no --processes",
	} {
		live.Fails(t, strings.Fields(args), want)
	}
	for _, request := range server.Requests() {
		if strings.HasSuffix(request.URL.Path, "/exec") {
			t.Errorf("it sent %v", request)
		}
	}
}

func TestTheContainersOwnCountersNeedNoKubelet(t *testing.T) {
	t.Parallel()
	server, live := newShopWithExec(t, fakeapi.Prints(runaway.Output()))
	server.Handle("/proxy/", fakeapi.Status(http.StatusForbidden))
	r := reportOf(t, live, "api", "--processes")
	throttling, waiting := r.Pods[0].Throttling, r.Pods[0].Waiting
	if throttling.PercentOfPeriods != 50 || throttling.WindowSeconds != 2 || int(waiting.PercentOfTime+0.5) != 5 {
		t.Errorf("got %+v and %+v", throttling, waiting)
	}
	if !slices.Contains(r.Alarms(), "throttled") || len(r.Gaps) > 0 {
		t.Errorf("got %+v", r.Verdict)
	}
}

func TestAdviceFromTheContainersCountersFitsTheNamespacesPolicy(t *testing.T) {
	t.Parallel()
	_, live := newShopWithExec(t, fakeapi.Prints(runaway.Output()), `{apiVersion: v1, kind: LimitRange,
		metadata: {name: cap, namespace: shop}, spec: {limits: [{type: Container, max: {cpu: "2"}}]}}`)
	throttled := reportOf(t, live, "api-7f-a", "--processes").Finding("throttled")
	plugintest.Contains(t, throttled.Advice[0].Command, "--limits=cpu=2000m")
}

func TestProcessesNeedsNoMetricsAPI(t *testing.T) {
	t.Parallel()
	server, live := newShopWithExec(t, fakeapi.Prints(runaway.Output()))
	server.Handle("/metrics.k8s.io/", fakeapi.Status(http.StatusNotFound))
	plugintest.Contains(t, live.Text(t, "api", "--processes"), "Process convert (PID 57) uses 300m",
		"gives no usage of pod shop/api-7f-a. It is the first of 2 pods, since the busiest is not known.")
}

func TestMeasuredThreadsReplaceTheGuessAtThem(t *testing.T) {
	t.Parallel()
	unlimited := strings.NewReplacer(`, limits: {cpu: "1"}`, "", "cpu: 300m", "cpu: 1000m", "cpu: 340m", "cpu: 1000m")
	for threads, want := range map[int]bool{1: true, 4: false} {
		pool := fakeproc.Pool("worker-", threads, 1000/float64(threads), 0)
		inside := fakeproc.Container{Processes: []fakeproc.Process{{PID: 1, Name: "node", Threads: pool}}}
		server := fakeapi.New(t, unlimited.Replace(readFile(t, shopFile)))
		server.Handle(execPath, fakeapi.Exec(fakeapi.Prints(inside.Output())))
		live := pluginFor(t, server)
		guessed, r := reportOf(t, live, "api"), reportOf(t, live, "api", "--processes")
		if guessed.Finding("single-core") == nil || r.Finding("single-core") != nil ||
			(r.Finding("thread-at-full-core") != nil) != want {
			t.Errorf("%d threads: got %+v", threads, r.Findings)
		}
		ignoring := reportOf(t, live, "api", "--processes", "--ignore=thread-at-full-core")
		if strings.Contains(strings.Join(ignoring.Answer, " "), "full core") || (len(ignoring.Ignored) == 1) != want {
			t.Errorf("%d threads, ignored: got %q and %+v", threads, ignoring.Answer, ignoring.Ignored)
		}
	}
}

func TestAHotReplicaLeadsToItsProcess(t *testing.T) {
	t.Parallel()
	_, live := newShopWithExec(t, fakeapi.Prints(runaway.Output()), busyPod(t, "700m", "5m"))
	suggested := reportOf(t, live, "api").Finding("hot-replica").Investigate
	args, err := shellquote.Split(suggested.Command)
	if err != nil || !strings.HasSuffix(suggested.Command, "-n shop pod/api-7f-c --processes") {
		t.Fatalf("got %+v: %v", suggested, err)
	}
	hot := reportOf(t, live, args[2:]...).Finding("hot-replica")
	plugintest.Contains(t, hot.Advice[0].Text, "Start with process convert (PID 57).")
	plugintest.Contains(t, hot.Investigate.Command, "-n shop pod/api-7f-b --processes")
}

func TestTheViewsSuggestProcesses(t *testing.T) {
	t.Parallel()
	_, nearLimit := newShop(t, fakeapi.Protobuf, busyPod(t, "950m", "5m"))
	plugintest.Contains(t, nearLimit.Text(t, "api-7f-c"), "Look: --processes runs a script that shows what uses")
	_, healthy := newShop(t, fakeapi.Protobuf)
	if text := healthy.Text(t, "api-7f-a"); strings.Contains(text, "--processes") {
		t.Errorf("a healthy pod gets the suggestion:\n%s", text)
	}
}

func TestTheSuggestionStaysWithItsFindingBesideAManifest(t *testing.T) {
	t.Parallel()
	deployment, _ := shopManifests(t)
	manifest := tempFile(t, "api.yaml", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: api, namespace: shop},
		spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}},
		spec: {containers: [{name: app, resources: {requests: {cpu: "100"}}}]}}}}`)
	dump := tempFile(t, "dump.yaml", deployment+"---\n"+busyPod(t, "950m", "5m"))
	r := reportOf(t, plugin, "pod", "-f", dump, "-f", manifest)
	if r.Finding("unit-slip").Investigate != nil || r.Finding("near-limit").Investigate == nil {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestProcessesAreSaved(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]fakeapi.Command{
		"a sample": fakeapi.Prints(runaway.Output()), "a gap": fakeapi.Exits(1, ""),
	} {
		_, live := newShopWithExec(t, command)
		path := filepath.Join(t.TempDir(), "saved.json")
		first := live.Text(t, "api", "--processes", "-o", "json", "--save", path)
		if diff := cmp.Diff(first, live.Text(t, "api", "--processes", "-o", "json", "-f", path)); diff != "" {
			t.Errorf("%s (-live +saved):\n%s", name, diff)
		}
	}
}

func TestAFileWithoutTheProcessesSaysSo(t *testing.T) {
	t.Parallel()
	_, live := newShopWithExec(t, fakeapi.Prints(runaway.Output()))
	path := filepath.Join(t.TempDir(), "saved.json")
	live.Text(t, "api", "--processes", "--save", path)
	plugintest.Contains(t, plugin.Text(t, "-f", path, "--processes"), "Process convert")
	plugintest.Contains(t, plugin.Text(t, "-f", path, "api-7f-a", "--processes"),
		"the file has only the processes of container app in pod api-7f-b")
	plugintest.Contains(t, plugin.Text(t, "-f", shopFile, "api", "--processes"), "the input has no sample")
	for _, change := range [][]string{{`"container":"app"`, `"container":""`}, {`"role":"app"`, `"role":"other"`}} {
		odd := tempFile(t, "odd.json", edited(t, readFile(t, path), change...))
		plugintest.Contains(t, plugin.Text(t, "-f", odd, "--processes"), "Which process uses the CPU is unknown")
	}
	changed := tempFile(t, "changed.json", edited(t, readFile(t, path), `"userSeconds":`, `"userSeconds":-`))
	plugin.Fails(t, []string{"-f", changed, "--processes"}, "processes: an amount is negative")
}

func TestAFailedExecIsAGapAndTheRestPrints(t *testing.T) {
	t.Parallel()
	endless := func(stdout, _ io.Writer) metav1.Status {
		for chunk := make([]byte, 1<<16); ; {
			if _, err := stdout.Write(chunk); err != nil {
				return metav1.Status{}
			}
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"you may not create pods/exec":    fakeapi.Status(http.StatusForbidden),
		"internal server error":           fakeapi.Status(http.StatusInternalServerError),
		"exit code 137":                   fakeapi.Exec(fakeapi.Exits(137, "")),
		"container not found":             fakeapi.Exec(fakeapi.CannotStart("container not found")),
		"the script printed nothing":      fakeapi.Exec(fakeapi.Prints("hello\n")),
		"cut off":                         fakeapi.Exec(fakeapi.Prints(strings.TrimSuffix(runaway.Output(), "@end\n"))),
		"larger than the limit of 32 MiB": fakeapi.Exec(endless),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			server, live := newShop(t, fakeapi.Protobuf)
			server.Handle(execPath, handler)
			r := reportOf(t, live, "api", "--processes")
			plugintest.Contains(t, r.Answer[0], "Which process uses the CPU is unknown", want)
			if len(r.Gaps) != 1 || len(r.Pods) != 2 || r.Processes != nil || !slices.Contains(r.Alarms(), "throttled") {
				t.Errorf("got %+v", r)
			}
		})
	}
}

func TestFailOnDoesNotPassWithoutTheProcesses(t *testing.T) {
	t.Parallel()
	_, live := newShopWithExec(t, fakeapi.Exits(1, ""))
	result := live.Run(t, "api-7f-a", "--processes", "--fail-on=critical")
	if result.Code != 1 || !strings.Contains(result.Stderr, "could not check the processes") {
		t.Errorf("got %+v", result)
	}
}

func TestAnExecThatHangsIsGivenUp(t *testing.T) {
	t.Parallel()
	ended := make(chan struct{})
	defer close(ended)
	hangs := func(_, _ io.Writer) metav1.Status {
		<-ended
		return metav1.Status{}
	}
	for _, handler := range []http.HandlerFunc{fakeapi.Hang, fakeapi.Exec(hangs)} {
		server, _ := newShop(t, fakeapi.Protobuf)
		server.Handle(execPath, handler)
		var result plugintest.Result
		for _, timeout := range plugintest.IncreasingTimeouts() {
			flag := "--request-timeout=" + timeout.String()
			result = plugin.With(server.Env(t)...).Run(t, "api-7f-a", "--processes", flag)
			if result.Code == 0 {
				break
			}
		}
		plugintest.Contains(t, result.Stdout, "Which process uses the CPU is unknown: no answer came in time.")
	}
}

func TestAPodThatCannotBeLookedInto(t *testing.T) {
	t.Parallel()
	for want, change := range map[string][]string{
		"the pod runs on Windows": {"  nodeName: worker-1", "  nodeName: worker-1\n  os: {name: windows}"},
		"no container is running": {`running: {startedAt: "2026-02-01T00:00:01Z"}`, "waiting: {reason: Error}"},
	} {
		server := fakeapi.New(t, edited(t, readFile(t, shopFile), change...))
		plugintest.Contains(t, pluginFor(t, server).Text(t, "api", "--processes"), want)
		if ran := execs(server); len(ran) > 0 {
			t.Errorf("%s: it ran %v", want, ran)
		}
	}
}

func TestAnImageWithoutAShellGetsADebugCommand(t *testing.T) {
	t.Parallel()
	for _, command := range []fakeapi.Command{
		fakeapi.CannotStart(`OCI runtime exec failed: exec: "sh": executable file not found in $PATH: unknown`),
		fakeapi.Exits(255, "executable file `sh` not found in $PATH: No such file or directory"),
		fakeapi.Exits(127, ""),
	} {
		_, live := newShopWithExec(t, command)
		gap := reportOf(t, live, "api", "--processes").Gaps[0]
		plugintest.Contains(t, gap.Command, "kubectl --context=fake", "-n shop debug pod/api-7f-b --target=app",
			"| kubectl cpuwhy explain --cpu-request=400m")
		plugintest.Contains(t, gap.Next, "stays in the pod's spec")
	}
}

func TestExplainReadsTheScriptsOutputHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	inside := runaway
	inside.Ephemeral = true
	output := inside.Output()
	args := []string{"explain", "--cpu-request=400m"}
	want := plugin.WithStdin(output).Text(t, args...)
	plugintest.Contains(t, want, "Process convert (PID 57) uses 300m of the 340m",
		"57 300m 30% 7.5% 75% 30% 0% convert", "warning The cgroup was throttled in 50% of the periods")
	for name, text := range map[string]string{
		"CRLF and a BOM": "\ufeff" + strings.ReplaceAll(output, "\n", "\r\n"),
		"quoted":         "> " + strings.ReplaceAll(output, "\n", "\n> "),
		"indented":       "    " + strings.ReplaceAll(output, "\n", "\n    "),
		"double-spaced":  strings.ReplaceAll(output, "\n", "\n\n"),
		"in a ticket":    "Here it is:\nTargeting container \"app\".\n```\n" + output + "```\nThanks",
	} {
		if diff := cmp.Diff(want, plugin.WithStdin(text).Text(t, args...)); diff != "" {
			t.Errorf("%s (-clean +saved):\n%s", name, diff)
		}
	}
	for _, more := range []string{"NAME CPU(cores) MEMORY(bytes)\napi-7f-b 340m 10Mi\n", output} {
		plugintest.Contains(t, plugin.WithStdin(output+more).Text(t, args...), "What the rest of the text shows")
	}
	plugin.WithStdin(strings.TrimSuffix(output, "@end\n")).Fails(t, args, "cut off")
}

func TestAProcessNameStaysText(t *testing.T) {
	t.Parallel()
	inside := fakeproc.Container{Processes: []fakeproc.Process{{PID: 1, Name: "\x1b[2J<b>|\xff", Usage: 300}}}
	_, live := newShopWithExec(t, fakeapi.Prints(inside.Output()))
	for _, format := range []string{"wide", "markdown", "html", "json"} {
		text := live.Text(t, "api", "--processes", "-o", format)
		hasTag := (format == "markdown" || format == "html") && strings.Contains(text, "2J<b>")
		if !strings.Contains(text, "2J") || strings.Contains(text, "\x1b") || hasTag {
			t.Errorf("-o %s:\n%s", format, text)
		}
	}
}
