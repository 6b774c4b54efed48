package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// past is --since, and all else that is read from Prometheus.
type past struct {
	prometheusFlags
	since string

	lookBack   time.Duration
	prometheus *locator
}

func (p *past) addFlags(cmd *cobra.Command, analysis *analysis.Options) {
	flags := cmd.Flags()
	flags.StringVar(&p.since, "since", "", "Draw a timeline of this `duration` from Prometheus, like 24h or 7d")
	flags.Float64Var(&analysis.AlertPercent, "alert-percent", 80, "The share of the limit that the timeline marks")
	flags.BoolVar(&analysis.Tune, "tune", false, "Search the history, by default 7 days of it, for better settings")
	p.register(flags)
}

// wanted is false for the environment's address, which is only where to go when there is a need.
func (p *past) wanted() bool { return p.since != "" || p.address != "" }

func (p *past) complete(analysis *analysis.Options, from *source) (err error) {
	if percent := analysis.AlertPercent; percent <= 0 || percent > 1000 || math.IsNaN(percent) {
		return errors.New("--alert-percent is a share of the limit, like 80")
	}
	if analysis.Tune && analysis.WhatIf != nil {
		return errors.New("use one of --tune and --what-if")
	} else if analysis.Tune && !from.fromFiles() {
		p.since = cmp.Or(p.since, "7d")
	}
	if p.since != "" {
		d, err := model.ParseDuration(p.since)
		if p.lookBack = time.Duration(d); err != nil || p.lookBack < time.Minute || p.lookBack > 400*24*time.Hour {
			return fmt.Errorf("--since=%s is not a duration between 1m and 400d, like 24h", p.since)
		}
		analysis.Since = p.lookBack
	}
	if analysis.Progress = from.progress.show; from.live() {
		p.prometheus, err = p.resolve()
	}
	return err
}

// readFiles gives the demo as much of a past as is asked for.
func (p *past) readFiles(ctx context.Context, from *source) (*snapshot.Snapshot, error) {
	facts, err := from.readFiles(ctx)
	if err == nil && from.demo {
		files.LengthenDemo(facts, p.lookBack)
	}
	return facts, err
}
