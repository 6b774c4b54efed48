package cli

import (
	"encoding/csv"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// savedFleet is the usual fleet as --save wrote it. The docs and the golden files show it. To save it again, delete it
// and run "make golden" twice.
const savedFleet = "testdata/fleet.json.gz"

func TestEachWorkloadGetsTheAdviceThatItGetsAlone(t *testing.T) {
	t.Parallel()
	fleet := newFleet(t, usualFleet)
	all := fleet.tuned(t, "-A")
	wantOrder := list("cart", "thumbs", "ledger", "gateway", "mailer", "encoder", "preview")
	if diff := cmp.Diff(wantOrder, workloadNames(all)); diff != "" {
		t.Fatalf("want the shortages, then the savings, then the rest: %s", diff)
	}
	var today, advised float64
	for _, got := range all.Backtests {
		alone := fleet.tuned(t, "-n", got.Workload.Namespace, "deploy/"+got.Workload.Name)
		want := alone.Backtests[0]
		if got.Advice() != want.Advice() || got.Short != want.Short {
			t.Errorf("%s: got %s, and alone %s", got.Workload.Name, got.Advice(), want.Advice())
		}
		if got.Verdict == "change" && !cmp.Equal(got.Candidates[0].Advice, want.Candidates[0].Advice) {
			t.Errorf("%s: %s", got.Workload.Name, cmp.Diff(want.Candidates[0].Advice, got.Candidates[0].Advice))
		}
		today += alone.Totals.TodayMillicores
		advised += alone.Totals.AdvisedMillicores
	}
	totals := all.Totals
	if totals.TodayMillicores != 12700 || today != 12700 || math.Abs(totals.AdvisedMillicores/advised-1) > 0.01 {
		t.Errorf("got %+v, and alone %.0f and %.0f", totals.Requested, today, advised)
	}
	if totals.Short != 2 || totals.Changed != 5 || totals.NotJudged != 1 {
		t.Errorf("got %+v", totals)
	}
	if text := fleet.Text(t, tuning("-A -o json")...); regexp.MustCompile(`"series"|"scalings"`).MatchString(text) {
		t.Error("the JSON has series")
	}
}

func TestEachWayToSelectWorkloads(t *testing.T) {
	t.Parallel()
	fleet := newFleet(t, usualFleet)
	all := adviceByName(fleet.tuned(t, "-A"))
	for args, names := range map[string][]string{
		"-n shop":                            {"cart", "gateway", "mailer"},
		"hpa -A":                             {"cart", "gateway"},
		"hpa cart gateway":                   {"cart", "gateway"},
		"cart mailer":                        {"cart", "mailer"},
		"-A ledger thumbs":                   {"ledger", "thumbs"},
		"pod -l first=true":                  {"cart", "gateway", "mailer"},
		"pod -A -l app!=cart,app!=gateway":   {"mailer", "ledger", "encoder", "thumbs", "preview"},
		"pod deploy/cart " + cart.podName(1): {"cart"},
		"-n bank":                            {"ledger"},
	} {
		want := map[string]string{}
		for _, name := range names {
			want[name] = all[name]
		}
		r := fleet.tuned(t, args)
		if diff := cmp.Diff(want, adviceByName(r)); diff != "" || r.Totals.Workloads != len(names) {
			t.Errorf("%s: %+v %s", args, r.Totals, diff)
		}
	}
}

func TestASavedFleetGivesTheSameAdvice(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "fleet.json.gz")
	if _, err := os.Stat(savedFleet); err != nil && *update {
		saved = savedFleet
	}
	want := newFleet(t, usualFleet).tuned(t, "-A --save", saved)
	got := reportOf(t, plugin, "-f", saved, "--tune")
	if diff := cmp.Diff(adviceByName(want), adviceByName(got)) + cmp.Diff(want.Totals, got.Totals); diff != "" {
		t.Error(diff)
	}
	alone := reportOf(t, plugin, "-f", saved, "gateway", "--tune")
	if got, want := alone.Backtests[0].Advice(), adviceByName(want)["gateway"]; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPartialHistoryIsAGapLiveAndSaved(t *testing.T) {
	t.Parallel()
	fleet, saved := newFleet(t, []member{ledger, mailer}), filepath.Join(t.TempDir(), "saved")
	fleet.prometheus.Intercept(func(w http.ResponseWriter, r *http.Request, server http.HandlerFunc) {
		if ledger.isAskedAbout(r) && strings.Contains(r.FormValue("query"), "throttled") {
			server = httpError(http.StatusBadRequest, "no such function")
		}
		server(w, r)
	})
	for _, text := range list(fleet.Text(t, tuning("-A --save", saved)...), plugin.Text(t, "-f", saved, "--tune")) {
		plugintest.Contains(t, text, "Part of the past usage of", "throttling could not be read")
	}
}

func TestAFleetThatIsTooLargeToSaveIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	containers := make([]string, 2001)
	for i := range containers {
		containers[i] = fmt.Sprintf("{name: c%d}", i)
	}
	fleet := newFleet(t, []member{mailer}, "{apiVersion: v1, kind: Pod, metadata: {name: wide, namespace: shop}, "+
		"spec: {containers: ["+strings.Join(containers, ", ")+"]}}")
	fleet.Fails(t, tuning("-n shop --save", filepath.Join(t.TempDir(), "saved")), "up to 2000 containers", "2002")
}

