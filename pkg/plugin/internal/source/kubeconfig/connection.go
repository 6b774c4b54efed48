package kubeconfig

import (
	"cmp"
	"slices"

	"github.com/spf13/pflag"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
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

// Connection returns the flags with which a command Reaches the cluster that was read.
func (c *Config) Connection() request.Connection {
	return c.repeat(slices.Concat(clusterFlags, identityFlags))
}

// ConnectionFor is Connection for facts from a file. If the file names its own context, no flag may lead elsewhere.
func (c *Config) ConnectionFor(facts *snapshot.Snapshot) request.Connection {
	if facts.Context != "" {
		return c.repeat(identityFlags)
	}
	return c.Connection()
}

// repeat returns those of the named flags that the user gave.
func (c *Config) repeat(names []string) (given request.Connection) {
	for _, name := range names {
		f := c.Flags.Lookup(name)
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
				given.Flags = append(given.Flags, request.Flag{Name: name, Value: value})
			}
		}
	}
	return given
}

// Reaches reports whether a command for a file's facts can only go to the cluster that they are of. Where the file
// does not tell which that is, as a dump does not, the user's word counts.
func (c *Config) Reaches(facts *snapshot.Snapshot) bool {
	if facts.ServerDigest == "" {
		return true
	}
	if facts.Context == "" && *c.kube.Context == "" && !c.OverridesCluster() {
		return false
	}
	// With a kubeconfig that does not load, a command goes nowhere.
	raw, _ := c.Raw()
	server := serverOf(raw, facts.Context, "")
	if facts.Context == "" {
		server = cmp.Or(*c.kube.APIServer, serverOf(raw, *c.kube.Context, *c.kube.ClusterName))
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

// OverridesCluster reports whether a flag leads to another cluster than the context's.
func (c *Config) OverridesCluster() bool {
	return *c.kube.APIServer != "" || *c.kube.ClusterName != ""
}
