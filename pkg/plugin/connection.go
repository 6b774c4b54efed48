package plugin

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/pflag"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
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

// connection is what the user gave of those flags. A file that names its own context lets no flag turn it elsewhere.
func (s *source) connection() (given advise.Connection) {
	names := identityFlags
	if s.loaded == nil || s.loaded.Context == "" {
		names = slices.Concat(clusterFlags, identityFlags)
	}
	given.MayLeadElsewhere = s.loaded != nil && !s.demo && !s.reaches(s.loaded)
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
				given.Flags = append(given.Flags, advise.Flag{Name: name, Value: value})
			}
		}
	}
	return given
}

// reaches reports whether a command for a file's facts can only go to the cluster that they are of. Where the file
// does not tell which that is, as a dump does not, the user's word counts.
func (s *source) reaches(facts *snapshot.Snapshot) bool {
	if facts.ServerDigest == "" {
		return true
	}
	if facts.Context == "" && *s.kube.Context == "" && !s.overridesCluster() {
		return false
	}
	// With a kubeconfig that does not load, a command goes nowhere.
	raw, _ := s.kube.ToRawKubeConfigLoader().RawConfig()
	server := serverOf(raw, facts.Context, "")
	if facts.Context == "" {
		server = cmp.Or(*s.kube.APIServer, serverOf(raw, *s.kube.Context, *s.kube.ClusterName))
	}
	server, _ = cluster.SplitLogin(server)
	return server == "" || snapshot.DigestOf(server) == facts.ServerDigest
}

// serverOf is empty if the kubeconfig lacks the context or the cluster. kubectl then refuses to run.
// An empty name means the current context, or the context's own cluster.
func serverOf(config clientcmdapi.Config, contextName, clusterName string) string {
	context := ptr.Deref(config.Contexts[cmp.Or(contextName, config.CurrentContext)], clientcmdapi.Context{})
	return ptr.Deref(config.Clusters[cmp.Or(clusterName, context.Cluster)], clientcmdapi.Cluster{}).Server
}

// overridesCluster reports whether a flag leads to another cluster than the context's.
func (g *globals) overridesCluster() bool {
	return *g.kube.APIServer != "" || *g.kube.ClusterName != ""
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
