package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const shopFile = "testdata/shop.yaml"

// newShop serves shopFile and any more objects. Its kubelet says that api-7f-b is throttled in 40% of periods.
func newShop(t *testing.T, more ...string) (*fakeapi.Server, plugintest.Program) {
	t.Helper()
	server := fakeapi.New(t, append([]string{readFile(t, shopFile)}, more...)...)
	server.Handle("/proxy/metrics/cadvisor", fakeapi.Body(cadvisorRows("a", 1772366400, 500, 1000, 0)+cadvisorRows("b", 1772366400, 500, 1000, 400)))
	return server, plugin.With(server.Env(t)...)
}

// cadvisorRows are the series of container app in pod api-7f-SUFFIX.
func cadvisorRows(suffix string, unixTime int64, seconds, periods, throttled float64) string {
	labels := fmt.Sprintf(`{container="app",id="/kubepods/podu%[1]s/c%[1]s",image="app",name="c%[1]s",namespace="shop",pod="api-7f-%[1]s"}`, suffix)
	var rows strings.Builder
	counter := func(name string, value float64) {
		fmt.Fprintf(&rows, "container_cpu_%s_total%s %g %d\n", name, labels, value, unixTime*1000)
	}
	counter("usage_seconds", seconds)
	counter("cfs_periods", periods)
	counter("cfs_throttled_periods", throttled)
	fmt.Fprintf(&rows, "container_spec_cpu_quota%[1]s 100000\ncontainer_spec_cpu_period%[1]s 100000\n", labels)
	return rows.String()
}

func reportOf(t *testing.T, p plugintest.Program, args ...string) plugintest.Report {
	t.Helper()
	return plugintest.JSON[plugintest.Report](t, p, args...)
}
