package plugin

import (
	"cmp"
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const maxAlertPercent = 1000

// addWorkloadFlags adds the flags that the pod and hpa commands share, including the flags that features add.
func (o *options) addWorkloadFlags(cmd *cobra.Command) {
	o.addSourceFlags(cmd)
	o.addCommonFlags(cmd)
	o.addWatchFlags(cmd)
	o.selection.addFlags(cmd)

	flags := cmd.Flags()
	otherKeys := slicex.Filter(setting.Keys(), func(key string) bool { return key != "request" && key != "target" })
	flags.Var(whatIfFlag{&o.request.WhatIf}, "what-if", "Replay with a change, like request=200m,target=60; also "+
		words.All(otherKeys, "and")+". With --since, a backtest")
	o.addWindowFlags(cmd)
	flags.Float64Var(&o.request.AlertPercent, "alert-percent", 80, "The percentage of the limit at which you alert")
	addPrometheusFlags(flags, &o.prometheus)

	o.request.Kubelets = request.KubeletAuto
	choiceFlag(cmd, &o.request.Kubelets, "kubelet", "Read throttling and pressure from the kubelets (auto: up to 20)",
		request.KubeletAuto, request.KubeletAlways, request.KubeletNever)
	flags.BoolVar(&o.request.Wait, "wait", true, "Wait up to 25s for a second kubelet reading, if throttling needs one")

	for _, f := range o.features {
		if f.extendWorkloads != nil {
			o.extensions = append(o.extensions, f.extendWorkloads(cmd))
		}
	}
}

// completeForWorkloads validates the flags from addWorkloadFlags, and configures the runner according to them.
func (o *options) completeForWorkloads(r *runner.Runner) error {
	req := &r.Analyzer.Request
	if percent := req.AlertPercent; percent <= 0 || percent > maxAlertPercent || math.IsNaN(percent) {
		return errors.New("--alert-percent must be a percentage of the limit, like 80")
	}
	if err := o.configureRunner(r); err != nil {
		return err
	}
	for _, f := range o.features {
		if f.analyze != nil {
			r.Analyzer.Extensions = append(r.Analyzer.Extensions, f.analyze)
		}
	}
	for _, extend := range o.extensions {
		if err := extend(o, r); err != nil {
			return err
		}
	}
	return cmp.Or(o.validateWindow(req.Window), validateTimeFlags(*req))
}

// validateTimeFlags returns an error if more than one of -w, --sample and --since is used, or if --sample is invalid.
func validateTimeFlags(req request.Request) error {
	watches, samples, readsHistory := req.Watch > 0, req.Sample != 0, req.Window.IsSet()
	switch {
	case req.Kind == snapshot.HPAKind && watches && readsHistory:
		return errors.New("use one of -w and --since")
	case watches && samples, watches && readsHistory, samples && readsHistory:
		return errors.New("use one of -w, --sample and --since")
	case !samples:
		return nil
	case req.Kubelets == request.KubeletNever:
		return errors.New("--sample reads the kubelets, so it cannot go with --kubelet=never")
	}
	return validateSample(req.Sample)
}
