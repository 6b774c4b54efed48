// These tests are left out under the race detector, which needs more memory than their limit allows.
//go:build !race

package cli

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// withUlimits returns the program and arguments that run the plugin with 400 MiB of memory and 60 seconds of CPU. That
// is far less than reading any of these inputs in full would take.
func withUlimits(p plugintest.Program, args ...string) (plugintest.Program, []string) {
	return withMemoryLimit(400, p, args...)
}

func withMemoryLimit(mebibytes int, p plugintest.Program, args ...string) (plugintest.Program, []string) {
	script := fmt.Sprintf(`ulimit -d %d && ulimit -t 60 && exec "$0" "$@"`, mebibytes<<10)
	args = append([]string{"-c", script, p.Path}, args...)
	p.Path = "sh"
	return p, args
}

func TestOversizedFilesAreRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	huge := tempFile(t, "huge.json", "")
	if err := os.Truncate(huge, 2<<30); err != nil {
		t.Fatal(err)
	}
	var member bytes.Buffer
	zipped := gzip.NewWriter(&member)
	_, err := zipped.Write(bytes.Repeat([]byte(" "), 1<<20))
	if errors.Join(err, zipped.Close()) != nil {
		t.Fatal(err)
	}
	billionLaughs := "a0: &a0 [x]\n"
	for i := range 12 {
		billionLaughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	copies := "a: &a " + strings.Repeat("x", 4<<20) + "\nb:\n" + strings.Repeat("- *a\n", 500)
	keys := "a: &a " + strings.Repeat("x", 1<<20) + "\nb:\n" + strings.Repeat("- {*a : 1}\n", 4000)
	underAliasLimit := "---\nkind: List\na: &a " + strings.Repeat("x", 16<<10) + "\nb:\n" +
		strings.Repeat("- *a\n", 900)
	inManyFiles := t.TempDir()
	for i := range 300 {
		if err := os.WriteFile(fmt.Sprintf("%s/%d.yaml", inManyFiles, i), []byte(underAliasLimit), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ path, want string }{
		{tempFile(t, "keys.yaml", keys), "aliases add more"},
		{tempFile(t, "documents.yaml", strings.Repeat(underAliasLimit, 300)), "aliases add more"},
		{inManyFiles, "aliases add more"},
		{huge, "limit of 1024 MiB"},
		{tempFile(t, "bomb.gz", strings.Repeat(member.String(), 4096)), "expands it more than 200 times"},
		{tempFile(t, "laughs.yaml", billionLaughs), "aliases add more"},
		{tempFile(t, "copies.yaml", copies), "aliases add more"},
		{tempFile(t, "deep.yaml", "a: "+strings.Repeat("[", 1<<20)), "max depth"},
		{tempFile(t, "lists.json", strings.Repeat("[", 5000)+strings.Repeat("]", 5000)), "lists are nested deeper"},
	} {
		p, args := withUlimits(plugin, "pod", "-f", c.path)
		p.Fails(t, args, c.want)
	}
}

func TestAnEndlessScrapeIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"# padding\n":   "limit of 256 MiB",
		shopCounters(0): "limit of 32 MiB",
		"x":             "limit of 1 MiB",
	} {
		server, live := newShop(t, fakeapi.Protobuf)
		server.Handle("/proxy/", endless(http.StatusOK, line))
		p, args := withUlimits(live, "pod", "api-7f-a")
		plugintest.Contains(t, p.Text(t, args...), want, "uses 300m")
	}
}

func endless(status int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		chunk := []byte(strings.Repeat(text, 1000))
		for err := error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	}
}

func TestAnEndlessErrorIsRefusedUnderACap(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ path, args, want string }{
		{"/", "pod", "limit of 1 MiB"},
		{"/", "pod widget/api", "limit of 1 MiB"},
		{"/proxy/", "api", "limit of 1 MiB"},
		{"/api/v1/query", "api --since=1h --prometheus=monitoring/thanos:9090", "500 Internal Server Error"},
	} {
		server, live := newShop(t, fakeapi.Protobuf)
		server.Handle(c.path, endless(http.StatusInternalServerError, "error "))
		p, args := withUlimits(live, strings.Fields(c.args)...)
		result := p.Run(t, args...)
		plugintest.Contains(t, result.Stdout+result.Stderr, c.want)
	}
}

func TestEndlessAnswersAreRefusedUnderACap(t *testing.T) {
	t.Parallel()
	for path, args := range map[string]string{
		"/": "pod", "/api/v1/query": "api --since=1h --prometheus=monitoring/thanos:9090",
	} {
		server, live := newShop(t, fakeapi.Protobuf)
		server.Handle(path, endless(http.StatusOK, "padding "))
		p, args := withMemoryLimit(600, live, strings.Fields(args)...)
		result := p.Run(t, args...)
		plugintest.Contains(t, result.Stdout+result.Stderr, "limit of 256 MiB")
	}
}

func TestAListThatNeverEndsIsRefusedUnderACap(t *testing.T) {
	t.Parallel()
	for tokens, want := range map[int64]string{1: "repeats a page", 3: "repeats a page", 1e9: "limit of 2000 pages"} {
		server, live := newShop(t, fakeapi.Protobuf)
		var pages atomic.Int64
		server.Handle("/api/v1/namespaces/shop/pods", func(w http.ResponseWriter, r *http.Request) {
			fakeapi.Body(fmt.Sprintf(`{"kind": "PodList", "metadata": {"continue": "t%d"}}`, pages.Add(1)%tokens))(w, r)
		})
		p, args := withUlimits(live, "pod")
		p.Fails(t, args, want)
	}
}

func TestAnAbsurdQuantityIsRefusedUnderACap(t *testing.T) {
	t.Parallel()
	deployment, _ := shopManifests(t)
	for _, absurd := range []string{
		"1e99999999", "1e-99999999", "1234567890123456789012E+99999999", strings.Repeat("9", 1<<20),
	} {
		manifest := strings.Replace(deployment, "cpu: 400m", `cpu: "`+absurd+`"`, 1)
		p, args := withUlimits(plugin, "pod", "-f", tempFile(t, "api.yaml", manifest))
		p.Fails(t, args, `Deployment "api"`, "a quantity is not valid")

		server, live := newShop(t, fakeapi.Protobuf)
		server.Handle("/verticalpodautoscalers", fakeapi.Body(`{"kind": "VerticalPodAutoscalerList", "items": `+
			`[{"spec": {"startupBoost": {"cpu": {"quantity": "`+absurd+`"}}}}]}`))
		p, args = withUlimits(live, "hpa", "api")
		plugintest.Contains(t, p.Text(t, args...), "Whether a VPA changes these requests")
	}
	hash := strings.Replace(deployment, "not-for-sharing", `"58e97654"`, 1)
	plugintest.Contains(t, plugin.WithStdin(hash).Text(t, "pod", "-f", "-"), "400m")
}
