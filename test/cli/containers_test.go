package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// rowsOf returns the lines of a table without their padding.
func rowsOf(table string) (rows []string) {
	for line := range strings.Lines(table) {
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	return rows
}

func TestContainersGivesEachRunningContainerARow(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, readFile(t, "testdata/containers.yaml"))
		for flags, want := range map[string][]string{
			"": {
				"api-7f-a 300m 75% 30% 150% 0% -",
				"api-7f-b 340m 85% 34% 170% 40% throttled",
				"web 100m 40% 20% - ? -",
			},
			"--containers": {
				"api-7f-a app 300m 75% 30% - 0% -",
				"api-7f-b app 340m 85% 34% - 40% throttled",
				"web nginx 60m 30% 15% - ? -",
				"web proxy 40m 80% 40% - ? -",
			},
		} {
			got := rowsOf(live.Text(t, strings.Fields("pod --sort-by=name --no-headers "+flags)...))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%q (-want +got):\n%s", flags, diff)
			}
		}
		plugintest.Contains(t, live.Text(t, "pod", "--containers"), "POD CONTAINER USE %REQ %LIM %HPA THROTTLED")
	})
}
