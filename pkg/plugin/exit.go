package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

const (
	exitAnswered    = 0
	exitError       = 1
	exitFinding     = 3
	exitInterrupted = 130
)

// ExitCode turns the command's result into the process's, and writes any error as one line.
func ExitCode(err error, stderr io.Writer) int {
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE):
		return exitAnswered
	case errors.Is(err, output.ErrFailOn):
		return exitFinding
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	_, _ = fmt.Fprintln(stderr, "error:", strings.Join(strings.Fields(report.Printable(err.Error())), " "))
	return exitError
}
