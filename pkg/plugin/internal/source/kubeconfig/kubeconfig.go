// Package kubeconfig turns kubectl's connection flags and the user's kubeconfig into a client. It also returns the
// flags that a suggested command must repeat to reach the same cluster.
package kubeconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/kubectl/pkg/kuberc"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// Config holds the user's kubeconfig and connection flags.
type Config struct {
	// Flags are kubectl's connection flags, which the command adds to its own.
	Flags *pflag.FlagSet

	kube      *genericclioptions.ConfigFlags
	userAgent string
	warnings  io.Writer
	// kuberc is the value of --kuberc.
	kuberc string
	// pluginPolicy returns the kuberc file's policy on credential plugins. It reads the file only once.
	pluginPolicy func() (clientcmdapi.PluginPolicy, error)
}

// New returns a configuration whose flags have not been parsed yet.
func New(userAgent string, warnings io.Writer) *Config {
	c := &Config{
		Flags:     pflag.NewFlagSet("connection", pflag.ContinueOnError),
		kube:      genericclioptions.NewConfigFlags(true),
		userAgent: userAgent,
		warnings:  warnings,
	}
	c.kube.WrapConfigFn = c.adaptConfig
	c.pluginPolicy = sync.OnceValues(c.readPluginPolicy)
	c.kube.AddFlags(c.Flags)
	c.Flags.StringVar(&c.kuberc, "kuberc", "", "Path to the kuberc file, for its policy on credential plugins")
	return c
}

// Raw returns the merged kubeconfig files, without the overrides of the flags.
func (c *Config) Raw() (clientcmdapi.Config, error) {
	return c.kube.ToRawKubeConfigLoader().RawConfig()
}

// Namespace returns the value of -n, or else the namespace of the kubeconfig context.
func (c *Config) Namespace() (string, error) {
	namespace, _, err := c.kube.ToRawKubeConfigLoader().Namespace()
	return namespace, configError(err)
}

// NamespaceFlag returns the value of -n, which may be empty.
func (c *Config) NamespaceFlag() string { return *c.kube.Namespace }

// RequestTimeout returns the value of --request-timeout, or else the default.
func (c *Config) RequestTimeout() (time.Duration, error) {
	timeout, err := clientcmd.ParseTimeout(*c.kube.Timeout)
	return cmp.Or(timeout, cluster.DefaultTimeout), err
}

var errNoCluster = errors.New(
	"no cluster is configured; set KUBECONFIG or --kubeconfig, read files with -f, or try --demo")

// quotedPassword matches an error that quotes an address with a password in it, which happens when the address does not
// parse.
var quotedPassword = lazyregexp.New(`(?i)(url|host|parse).*".*:.*@`)

// configError turns an error from loading the kubeconfig into a message for the user that contains no password. It
// returns nil for nil.
func configError(err error) error {
	switch {
	case err == nil:
		return nil
	case clientcmd.IsEmptyConfig(err), errors.Is(err, clientcmd.ErrEmptyConfig):
		return errNoCluster
	case quotedPassword().MatchString(err.Error()):
		return errors.New("the address of the server or its proxy is not a URL; " +
			"in a password, escape special characters, like %2F for /")
	}
	return fmt.Errorf("cannot use the kubeconfig: %w", err)
}

// Connect logs in and returns a client. The client calls progress with a status message during each long read.
func (c *Config) Connect(ctx context.Context, progress func(string)) (*cluster.Client, error) {
	raw, err := c.Raw()
	if err != nil {
		return nil, configError(err)
	}
	config, err := c.kube.ToRESTConfig()
	if err != nil {
		return nil, configError(err)
	}
	contextName := cmp.Or(*c.kube.Context, raw.CurrentContext)
	// With nothing configured, client-go falls back to localhost:8080.
	if config.Host == clientcmd.ClusterDefaults.Server && *c.kube.APIServer == "" && raw.Contexts[contextName] == nil {
		if len(raw.Contexts) > 0 {
			return nil, errors.New("the kubeconfig has no current context; choose one with --context")
		}
		return nil, errNoCluster
	}
	if err := c.logIn(ctx, config); err != nil {
		return nil, err
	}
	client, err := cluster.New(cluster.Config{
		REST:     config,
		Context:  contextName,
		Mapper:   c.kube.ToRESTMapper,
		Progress: progress,
	})
	return client, configError(err)
}

// Files returns the paths of the kubeconfig and kuberc files, and of the files that a kubeconfig or a flag refers to.
func (c *Config) Files() []string {
	paths := filepath.SplitList(os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	paths = append(paths, clientcmd.RecommendedHomeFile, kuberc.RecommendedKubeRCFile, os.Getenv("KUBERC"), c.kuberc,
		*c.kube.KubeConfig, *c.kube.CAFile, *c.kube.CertFile, *c.kube.KeyFile)
	config, _ := c.Raw() // A kubeconfig that does not load names no files.
	for _, named := range clientcmd.GetConfigFileReferences(&config) {
		paths = append(paths, *named)
	}
	return paths
}
