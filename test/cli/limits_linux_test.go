// The race detector needs more memory than the cap.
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
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// capped runs the plugin with 400 MiB of memory, far less than any of these inputs would take.
func capped(p plugintest.Program, args ...string) (plugintest.Program, []string) {
	args = append([]string{"-c", `ulimit -d 409600 && exec "$0" "$@"`, p.Path}, args...)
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
	if _, err := zipped.Write(bytes.Repeat([]byte(" "), 1<<20)); errors.Join(err, zipped.Close()) != nil {
		t.Fatal(err)
	}
	laughs := "a0: &a0 [x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	copies := "a: &a " + strings.Repeat("x", 4<<20) + "\nb:\n" + strings.Repeat("- *a\n", 500)
	for _, c := range []struct{ path, want string }{
		{huge, "limit of 1024 MiB"},
		{tempFile(t, "bomb.gz", strings.Repeat(member.String(), 4096)), "expands it more than 200 times"},
		{tempFile(t, "laughs.yaml", laughs), "aliases add more"},
		{tempFile(t, "copies.yaml", copies), "aliases add more"},
		{tempFile(t, "deep.yaml", "a: "+strings.Repeat("[", 1<<20)), "max depth"},
		{tempFile(t, "lists.json", strings.Repeat("[", 5000)+strings.Repeat("]", 5000)), "lists within lists"},
	} {
		p, args := capped(plugin, "pod", "-f", c.path)
		p.Fails(t, args, c.want)
	}
}

func TestAnEndlessScrapeIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"# padding\n":  "limit of 256 MiB",
		shopCounters(): "limit of 32 MiB",
		"x":            "limit of 1 MiB",
	} {
		server, live := newShop(t, fakeapi.Protobuf)
		server.Handle("/proxy/", func(w http.ResponseWriter, _ *http.Request) {
			chunk := []byte(strings.Repeat(line, 1000))
			for err := error(nil); err == nil; {
				_, err = w.Write(chunk)
			}
		})
		p, args := capped(live, "pod", "api-7f-a")
		plugintest.Contains(t, p.Text(t, args...), want, "uses 300m")
	}
}
