//go:build unix

package cli

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// holdSecondReading serves cAdvisor metrics in which api-7f-b has just become throttled. It blocks every reading after
// the first until release is called.
func holdSecondReading(server *fakeapi.Server) (release func()) {
	kubelet := changingKubelet(0.01, 0.3)
	released := make(chan struct{})
	var requests atomic.Int64
	server.Handle(cadvisorPath, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > 1 {
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		kubelet(w, r)
	})
	return func() { close(released) }
}

// startOnScreen is like start, but runs the plugin on a terminal whose size is set before the plugin starts.
func startOnScreen(t *testing.T, p plugintest.Program, args ...string) runningPlugin {
	t.Helper()
	cmd := p.Command(t.Context(), args...)
	cmd.Stdin = nil
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		_ = terminal.Close()
	})
	return runningPlugin{cmd, bufio.NewReader(terminal)}
}

var erasesRows = regexp.MustCompile(`\r\x1b\[(\d+)A\x1b\[J`)

func TestATerminalShowsTheViewAtOnceAndCompletesItInPlace(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	release := holdSecondReading(server)
	s := startOnScreen(t, live.With("NO_COLOR=1"), "pod", "api-7f-b")
	shown := s.readUntil(t, "--wait=false skips this")
	plugintest.Contains(t, shown, "uses 340m", "85%")
	if strings.Contains(shown, "Nothing is wrong") {
		t.Errorf("an all-clear came before the reading:\n%s", shown)
	}
	release()
	rest, _ := io.ReadAll(s.output) // Reading a terminal fails once the process has exited.

	shown += string(rest)
	views, erased := erasesRows.Split(shown, -1), erasesRows.FindAllStringSubmatch(shown, -1)
	for i, rows := range erased {
		if drawn := strconv.Itoa(strings.Count(views[i], "\n")); drawn != rows[1] {
			t.Errorf("it erased %s rows of the %s in:\n%s", rows[1], drawn, views[i])
		}
	}
	plugintest.Contains(t, views[len(views)-1], "uses 340m", "held back by its CPU limit")
	if len(erased) == 0 {
		t.Errorf("no view was erased in %q", shown)
	}
}

func TestATerminalOfUnknownSizeGetsTheAnswerOnce(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle(cadvisorPath, changingKubelet(0.01, 0.3))
	s, _ := start(t, live, true, "pod", "api-7f-b")
	shown, _ := io.ReadAll(s.output) // Reading a terminal fails once the process has exited.
	if strings.Count(string(shown), "uses 340m") != 1 || erasesRows.Match(shown) {
		t.Errorf("got %q", shown)
	}
}

func TestTheFirstFrameOfAWatchIsOfThePresent(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle(cadvisorPath, changingKubelet(0.01, 0.3))
	s, _ := start(t, live, false, "pod", "api-7f-b", "-w", "-o", "json")
	var r plugintest.Report
	if err := json.NewDecoder(s.output).Decode(&r); err != nil || r.Finding("throttled") == nil {
		t.Errorf("got %+v and %v", r.Findings, err)
	}
}