func TestAWorkloadThatCannotBeJudgedIsARow(t *testing.T) {
	t.Parallel()
	queue := member{
		namespace: "shop", name: "queue", replicas: 2, request: 100, usage: 10,
		hpa: "maxReplicas: 4, metrics: [" + strings.Replace(cpuAt70, "cpu", "memory", 1) + "]",
	}
	fleet := newFleet(t, []member{ledger, encoder, thumbs, preview, queue, mailer})
	fleet.answerFor(encoder, httpError(http.StatusInternalServerError, "the block is corrupt"))
	fleet.answerFor(thumbs, queryResult("matrix"))
	r := fleet.tuned(t, "-A")
	reasons := map[string]string{
		"encoder": "the block is corrupt", "thumbs": "has no container_cpu_usage_seconds_total",
		"preview": "of history, and needs a day", "queue": "it has no CPU metric", "ledger": "", "mailer": "",
	}
	for _, b := range r.Backtests {
		plugintest.Contains(t, b.Reason, reasons[b.Workload.Name])
	}
	if r.Totals.Workloads != 6 || r.Totals.NotJudged != 4 || r.Totals.TodayMillicores != 6800 {
		t.Errorf("got %+v", r.Totals)
	}
	plugintest.Contains(t, fleet.Text(t, tuning("-A")...), "None of the 2 judged workloads was short of CPU",
		"4 more could not be judged", "deploy/queue it has no CPU metric", "The past usage of 2 workloads")
	plugintest.Contains(t, fleet.Text(t, tuning("-A -c proxy")...), "deploy/ledger it has no container proxy")
}

func TestAFleetWithoutHistoryGetsNoAllClear(t *testing.T) {
	t.Parallel()
	live := pluginFor(t, newFleet(t, usualFleet).api)
	plugintest.Contains(t, live.Text(t, tuning("-A")...), "No workload could be judged", "Pass --prometheus")
	if text := live.Text(t, tuning("-A -o json")...); strings.Contains(text, "todayMillicores") {
		t.Errorf("it has totals:\n%s", text)
	}
}

func TestEachLostListOfAFleetIsAGap(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{
		"/horizontalpodautoscalers":    "The HPAs could not be read. Check for one",
		"/resourcequotas":              "What quotas allow",
		"/limitranges":                 "What LimitRanges allow",
		"/deployments":                 "The live Deployment objects",
		"/verticalpodautoscalers":      "Whether a VPA changes these requests",
		"/scaledobjects":               "Whether KEDA has paused scaling",
		"/apis/metrics.k8s.io/":        "CPU usage: the metrics API is failing",
		"/api/v1/nodes":                "The saving in nodes",
		"/api/v1/pods$":                "memory requests of other namespaces were not read",
		"/api/v1/namespaces/shop$":     "The labels of the namespaces",
		"/namespaces/shop/replicasets": "would request",
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			fleet := newFleet(t, []member{gateway, mailer})
			fleet.failAt(path)
			text := fleet.Text(t, tuning("-n shop --group-by team")...)
			plugintest.Contains(t, text, want, "2 workloads request 3.80 cores")
		})
	}
}

