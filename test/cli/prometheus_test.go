package cli

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
)

var pastPodStart = time.Now().Add(-30 * time.Minute)

const (
	pastPodLabels    = `"namespace": "shop", "pod": "api-6d5f7c9b8-x2k4p", "container": "app"`
	presentPodLabels = `"namespace": "shop", "pod": "api-7f-a", "container": "app"`
)

// fakePrometheus has ten minutes of a pod that is gone, at 900m for its first minute and then at 100m.
// It says that api-7f-a is throttled in 70% of periods.
func fakePrometheus(w http.ResponseWriter, r *http.Request) {
	start := pastPodStart.Unix()
	switch query := r.URL.Query().Get("query"); {
	case strings.Contains(query, "container_start_time_seconds"):
		queryResult("vector", fmt.Sprintf(`{"metric": {%s}, "value": [0, "%d"]}`, pastPodLabels, start))(w, r)
	case strings.Contains(query, "cfs_periods"):
		const part = `{"metric": {` + presentPodLabels + `, "cpuwhy_part": "%d"}, "value": [0, "%d"]}`
		queryResult("vector", fmt.Sprintf(part, 1, 3000), fmt.Sprintf(part, 2, 2100))(w, r)
	default:
		var used, times []string
		for age := int64(15); age <= 600; age += 15 {
			seconds := 0.1*float64(age) + 0.8*float64(min(age, 60))
			used = append(used, fmt.Sprintf(`[%d, "%g"]`, start+age, seconds))
			times = append(times, fmt.Sprintf(`[%d, "%[1]d"]`, start+age))
		}
		part := func(number int, values []string) string {
			const format = `{"metric": {` + pastPodLabels + `, "cpuwhy_part": "%d"}, "values": [%s]}`
			return fmt.Sprintf(format, number, strings.Join(values, ","))
		}
		queryResult("matrix", part(1, used), part(2, times))(w, r)
	}
}

func queryResult(resultType string, series ...string) http.HandlerFunc {
	const format = `{"status": "success", "data": {"resultType": %q, "result": [%s]}}`
	return fakeapi.Body(fmt.Sprintf(format, resultType, strings.Join(series, ",")))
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
