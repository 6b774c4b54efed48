//go:build unix

package cli

import (
	"path/filepath"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestAnInterruptedFleetPrintsWhatIsDone(t *testing.T) {
	t.Parallel()
	fleet := newFleet(t, []member{ledger, mailer, encoder})
	fleet.answerFor(encoder, fakeapi.Hang)
	dir := t.TempDir()
	s, _ := start(t, fleet.Program, true, tuning("-A --patches", dir, "--save", filepath.Join(dir, "saved"))...)
	s.readUntil(t, "Tuned 2 of 3 workloads")
	plugintest.Contains(t, s.interrupt(t), "Interrupted, so this is only a part of the answer.",
		"deploy/ledger 6.00 1.50", "deploy/encoder the run was interrupted first", "patches were not written")
	if written := filesUnder(t, dir); len(written) > 0 {
		t.Errorf("it wrote %q", written)
	}
}