func TestTheRequestsOfAFleetDoNotGrowWithItsWorkloads(t *testing.T) {
	t.Parallel()
	requests := func(workloads int) (api, prometheus int) {
		var members []member
		for i := range workloads {
			m := []member{ledger, gateway}[i%2]
			m.namespace, m.replicas = fmt.Sprint("team-", i), 1
			m.hpa = strings.Replace(m.hpa, "minReplicas: 3", "minReplicas: 1", 1)
			members = append(members, m)
		}
		fleet := newFleet(t, members)
		if r := reportOf(t, fleet.Program, "-A", "--tune"); r.Totals.Changed != workloads {
			t.Fatalf("got %+v", r.Totals)
		}
		isFurtherPage := func(r fakeapi.Request) bool { return r.URL.Query().Has("continue") }
		return len(slices.DeleteFunc(fleet.api.Requests(), isFurtherPage)), len(fleet.prometheus.Requests())
	}
	few, _ := requests(4)
	many, queries := requests(12)
	if many != few || queries > 5*12 {
		t.Errorf("12 workloads took %d requests and %d queries, and 4 took %d requests", many, queries, few)
	}
}

func TestGroupByLooksAtTheWorkloadItsPodsAndItsNamespace(t *testing.T) {
	t.Parallel()
	fleet := newFleet(t, []member{ledger, mailer, encoder, thumbs, cart},
		"{apiVersion: v1, kind: Namespace, metadata: {name: media, labels: {team: video}}}",
		"{apiVersion: v1, kind: Namespace, metadata: {name: bank, labels: {team: other}}}")
	for args, want := range map[string]map[string]float64{
		"-A":                       {"bank": 6000, "shop": 1600, "media": 2100},
		"-A --group-by team":       {"money": 6000, "sales": 800, "video": 2100, "": 800},
		"-n media --group-by team": {"video": 2100},
		"-n media --group-by app":  {"encoder": 2000, "thumbs": 100},
		"-n bank --group-by team":  {"money": 6000},
	} {
		got := map[string]float64{}
		for _, group := range fleet.tuned(t, args).Totals.Groups {
			got[group.Name] = group.TodayMillicores
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", args, diff)
		}
	}
}

// The ledger saves 4,500m, and a node has 8 cores and 32Gi.
func TestTheSavingInNodesGoesByMemoryToo(t *testing.T) {
	t.Parallel()
	withMemory := func(m member, namespace, memory string) member {
		m.namespace, m.memory = namespace, memory
		return m
	}
	encoder := withMemory(encoder, "bank", "1Gi")
	busy := withMemory(cart, "bank", "100Gi")
	busy.request, busy.usage = 8000, 7000
	for name, c := range map[string]struct {
		members []member
		freed   float64
		want    string
	}{
		"CPU decides": {
			[]member{ledger, encoder}, 0.56,
			"saves the CPU of 0.6 nodes of the usual size (8 cores and 32Gi allocatable).",
		},
		"memory keeps some": {
			[]member{withMemory(ledger, "bank", "7Gi"), encoder}, 0.28, "fill 0.7 nodes, so only 0.3 nodes could go",
		},
		"another namespace's memory keeps all": {
			[]member{ledger, encoder, withMemory(thumbs, "media", "30Gi"), withMemory(mailer, "shop", "30Gi")},
			0, "fill 1.9 nodes and would keep them anyway",
		},
		"more replicas need more memory": {
			[]member{ledger, busy}, math.NaN(), "more memory on average",
		},
	} {
		fleet := newFleet(t, c.members)
		totals := fleet.tuned(t, "-n bank").Totals
		if math.IsNaN(c.freed) {
			c.freed = -math.Round(100*totals.ExtraMemoryBytes/(32<<30)) / 100
		}
		if totals.Nodes.Freed != c.freed || totals.Nodes.Partial {
			t.Errorf("%s: got %+v, want %.2f freed", name, *totals.Nodes, c.freed)
		}
		plugintest.Contains(t, fleet.Text(t, tuning("-n bank")...), c.want)
	}
}

