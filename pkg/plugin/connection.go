package plugin

import (
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// The flags that a suggested command repeats. --token is not among them, because it is a secret.
var (
	identityFlags = []string{
		"kubeconfig", "kuberc", "user", "client-certificate", "client-key", "as", "as-group", "as-uid", "as-user-extra",
	}
	clusterFlags = []string{
		"context", "cluster", "server", "proxy-url",
		"certificate-authority", "tls-server-name", "insecure-skip-tls-verify",
	}
)

// connection is what the user gave of those flags. A file names its own context, which no flag may turn elsewhere.
func (s *source) connection() (given advise.Connection) {
	names := identityFlags
	if s.live() {
		names = slices.Concat(clusterFlags, identityFlags)
	}
	for _, name := range names {
		f := s.kubeFlags.Lookup(name)
		if !f.Changed {
			continue
		}
		values := []string{f.Value.String()}
		if repeated, is := f.Value.(pflag.SliceValue); is {
			values = repeated.GetSlice()
		}
		for _, value := range values {
			if name == "server" || name == "proxy-url" {
				value, _ = cluster.SplitLogin(value)
			}
			if value != "" {
				given = append(given, advise.Flag{Name: name, Value: value})
			}
		}
	}
	return given
}

// addressHints points the commands that a report's sentences suggest at the user's cluster. It comes last, because
// gaps are saved with the facts, and the flags must not be.
func addressHints(r *report.Report, to advise.Connection) {
	for i := range r.Answer {
		r.Answer[i] = to.Address(r.Answer[i])
	}
	for i := range r.Gaps {
		r.Gaps[i].Next = to.Address(r.Gaps[i].Next)
	}
	findings := r.Findings
	if r.WhatIf != nil {
		findings = slices.Concat(findings, r.WhatIf.Findings)
	}
	for _, f := range findings {
		for i := range f.Advice {
			f.Advice[i].Text = to.Address(f.Advice[i].Text)
		}
	}
}

// addressError does the same for the command that an error suggests.
func addressError(err error, to advise.Connection) error {
	if addressed := to.Address(err.Error()); addressed != err.Error() {
		return errors.New(addressed)
	}
	return err
}
