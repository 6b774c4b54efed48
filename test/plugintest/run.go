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
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	// Imported so that go test does not reuse a cached result after the plugin has changed.
	_ "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin"
)

// runTimeout only keeps a hang from stalling the suite; no test asserts on speed.
const runTimeout = 3 * time.Minute

// Root is the project's directory.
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

// Program is a binary with its surroundings. Without a KUBECONFIG in Env it has no cluster.
type Program struct {
	Path  string
	Env   []string
	Dir   string
	Stdin string
	// Flags follow the arguments of each run.
	Flags []string
}

// With returns the program with more environment variables.
func (p Program) With(env ...string) Program {
	p.Env = append(p.Env[:len(p.Env):len(p.Env)], env...)
	return p
}

// Patient returns the plugin with deadlines that a busy machine cannot make it miss.
func (p Program) Patient() Program {
	p.Flags = slices.Concat(p.Flags, []string{"--request-timeout=" + runTimeout.String()})
	return p
}

// Reading returns the program with this standard input.
func (p Program) Reading(stdin string) Program {
	p.Stdin = stdin
	return p
}

// Command prepares a run that the test starts and stops itself.
func (p Program) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.Path, slices.Concat(args, p.Flags)...)
	cmd.Dir, cmd.Stdin = p.Dir, strings.NewReader(p.Stdin)
	noCluster := []string{"KUBECONFIG=" + os.DevNull, "KUBERNETES_SERVICE_HOST=", "KUBERNETES_MASTER="}
	usualTerminal := []string{"LC_ALL=C.UTF-8", "TERM=xterm"}
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "NO_COLOR=") || strings.HasPrefix(v, "CPUWHY_PROMETHEUS")
	})
	cmd.Env = slices.Concat(inherited, noCluster, usualTerminal, p.Env)
	return cmd
}

// Result is how a run ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the program to its end, whatever its exit code.
func (p Program) Run(t testing.TB, args ...string) Result {
	t.Helper()
	// Not t.Context, which ends before clean-ups.
	ctx, cancel := context.WithTimeout(context.Background(), runTimeout)
	defer cancel()
	cmd := p.Command(ctx, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || ctx.Err() != nil {
		t.Fatalf("%s %q: %v\n%s", filepath.Base(p.Path), args, err, stderr.String())
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Text returns the output of a run that must succeed.
func (p Program) Text(t testing.TB, args ...string) string {
	t.Helper()
	result := p.Run(t, args...)
	if result.Code != 0 {
		t.Fatalf("%s %q: exit %d: %s", filepath.Base(p.Path), args, result.Code, result.Stderr)
	}
	return result.Stdout
}

// Fails checks that a run exits with 1, prints nothing, and gives one line of error that has each part.
func (p Program) Fails(t testing.TB, args []string, parts ...string) {
	t.Helper()
	result := p.Run(t, args...)
	if result.Code != 1 || result.Stdout != "" || strings.Count(result.Stderr, "\n") != 1 {
		t.Errorf("%q: want exit 1 with one line of error, got %+v", args, result)
	}
	Contains(t, result.Stderr, parts...)
}

// Contains checks that the text has each part, however its lines are wrapped and its columns padded.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	flowed := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if !strings.Contains(flowed, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
