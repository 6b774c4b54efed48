//go:build unix

package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// exitInterrupted is the exit code of a run that a signal has ended.
const exitInterrupted = 130

// runningPlugin is a plugin process whose output the test reads while it runs.
type runningPlugin struct {
	*exec.Cmd
	output *bufio.Reader
}

// start starts the plugin with its output on a terminal or on a pipe. It also returns the test's end of that terminal
// or pipe.
func start(t *testing.T, p plugintest.Program, onTerminal bool, args ...string) (runningPlugin, *os.File) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	cmd := p.Command(ctx, args...)
	testEnd, pluginEnd, err := os.Pipe()
	if onTerminal {
		testEnd, pluginEnd, err = pty.Open()
		cmd.Stdin = pluginEnd
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout, cmd.Stderr = pluginEnd, pluginEnd
	if err := errors.Join(cmd.Start(), pluginEnd.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
		_ = testEnd.Close()
	})
	return runningPlugin{cmd, bufio.NewReader(testEnd)}, testEnd
}

// readUntil reads the output up to and including the text, and returns what it read.
func (s runningPlugin) readUntil(t *testing.T, text string) string {
	t.Helper()
	var read []byte
	for !bytes.HasSuffix(read, []byte(text)) {
		b, err := s.output.ReadByte()
		if err != nil {
			t.Fatalf("no %q in:\n%s", text, read)
		}
		read = append(read, b)
	}
	return string(read)
}

// interrupt sends Ctrl-C, checks the exit code, and returns the rest of the output.
func (s runningPlugin) interrupt(t *testing.T) string {
	t.Helper()
	if err := s.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(s.output) // Reading a terminal fails once the process has exited.
	_ = s.Wait()
	if s.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("ended with %s", s.ProcessState)
	}
	return string(rest)
}

func TestAPipedWatchOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding)
		s, _ := start(t, live, false, "pod", "-w", "--interval=1s")
		text := s.readUntil(t, "api-7f-a")
		server.Handle("/", fakeapi.Status(http.StatusServiceUnavailable))
		text += s.readUntil(t, "Still trying.")

		_, withoutA, _ := strings.Cut(readFile(t, shopFile), "name: api-7f-a, namespace")
		_, withoutA, _ = strings.Cut(withoutA, "---")
		server.Handle("/", fakeapi.New(t, withoutA).ServeObjects)
		text += s.readUntil(t, "Pod api-7f-a: gone")
		if strings.Contains(text, "\x1b") {
			t.Errorf("a pipe got terminal codes: %q", text)
		}
	})
}

func TestAWatchInJSONIsAStreamOfReports(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding)
		for _, command := range []string{"hpa", "node"} {
			s, _ := start(t, live, false, command, "-w", "--interval=1s", "-o", "json")
			documents := json.NewDecoder(s.output)
			for range 2 {
				var r struct {
					Trends []struct {
						Series []struct{ UsageMillicores int }
					}
				}
				if err := documents.Decode(&r); err != nil || len(r.Trends) < 2 || len(r.Trends[0].Series) != 1 {
					t.Fatalf("%s: got %+v, %v", command, r, err)
				}
			}
		}
	})
}

func TestAWatchFollowsTheWindowAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf)
	s, terminal := start(t, live, true, "pod", "api-7f-b", "-w", "--interval=1h")
	s.readUntil(t, "\x1b[?1049h")
	s.readUntil(t, "S started, R Ready")
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 5, Cols: 40}); err != nil {
		t.Fatal(err)
	}
	s.readUntil(t, "\x1b[H\x1b[J")
	if frame := s.readUntil(t, "more lines; Ctrl-C prints them)"); strings.Count(frame, "\n") != 4 {
		t.Errorf("want five lines, got %q", frame)
	}
	if rest := s.interrupt(t); !strings.Contains(rest, "\x1b[?25h\x1b[?1049l") {
		t.Errorf("got %q", rest)
	}
}

func TestATerminalGetsProgressAndAHint(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	serveBusyAPIServer(server, oneProcess)
	for args, want := range map[string]string{
		"control-plane --sample=1h": "Measuring for 60 min",
		"pod --sample=1h":           "Measuring for 60 min",
		"explain":                   "Ctrl-D.",
	} {
		s, _ := start(t, live, true, strings.Fields(args)...)
		s.readUntil(t, want)
		if rest := s.interrupt(t); strings.Contains(rest, "error") {
			t.Errorf("%s: got %q", args, rest)
		}
	}
}

func TestASearchShowsProgressAndClearsIt(t *testing.T) {
	t.Parallel()
	s, _ := start(t, plugin, true, "hpa", "--demo", "steady", "--since=1d", "--tune")
	s.readUntil(t, "Backtesting other settings: 1 so far")
	if before := s.readUntil(t, "Demo:"); !strings.HasSuffix(before, " \rDemo:") {
		t.Errorf("got %q", before)
	}
}

func TestColourOnATerminal(t *testing.T) {
	t.Parallel()
	for env, want := range map[string]bool{"TERM=xterm": true, "TERM=dumb": false, "NO_COLOR=1": false} {
		s, _ := start(t, plugin.With(env), true, "pod", "--demo", "deploy/bursty")
		if got := strings.Contains(s.readUntil(t, "[throttled]"), "\x1b["); got != want {
			t.Errorf("%s: colour is %v", env, got)
		}
	}
}

func TestAClosedPipeEndsAWatchQuietly(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf)
	shell := plugintest.Program{Path: "sh", Env: live.Env}
	result := shell.Run(t, "-c", `"$0" pod -w --interval=1s | head -n 1`, plugin.Path)
	if result.Stderr != "" || result.Stdout == "" {
		t.Errorf("got %+v", result)
	}
}
