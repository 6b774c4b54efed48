package processes

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	utilexec "k8s.io/client-go/util/exec"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/processes/procfs"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/redact"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// scriptTime is the time that the script gets in addition to the timeout of a request.
const scriptTime = (procfs.WindowSeconds + 1) * time.Second

// readSample runs the script in a container. It returns the sample, whose window starts at now, or else a gap.
func readSample(
	ctx context.Context, client *cluster.Client, in *snapshot.Inspection, now time.Time,
) (*snapshot.ProcessSample, *snapshot.Gap) {
	ctx, cancel := context.WithTimeout(ctx, client.RequestTimeout+scriptTime)
	defer cancel()
	stdout, stderr, err := client.Exec(ctx, cluster.Exec{
		Pod: in.Pod, Container: in.Container, Command: []string{"sh", "-c", procfs.Script()}, MaxBytes: procfs.MaxBytes,
	})
	if lacksShell(stdout, stderr, err) {
		gap := snapshot.Gap{Topic: snapshot.TopicNoShell, What: processesOf(in)}
		gap.Why = "its image lacks sh, cat or sleep"
		return nil, &gap
	}
	var sample *snapshot.ProcessSample
	if err == nil {
		sample, _, err = procfs.Parse(stdout, now)
	}
	if err != nil {
		gap := cluster.GapFor(snapshot.TopicProcesses, processesOf(in), "create pods/exec", err)
		gap.Why = redact.Text(gap.Why)
		return nil, &gap
	}
	return sample, nil
}

func processesOf(in *snapshot.Inspection) string {
	return fmt.Sprintf("the processes of container %s in pod %s", in.Container, in.Pod.Name)
}

// missingProgram matches what runc and crun say of a program that the image does not have.
var missingProgram = lazyregexp.New(`executable file .*not found|exec: "sh": .*no such file`)

// lacksShell reports whether an exec failed because the image lacks a program that the script needs. Some container
// runtimes say so in the error, and others in the output.
func lacksShell(stdout, stderr string, err error) bool {
	if err == nil || strings.Contains(stdout, procfs.Marker) {
		return false
	}
	const commandNotFound = 127
	exit, exited := errors.AsType[utilexec.ExitError](err)
	return exited && exit.ExitStatus() == commandNotFound || missingProgram().MatchString(err.Error()+stdout+stderr)
}
