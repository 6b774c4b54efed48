package plugin

import (
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// windowFlags are the flags that ask about the past.
var windowFlags = []string{"since", "since-time", "until"}

func (o *options) addWindowFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.since, "since", "", "Look back over this `duration`, like 24h or 7d; needs Prometheus")
	flags.Var(timeFlag{&o.request.Window.From}, "since-time",
		`Look back to this time, like 02:00, "2026-12-29 02:00" or RFC 3339`)
	flags.Var(timeFlag{&o.request.Window.Until}, "until", "End --since or --since-time at this time instead of now")
}

// configureRunner applies the flags of the window, of Prometheus and of the output to the runner.
func (o *options) configureRunner(r *runner.Runner) (err error) {
	req := &r.Analyzer.Request
	if req.Window.Since, err = parseSince(o.since); err != nil {
		return err
	}
	req.Zone = o.printer.Zone()
	req.PrometheusNamed = o.prometheus.Address != ""
	req.ShownFindings = o.printer.ShownFindings()
	if live, ok := r.Source.(*source.Live); ok {
		live.Prometheus, err = o.prometheus.Resolve(userAgent())
	}
	return err
}

// timeFlag is the value of --since-time or --until.
type timeFlag struct{ value *request.GivenTime }

func (timeFlag) Type() string { return "time" }

func (timeFlag) String() string { return "" }

func (f timeFlag) Set(text string) (err error) {
	*f.value, err = request.ParseTime(text, time.Local)
	return err
}

// parseSince parses the value of --since. It returns zero if the flag was not given.
func parseSince(given string) (time.Duration, error) {
	if given == "" {
		return 0, nil
	}
	parsed, err := model.ParseDuration(given)
	since := time.Duration(parsed)
	if err != nil || since < request.MinWindow || since > request.MaxWindow {
		return 0, fmt.Errorf(
			"--since=%s is not a duration between 1m and 400d, like 24h; --since-time takes a time", given)
	}
	return since, nil
}

// validateWindow returns an error for a window that cannot be right, before anything is read. The window of a file is
// checked once the file's time is known.
func (o *options) validateWindow(w request.Window) error {
	switch {
	case w.Since > 0 && w.From.IsSet():
		return errors.New("use one of --since and --since-time")
	case w.Until.IsSet() && w.Since == 0 && !w.From.IsSet() && !o.fromFiles():
		return errors.New("--until needs a start: add --since-time, or a length with --since")
	case o.live():
		return w.Validate(time.Now(), words.Clock{Zone: time.Local})
	}
	return nil
}
