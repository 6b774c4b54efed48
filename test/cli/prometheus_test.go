package cli

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
)

const pastPod = "api-6d5f7c9b8-x2k4p"

var (
	pastPodStart = float64(time.Now().Add(-30 * time.Minute).Unix())
	presentPods  = regexp.MustCompile(`api-\w\w-\w\b`)
)

// fakePrometheus answers the plugin's queries. The current pods use 100m. A deleted pod ran for ten minutes, at 900m
// for the first minute and then at 100m. Pod api-7f-a is throttled in 70% of periods. test/stores tests against real
// Prometheus servers.
func fakePrometheus(w http.ResponseWriter, r *http.Request) {
	query := r.FormValue("query")
	switch {
	case strings.Contains(query, "container_start_time_seconds"):
		queryResult("matrix", series(pastPod, "cgroup", point(pastPodStart+15, pastPodStart)))(w, r)
	case strings.Contains(query, "count("):
		queryResult("matrix", series(pastPod, "0", point(pastPodStart, 1)))(w, r)
	case strings.Contains(query, "timestamp("):
		all := counterSeries(r, pastPod, pastPodStart, pastPodStart+600)
		for _, pod := range presentPods.FindAllString(query, -1) {
			all = append(all, counterSeries(r, pod, pastPodStart-1e7, math.Inf(1))...)
		}
		queryResult("matrix", all...)(w, r)
	case strings.HasSuffix(r.URL.Path, "/query"):
		recentlyThrottled("api-7f-a", 70)(w, r)
	default:
		queryResult("matrix")(w, r)
	}
}

func counterSeries(r *http.Request, pod string, start, end float64) []string {
	number := func(name string) float64 {
		value, _ := strconv.ParseFloat(r.FormValue(name), 64)
		return value
	}
	var used, times []string
	for at := number("start"); at <= min(number("end"), end); at += number("step") {
		step := int64(at-start) / 15
		// cAdvisor takes its readings at irregular intervals.
		if age := float64(step*15) - float64(step*step%19)/4; age > 0 {
			used = append(used, point(at, 0.1*age+0.8*min(age, 60)))
			times = append(times, point(at, start+age))
		}
	}
	return []string{series(pod, "used", used...), series(pod, "time", times...)}
}

func point(at, value float64) string { return fmt.Sprintf(`[%.0f, "%.4f"]`, at, value) }

func labelsOf(pod, part string) string {
	return fmt.Sprintf(`"metric": {"namespace": "shop", "pod": %q, "container": "app", "cpuwhy_part": %q}`, pod, part)
}

func series(pod, part string, points ...string) string {
	return fmt.Sprintf(`{%s, "values": [%s]}`, labelsOf(pod, part), strings.Join(points, ","))
}

func recentlyThrottled(pod string, percent float64) http.HandlerFunc {
	return queryResult("vector", throttledSeries(pod, percent)...)
}

func throttledSeries(pod string, percent float64) []string {
	increase := func(counter string, by float64) string {
		return fmt.Sprintf(`{%s, "value": %s}`, labelsOf(pod, "container_cpu_cfs_"+counter), point(0, by))
	}
	return []string{increase("periods_total", 3000), increase("throttled_periods_total", 30*percent)}
}

func queryResult(resultType string, series ...string) http.HandlerFunc {
	const format = `{"status": "success", "data": {"resultType": %q, "result": [%s]}}`
	return fakeapi.Body(fmt.Sprintf(format, resultType, strings.Join(series, ",")))
}

func httpError(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) }
}

func monitoringServices(names ...string) (services []string) {
	for _, name := range names {
		services = append(services, fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: %s, namespace: monitoring}
spec: {ports: [{port: 8080}, {port: 9090}]}`, name))
	}
	return services
}

func withPassword(address, password string) string {
	return strings.Replace(address, "//", "//me:"+password+"@", 1)
}