func quotaOf(namespace, key, hard, used string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team, namespace: %s},
  spec: {hard: {%[2]s: %[3]q}}, status: {hard: {%[2]s: %[3]q}, used: {%[2]s: %[4]q}}}`, namespace, key, hard, used)
}

// Each of the two wants 400m in place of 100m. Its rollout needs room for the new pod beside the old one.
func TestWorkloadsFitTheirQuotaTogether(t *testing.T) {
	t.Parallel()
	twin := thumbs
	twin.name = "twin"
	for hard, want := range map[string]string{
		"900m": "change request=400m",
		"800m": "change request=300m",
		"600m": "keep",
	} {
		fleet := newFleet(t, []member{thumbs, twin}, quotaOf("media", "requests.cpu", hard, "200m"))
		if alone := fleet.tuned(t, "-n media twin").Backtests[0].Advice(); alone != "change request=400m" {
			t.Fatalf("within %s it gets %s alone", hard, alone)
		}
		r := fleet.tuned(t, "-n media")
		both := map[string]string{"thumbs": "change request=400m", "twin": want}
		if diff := cmp.Diff(both, adviceByName(r)); diff != "" {
			t.Errorf("within %s: %s", hard, diff)
		}
		last := r.Backtests[1]
		if strings.Contains(last.Reason, "quota team has no room") != (hard != "900m") || !last.Short {
			t.Errorf("within %s: got %+v", hard, last)
		}
	}
}

func TestAutoscaledWorkloadsFitAQuotaOfPodsTogether(t *testing.T) {
	t.Parallel()
	const hard = 14
	twin := cart
	twin.name = "twin"
	fleet := newFleet(t, []member{cart, twin}, quotaOf("shop", "pods", fmt.Sprint(hard), "8"))
	alone := fleet.tuned(t, "twin").Backtests[0].Candidates[0].With.MaxReplicas
	var together int
	for _, b := range fleet.tuned(t, "-n shop").Backtests {
		most := twin.replicas
		if b.Verdict == "change" {
			most = b.Candidates[0].With.MaxReplicas
		}
		together += most
	}
	if 2*alone <= hard || together > hard || together <= 2*twin.replicas {
		t.Errorf("each gets a maximum of %d alone, and both %d together", alone, together)
	}
}

func csvRows(t *testing.T, text string) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, header := range records[0] {
			row[header] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestCSVHasARowEvenForOneWorkloadWithoutHistory(t *testing.T) {
	t.Parallel()
	result := pluginFor(t, newFleet(t, usualFleet).api).Run(t, tuning("cart -o csv")...)
	rows := csvRows(t, result.Stdout)
	if len(rows) != 1 || rows[0]["name"] != "cart" || rows[0]["verdict"] != "cannot-tell" || rows[0]["short"] != "" {
		t.Errorf("got %v", rows)
	}
	plugintest.Contains(t, result.Stderr, "unknown: the past usage of Deployment shop/cart")
}

func TestANameNeverBecomesAFormula(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "a;=1": "a;'=1",
		"a,=1": "a,=1", "a-b": "a-b",
	} {
		pod := fmt.Sprintf(`{"apiVersion": "cpuwhy/v1", "kind": "Snapshot", "pods": [{"namespace": %[1]q, "name": %[1]q,
			"labels": {"team": %[1]q}, "containers": [{"name": "app", "role": "app"}]}]}`, name)
		text := plugin.WithStdin(pod).Text(t, "pod", "-f", "-", "--tune", "--group-by=team", "-o", "csv")
		if row := csvRows(t, text)[0]; row["namespace"] != want || row["name"] != want || row["group"] != want {
			t.Errorf("%q: got %v", name, row)
		}
	}
}

func TestFleetMistakes(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--demo -o csv":                      "csv needs --tune",
		"node --demo -o csv":                 "csv needs --tune",
		"--demo --group-by=team":             "--group-by needs --tune",
		"--demo --patches=out":               "--patches needs --tune",
		"--demo --tune --patches=":           "needs the name of a directory",
		"--demo --tune --group-by=team=shop": "is not the key of a label",
		"--demo --tune --fail-on=warning":    "tuning several workloads has none",
	} {
		plugin.Fails(t, strings.Fields(args), want)
	}
	plugintest.Contains(t, plugin.Text(t, "hpa", "--demo", "--tune", "--since=1h"), "with a simulated history")
}
