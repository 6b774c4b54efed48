package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const namesakesFile = "testdata/namesakes.yaml"

// fromEachSource runs a test against a fake cluster, and again against the same objects in files.
func fromEachSource(t *testing.T, test func(*testing.T, plugintest.Program)) {
	t.Helper()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding, readFile(t, namesakesFile))
		serveShards(server)
		test(t, live)
	})
	t.Run("files", func(t *testing.T) {
		t.Parallel()
		fromFiles := plugin.WithStdin(readFile(t, namesakesFile))
		fromFiles.Flags = []string{"-f", shopFile, "-f", "-", "-n", "shop"}
		test(t, fromFiles)
	})
}

// subjectOf describes what a report is about: a node, an HPA, bare pods or workloads.
func subjectOf(r plugintest.Report) string {
	var workloads []string
	for _, w := range r.Workloads {
		workloads = append(workloads, fmt.Sprintf("%s %s/%s x%d", w.Kind, w.Namespace, w.Name, w.Replicas))
	}
	slices.Sort(workloads)
	switch {
	case r.Nodes != nil:
		return "node " + r.Nodes[0].Name
	case r.Pods == nil:
		return "HPA " + r.HPAs[0].Name
	case workloads == nil:
		return "pod " + strings.Join(podNames(r), " ")
	}
	return strings.Join(workloads, ", ")
}

func TestWhatANameFinds(t *testing.T) {
	t.Parallel()
	const api = "Deployment shop/api x2"
	fromEachSource(t, func(t *testing.T, p plugintest.Program) {
		for args, want := range map[string]string{
			"api":              api,
			"deploy/api":       api,
			"deployments api":  api,
			"pod api":          api,
			"-l app=api":       api,
			"svc/storefront":   api,
			"svc storefront":   api,
			"pod svc/api":      api,
			"storefront":       api,
			"api api":          api,
			"api-7f-a":         "pod api-7f-a",
			"po/api-7f-a":      "pod api-7f-a",
			"pod twin":         "pod twin",
			"hpa/api":          "HPA api",
			"worker-1":         "node worker-1",
			"no/worker-1":      "node worker-1",
			"backup":           "CronJob shop/backup x1",
			"orders":           "Shard shop/orders x1",
			"shard orders":     "Shard shop/orders x1",
			"deploy twin":      "Deployment shop/twin x0",
			"api backup":       "CronJob shop/backup x1, " + api,
			"ledger -A":        "StatefulSet bank/ledger x0",
			"sts/ledger -A":    "StatefulSet bank/ledger x0",
			"pod ledger -A":    "StatefulSet bank/ledger x0",
			"pod api-7f-a -A":  "pod api-7f-a",
			"ledger-scaler -A": "HPA ledger-scaler",
			"hpa ledger -A":    "HPA ledger-scaler",
			"worker-1 -A":      "node worker-1",
			"agent -A":         "DaemonSet bank/agent x0, DaemonSet shop/agent x0",
			"agent":            "DaemonSet shop/agent x0",
		} {
			if got := subjectOf(reportOf(t, p, strings.Fields(args)...)); got != want {
				t.Errorf("%s: got %q, want %q", args, got, want)
			}
		}
		plugintest.Contains(t, p.Text(t, "ledger", "-A"), "has no pods", "Its HPA is switched off")
	})
}

func TestUnknownAndAmbiguousNames(t *testing.T) {
	t.Parallel()
	fromEachSource(t, func(t *testing.T, p plugintest.Program) {
		for args, want := range map[string]string{
			"ledger":                    `"ledger" not found in namespace "shop" (-A looks in all)`,
			"sts/ledger":                "(-A looks in all)",
			"absent -A":                 `"absent" not found`,
			"apj":                       `did you mean "api"?`,
			"api-7f-gone":               `did you mean "api`,
			"twin":                      "choose one: deployment/twin, pod/twin",
			"twin -A":                   "deployment/twin -n shop, pod/twin -n shop",
			"svc/outside":               "has no selector",
			"svc/storefrond":            `did you mean "storefront"?`,
			"api worker-1":              "one kind at a time",
			"deploy":                    "like deploy/api",
			"nodee":                     `did you mean "node"?`,
			"hap api":                   `did you mean "hpa"?`,
			"contrl-plane":              `did you mean "control-plane"?`,
			"explian --top-mode=irix":   `did you mean "explain"?`,
			"api --node-budget=3":       `"kubectl cpuwhy pod", which has no --node-budget`,
			"worker-1 --what-if=load=2": `"kubectl cpuwhy node", which has no --what-if`,
			"hpa/api --sort-by=limit":   "use one of name, cpu, replicas",
		} {
			p.Fails(t, strings.Fields(args), want)
		}
	})
}

func TestAMistypedCommandIsSuggestedWithoutACluster(t *testing.T) {
	t.Parallel()
	plugin.Fails(t, []string{"pdo"}, `did you mean "pod"?`)
	if result := plugin.Run(t, "api"); strings.Contains(result.Stderr, "did you mean") {
		t.Errorf("a name was taken for a command: %s", result.Stderr)
	}
	plugintest.Contains(t, plugin.Text(t), "Usage:", "[NAME | TYPE/NAME | TYPE NAME]")
}

func TestANameGivesWhatItsCommandDoes(t *testing.T) {
	t.Parallel()
	for byName, byCommand := range map[string]string{
		"steady --what-if=load=3 -o wide":       "pod deploy/steady --what-if=load=3 -o wide",
		"diluted -c app --node-cpus=4":          "pod deploy/diluted -c app --node-cpus=4",
		"slow-start --since=5m":                 "pod deploy/slow-start --since=5m",
		"hpa/capped --fail-on=warning":          "hpa capped --fail-on=warning",
		"lab --node-budget=1 --sort-by=request": "node lab --node-budget=1 --sort-by=request",
		"-n shop --no-headers --sort-by=name":   "pod -n shop --no-headers --sort-by=name",
	} {
		got := plugin.Run(t, strings.Fields(byName+" --demo")...)
		if want := plugin.Run(t, strings.Fields(byCommand+" --demo")...); got != want || got.Stdout == "" {
			t.Errorf("%s: got %+v, want %+v", byName, got, want)
		}
	}
}

func TestEachFlagOfACommandGoesWithAName(t *testing.T) {
	t.Parallel()
	accepted := completions(t, plugin, "--")
	for _, command := range []string{"pod", "hpa", "node"} {
		for _, flag := range completions(t, plugin, command+" --") {
			if !slices.Contains(accepted, flag) {
				t.Errorf("%s has %s, and a name does not", command, flag)
			}
		}
	}
}

func TestALookupSurvivesTheKindsThatItDoesNotNeed(t *testing.T) {
	t.Parallel()
	for _, code := range []int32{http.StatusForbidden, http.StatusInternalServerError} {
		server, live := newShop(t, fakeapi.Protobuf)
		server.Handle("/statefulsets", fakeapi.Status(code))
		if got := subjectOf(reportOf(t, live, "api")); got != "Deployment shop/api x2" {
			t.Errorf("%d: got %q", code, got)
		}
		// A kind that could not be read might have an object of this name, so the error must not simply say "not
		// found".
		want := map[bool]string{true: "could not search statefulsets", false: "internal server error"}
		live.Fails(t, []string{"db"}, want[code == http.StatusForbidden])
	}
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle("/deployments", fakeapi.Status(http.StatusInternalServerError))
	// The plugin must not fall back on the HPA of the same name.
	live.Fails(t, []string{"api"}, "internal server error")
}
