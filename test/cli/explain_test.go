package cli

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const topPod = "NAME    CPU(cores)   MEMORY(bytes)\napi-0   450m         80Mi\n"

func TestExplainTakesFactsFromFlags(t *testing.T) {
	t.Parallel()
	r := reportOf(t, plugin.WithStdin(topPod), "explain", "--cpu-request=300m", "--cpu-limit=500m", "--node-cpus=2")
	of := r.Pods[0].PercentOf
	plugintest.Figure(t, "percent of the request", of.Request, 150)
	plugintest.Figure(t, "percent of the limit", of.Limit, 90)
	plugintest.Figure(t, "percent of the node", of.NodeCapacity, 22.5)
	if r.Finding("near-limit") == nil {
		t.Errorf("got %+v", r.Findings)
	}
	top := plugin.WithStdin("900 app 20 0 720000 52000 18000 R 20.0 0.6 1:06.00 server\n")
	more := tempFile(t, "more.txt", topPod)
	plugintest.Contains(t, top.Text(t, "explain", "--top-mode=solaris", "--node-cpus=8"), "it uses 1600m")
	plugintest.Contains(t, top.Text(t, "explain", "-", more), "it uses 200m", "api-0 uses 450m")
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	t.Parallel()
	for args, clean := range map[string]string{"explain -": topPod, "pod -f -": readFile(t, shopFile)} {
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		if err != nil {
			t.Fatal(err)
		}
		want := plugin.WithStdin(clean).Text(t, strings.Fields(args)...)
		for _, saved := range []string{windows, "\ufeff" + windows, wide, "```yaml\r\n" + windows + "```\r\n"} {
			if got := plugin.WithStdin(saved).Text(t, strings.Fields(args)...); got != want {
				t.Errorf("%s: got:\n%s", args, got)
			}
		}
	}
}

func TestExplainRefusals(t *testing.T) {
	t.Parallel()
	prose := plugin.WithStdin("Our CPU is high, please help.")
	prose.Fails(t, []string{"explain", "--fail-on=warning"}, "nothing in the text was recognised", "cpu.stat")
	plugin.WithStdin("Hello there, all.").Fails(t, []string{"explain"}, "nothing in the text was recognised")
	plugin.WithStdin(strings.Repeat("x", 64<<20+1)).Fails(t, []string{"explain"}, "limit of 64 MiB")
	plugin.Fails(t, []string{"explain", "--cpu-limit=1Gi"}, "like 3 or 250m")
}
