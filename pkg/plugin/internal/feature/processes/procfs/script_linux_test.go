package procfs

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestTheScriptRunsInEachShell(t *testing.T) {
	for _, shell := range []string{"sh", "bash --posix", "busybox sh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			command := strings.Fields(shell)
			if _, err := exec.LookPath(command[0]); err != nil {
				t.Skip(err)
			}
			sample := runScript(t, command)
			isThisTest := func(p snapshot.SampledProcess) bool { return p.PID == os.Getpid() }
			i := slices.IndexFunc(sample.Processes, isThisTest)
			if i < 0 || len(sample.Processes[i].Threads) < 2 || sample.Processes[i].Name != "procfs.test" {
				t.Errorf("want this test's process with its threads, got %+v", sample.Processes)
			}
		})
	}
}

// runScript runs the script until it gives a sample. A very busy machine can start cat so late that no window is left.
func runScript(t *testing.T, shell []string) (sample *snapshot.ProcessSample) {
	const tries, secret = 10, "not-for-sharing"
	var err error
	for range tries {
		script := exec.Command(shell[0], slices.Concat(shell[1:], []string{"-c", Script(), secret})...)
		script.Env = append(os.Environ(), "TOKEN="+secret)
		output, failure := script.Output()
		if failure != nil || strings.Contains(string(output), secret) {
			t.Fatalf("the script failed, or printed an argument or the environment: %v\n%s", failure, output)
		}
		if sample, _, err = Parse(string(output), start); err == nil {
			return sample
		}
	}
	t.Fatal(err)
	return nil
}
