package cli

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// fleetTime is the time in a fleet's cluster. It stands still, so that every run reads the same history.
var fleetTime = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

func atFleetTime(w http.ResponseWriter, r *http.Request, server http.HandlerFunc) {
	w.Header().Set("Date", fleetTime.Format(http.TimeFormat))
	server(w, r)
}

// member is a Deployment in a fleet. Its replica count never changes, and the usage of each pod follows a daily cycle
// that is at its mean now. Amounts are in millicores.
type member struct {
	namespace, name          string
	replicas, request, usage int
	// memory is the memory request of a pod. It is 100Mi if empty.
	memory string
	// hpa holds the fields of the HPA's spec other than its target, or is empty if there is no HPA.
	hpa string
	// metadata and hpaMetadata are further fields of the Deployment's and the HPA's metadata.
	metadata, hpaMetadata string
	// hours is the age of the pods, and so the length of their history. Zero means a month.
	hours int
}

const cpuAt70 = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}"

func scaled(least, most int, metrics ...string) string {
	return fmt.Sprintf("minReplicas: %d, maxReplicas: %d, metrics: [%s]",
		least, most, strings.Join(append(metrics, cpuAt70), ", "))
}

const helmMetadata = `labels: {app.kubernetes.io/managed-by: Helm, team: sales},
  annotations: {meta.helm.sh/release-name: mail, meta.helm.sh/release-namespace: shop}`

// These are the workloads of the usual fleet.
var (
	cart    = member{namespace: "shop", name: "cart", replicas: 4, request: 200, usage: 300, hpa: scaled(2, 4)}
	gateway = member{namespace: "shop", name: "gateway", replicas: 3, request: 1000, usage: 120, hpa: scaled(3, 6)}
	mailer  = member{namespace: "shop", name: "mailer", replicas: 1, request: 800, usage: 60, metadata: helmMetadata}
	ledger  = member{
		namespace: "bank", name: "ledger", replicas: 3, request: 2000, usage: 200, metadata: "labels: {team: money}",
	}
	encoder = member{namespace: "media", name: "encoder", replicas: 2, request: 1000, usage: 600}
	thumbs  = member{namespace: "media", name: "thumbs", replicas: 1, request: 100, usage: 200}
	preview = member{namespace: "media", name: "preview", replicas: 1, request: 500, usage: 50, hours: 5}

	usualFleet = []member{cart, gateway, mailer, ledger, encoder, thumbs, preview}
)

func (m member) podSpec(more string) string {
	return fmt.Sprintf("{%scontainers: [{name: app, image: app, resources: {requests: {cpu: %dm, memory: %s}}}]}",
		more, m.request, cmp.Or(m.memory, "100Mi"))
}

// manifests returns the Deployment and its HPA as a team keeps them.
func (m member) manifests() string {
	replicas, hpa := fmt.Sprintf("replicas: %d,", m.replicas), ""
	if m.hpa != "" {
		hpa = fmt.Sprintf(`---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s, namespace: %[2]s, %[3]s}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, %[4]s}
`, m.name, m.namespace, m.hpaMetadata, m.hpa)
	}
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: %[2]s, %[3]s}
spec: {%[4]s selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: %[5]s}}
%[6]s`, m.name, m.namespace, m.metadata, replicas, m.podSpec(""), hpa)
}

func (m member) podName(i int) string {
	return fmt.Sprintf("%s-7d4b9c8f5-xxxx%c", m.name, "bcdfghjk"[i])
}

func (m member) start() time.Time {
	return fleetTime.Add(-time.Duration(cmp.Or(m.hours, 720)) * time.Hour)
}

// objects returns all that the API server has of the workload.
func (m member) objects() []string {
	objects := []string{m.manifests()}
	for i := range m.replicas {
		objects = append(objects, fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata:
  name: %[1]s
  namespace: %[2]s
  labels: {app: %[3]s, pod-template-hash: 7d4b9c8f5, first: "%[4]t"}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[3]s-7d4b9c8f5, uid: a, controller: true}]
spec: %[5]s
status:
  phase: Running
  startTime: %[6]q
  conditions: [{type: Ready, status: "True", lastTransitionTime: %[6]q}]
  containerStatuses: [{name: app, state: {running: {startedAt: %[6]q}}}]
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: %[1]s, namespace: %[2]s, labels: {app: %[3]s, first: "%[4]t"}}
timestamp: %[7]q
window: 15s
containers: [{name: app, usage: {cpu: %[8]dm, memory: 10Mi}}]`,
			m.podName(i), m.namespace, m.name, i == 0, m.podSpec(fmt.Sprintf("nodeName: worker-%d, ", i%3)),
			m.start().Format(time.RFC3339), fleetTime.Format(time.RFC3339), m.usage))
	}
	return objects
}

