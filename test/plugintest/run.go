// Package plugintest runs the real binary for black-box tests.
package plugintest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	// This import keeps go test from reusing a cached result after the plugin has changed.
	_ "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin"
)

// runTimeout only keeps a hung run from stalling the suite. No test asserts on speed.
const runTimeout = 3 * time.Minute

// IncreasingTimeouts returns the timeouts to try, in order, for a run in which a deadline has to expire, such as at a
// hang or at the end of --sample. On a busy machine a healthy response can miss that deadline too, so a test repeats
// the run with each timeout until it gets the expected result. Only a real failure persists through all of them.
func IncreasingTimeouts() []time.Duration {
	return []time.Duration{time.Second, 4 * time.Second, 16 * time.Second, time.Minute}
}

// TimedOut matches the messages that the plugin prints when a deadline has expired.
var TimedOut = regexp.MustCompile(`no answer came in time|did not answer within`)

// Root returns the root directory of the project.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Build compiles the plugin into dir and returns its path.
func Build(dir string) (string, error) {
	binary := filepath.Join(dir, "kubectl-cpuwhy")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	build := exec.Command("go", "build", "-o", binary, "./cmd/kubectl-cpuwhy")
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return binary, nil
}

// Program is a binary together with the environment to run it in. It has no cluster unless Env sets KUBECONFIG.
type Program struct {
	Path  string
	Env   []string
	Dir   string
	Stdin string
	// Flags are appended to the arguments of every run.
	Flags []string
}

// With returns a copy of the program with additional environment variables.
func (p Program) With(env ...string) Program {
	p.Env = append(p.Env[:len(p.Env):len(p.Env)], env...)
	return p
}

// WithLongTimeout returns a copy of the program whose request timeout is too long to expire on a busy machine.
func (p Program) WithLongTimeout() Program {
	p.Flags = slices.Concat(p.Flags, []string{"--request-timeout=" + runTimeout.String()})
	return p
}

// WithStdin returns a copy of the program that reads the text as its standard input.
func (p Program) WithStdin(stdin string) Program {
	p.Stdin = stdin
	return p
}

// Command returns a command that the test starts and stops itself.
func (p Program) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.Path, slices.Concat(args, p.Flags)...)
	cmd.Dir = p.Dir
	cmd.Stdin = strings.NewReader(p.Stdin)
	noCluster := []string{"KUBECONFIG=" + os.DevNull, "KUBERNETES_SERVICE_HOST=", "KUBERNETES_MASTER="}
	usualTerminal := []string{"LC_ALL=C.UTF-8", "TERM=xterm", "TZ=UTC"}
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "NO_COLOR=") || strings.HasPrefix(v, "CPUWHY_PROMETHEUS")
	})
	cmd.Env = slices.Concat(inherited, noCluster, usualTerminal, p.Env)
	return cmd
}

// Result holds the output and the exit code of a run.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the program until it exits, and accepts any exit code.
func (p Program) Run(t testing.TB, args ...string) Result {
	t.Helper()
	// Run is also called from cleanup functions, so it cannot use t.Context, which is canceled before they run.
	ctx, cancel := context.WithTimeout(context.Background(), runTimeout)
	defer cancel()
	cmd := p.Command(ctx, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	_, exited := errors.AsType[*exec.ExitError](err)
	failedToRun := err != nil && !exited
	if failedToRun || ctx.Err() != nil {
		t.Fatalf("%s %q: %v\n%s", filepath.Base(p.Path), args, err, stderr.String())
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Text runs the program, requires exit code 0, and returns the standard output.
func (p Program) Text(t testing.TB, args ...string) string {
	t.Helper()
	result := p.Run(t, args...)
	if result.Code != 0 {
		t.Fatalf("%s %q: exit %d: %s", filepath.Base(p.Path), args, result.Code, result.Stderr)
	}
	return result.Stdout
}

// Fails checks that the program exits with code 1, prints nothing to standard output, and prints one line of error that
// contains every part.
func (p Program) Fails(t testing.TB, args []string, parts ...string) {
	t.Helper()
	result := p.Run(t, args...)
	if result.Code != 1 || result.Stdout != "" || strings.Count(result.Stderr, "\n") != 1 {
		t.Errorf("%q: want exit 1 with one line of error, got %+v", args, result)
	}
	Contains(t, result.Stderr, parts...)
}

// Contains checks that the text contains every part. It ignores line wrapping and column padding in the text.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	flowed := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if !strings.Contains(flowed, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
