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

// A suggested command repeats these flags. It never repeats --token, because that is a secret.
var (
	identityFlags = []string{
		"kubeconfig", "kuberc", "user", "client-certificate", "client-key", "as", "as-group", "as-uid", "as-user-extra",
	}
	clusterFlags = []string{
		"context", "cluster", "server", "proxy-url",
		"certificate-authority", "tls-server-name", "insecure-skip-tls-verify",
	}
)

// Connection returns the flags that a suggested command needs to reach the cluster that was read.
func (c *Config) Connection() request.Connection {
	return c.givenFlags(slices.Concat(clusterFlags, identityFlags))
}

// ConnectionFor is like Connection, for facts that come from a file. If the file names its own context, ConnectionFor
// omits the flags that could select a different cluster.
func (c *Config) ConnectionFor(facts *snapshot.Snapshot) request.Connection {
	if facts.Context != "" {
		return c.givenFlags(identityFlags)
	}
	return c.Connection()
}

// givenFlags returns the named flags that the user set, without any user name or password in an address.
func (c *Config) givenFlags(names []string) (given request.Connection) {
	for _, name := range names {
		f := c.Flags.Lookup(name)
		if !f.Changed {
			continue
		}
		values := []string{f.Value.String()}
		if repeated, ok := f.Value.(pflag.SliceValue); ok {
			values = repeated.GetSlice()
		}
		for _, value := range values {
			if name == "server" || name == "proxy-url" {
				value, _ = cluster.SplitUserinfo(value)
			}
			if value != "" {
				given.Flags = append(given.Flags, request.Flag{Name: name, Value: value})
			}
		}
	}
	return given
}

// TargetsClusterOf reports whether a suggested command can only reach the cluster that a file's facts came from. If the
// file does not identify its cluster, as with a kubectl dump, the user's choice of cluster is trusted.
func (c *Config) TargetsClusterOf(facts *snapshot.Snapshot) bool {
	if facts.ServerDigest == "" {
		return true
	}
	if facts.Context == "" && *c.kube.Context == "" && !c.OverridesCluster() {
		return false
	}
	// The error is ignored, because kubectl reaches no cluster at all if the kubeconfig does not load.
	raw, _ := c.Raw()
	server := serverOf(raw, facts.Context, "")
	if facts.Context == "" {
		server = cmp.Or(*c.kube.APIServer, serverOf(raw, *c.kube.Context, *c.kube.ClusterName))
	}
	server, _ = cluster.SplitUserinfo(server)
	return server == "" || snapshot.DigestOf(server) == facts.ServerDigest
}

// serverOf returns the API server address for a context and a cluster. An empty contextName means the current context,
// and an empty clusterName means the context's cluster. The result is empty if the kubeconfig lacks either, in which
// case kubectl refuses to run.
func serverOf(config clientcmdapi.Config, contextName, clusterName string) string {
	context := ptr.Deref(config.Contexts[cmp.Or(contextName, config.CurrentContext)], clientcmdapi.Context{})
	return ptr.Deref(config.Clusters[cmp.Or(clusterName, context.Cluster)], clientcmdapi.Cluster{}).Server
}

// OverridesCluster reports whether --server or --cluster overrides the cluster of the context.
func (c *Config) OverridesCluster() bool {
	return *c.kube.APIServer != "" || *c.kube.ClusterName != ""
}