// counters returns the series that answer a query for the raw counters of the workload's pods.
func (m member) counters(r *http.Request) (all []string) {
	const day, swing, scrapeInterval = 86400, 0.2, 120
	number := func(name string) float64 {
		value, _ := strconv.ParseFloat(r.FormValue(name), 64)
		return value
	}
	start := float64(m.start().Unix())
	integral := func(at float64) float64 {
		return at - swing*day/(2*math.Pi)*math.Cos(2*math.Pi*(at-float64(fleetTime.Unix()))/day)
	}
	var used, times []string
	for at, end, step := number("start"), number("end"), number("step"); at <= end; at += step {
		// cAdvisor takes its readings at irregular intervals.
		scrape := int64(at) / scrapeInterval
		if read := float64(scrape*scrapeInterval - scrape*scrape%19); read > start {
			used = append(used, point(at, float64(m.usage)/1000*(integral(read)-integral(start))))
			times = append(times, point(at, read))
		}
	}
	for i := range m.replicas {
		all = append(all, series(m.podName(i), "used", used...), series(m.podName(i), "time", times...))
	}
	return all
}

// isAskedAbout reports whether a request to Prometheus is about this workload alone.
func (m member) isAskedAbout(r *http.Request) bool {
	selector := fmt.Sprintf("namespace=%q,pod=~%q", m.namespace, regexp.QuoteMeta(m.name+"-"))
	return strings.Contains(r.FormValue("query"), strings.TrimSuffix(selector, `"`))
}

// fleetServers is a cluster of three nodes, and a Prometheus that has the raw counters of its workloads.
type fleetServers struct {
	// Program is the plugin, which uses both.
	plugintest.Program
	api, prometheus *fakeapi.Server
}

func newFleet(t *testing.T, members []member, more ...string) fleetServers {
	t.Helper()
	for i := range 3 {
		more = append(more, fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: worker-%d},
  status: {capacity: {cpu: 8}, allocatable: {cpu: 8, memory: 32Gi}}}`, i))
	}
	for _, m := range members {
		more = append(more, m.objects()...)
	}
	s := fleetServers{api: fakeapi.New(t, more...), prometheus: fakeapi.New(t)}
	s.api.Intercept(atFleetTime)
	s.prometheus.Handle("/query$", queryResult("vector"))
	s.prometheus.Handle("/query_range", func(w http.ResponseWriter, r *http.Request) {
		i := slices.IndexFunc(members, func(m member) bool { return m.isAskedAbout(r) })
		if i < 0 || !strings.Contains(r.FormValue("query"), "timestamp(") {
			queryResult("matrix")(w, r)
			return
		}
		queryResult("matrix", members[i].counters(r)...)(w, r)
	})
	s.Program = pluginFor(t, s.api).With("CPUWHY_PROMETHEUS=" + s.prometheus.URL)
	return s
}

// failAt makes the API server fail each request whose path contains pathPart.
func (s fleetServers) failAt(pathPart string) {
	s.api.Handle(pathPart, fakeapi.Status(http.StatusInternalServerError))
	s.api.Intercept(atFleetTime)
}

// answerFor makes Prometheus answer all queries about one workload with the handler.
func (s fleetServers) answerFor(m member, handler http.HandlerFunc) {
	s.prometheus.Intercept(func(w http.ResponseWriter, r *http.Request, server http.HandlerFunc) {
		if m.isAskedAbout(r) && strings.HasSuffix(r.URL.Path, "_range") {
			handler(w, r)
		} else {
			server(w, r)
		}
	})
}

// tuning returns the arguments, followed by those that tune by two days of history.
func tuning(args string, more ...string) []string {
	return slices.Concat(strings.Fields(args), more, list("--tune", "--since=2d"))
}

func (s fleetServers) tuned(t *testing.T, args string, more ...string) plugintest.Report {
	t.Helper()
	return reportOf(t, s.Program, tuning(args, more...)...)
}

// adviceByName returns the verdict and the advised settings of each workload.
func adviceByName(r plugintest.Report) map[string]string {
	advice := map[string]string{}
	for _, b := range r.Backtests {
		advice[b.Workload.Name] = b.Advice()
	}
	return advice
}

func workloadNames(r plugintest.Report) (names []string) {
	for _, b := range r.Backtests {
		names = append(names, b.Workload.Name)
	}
	return names
}
