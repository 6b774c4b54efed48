package kubeconfig

import (
	"context"
	"fmt"
	"os"
	"strings"

	"k8s.io/client-go/plugin/pkg/client/auth/exec"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/kubectl/pkg/kuberc"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// readPluginPolicy reads from the kuberc file which credential plugins the user allows. kubectl does not pass that
// policy on to a kubectl plugin.
func (c *Config) readPluginPolicy() (policy clientcmdapi.PluginPolicy, err error) {
	if strings.EqualFold(os.Getenv("KUBECTL_KUBERC"), "false") {
		return policy, nil
	}
	var warning strings.Builder
	preferences, err := kuberc.DefaultGetPreferences(c.kuberc, &warning)
	if warning.Len() > 0 {
		_, _ = fmt.Fprintln(c.warnings, warning.String())
	}
	if err != nil || preferences == nil {
		return policy, err
	}
	policy.PolicyType = clientcmdapi.PolicyType(preferences.CredentialPluginPolicy)
	for _, entry := range preferences.CredentialPluginAllowlist {
		policy.Allowlist = append(policy.Allowlist, clientcmdapi.AllowlistEntry(entry))
	}
	if err := exec.ValidatePluginPolicy(policy); err != nil {
		return policy, fmt.Errorf("kuberc: %w", err)
	}
	return policy, nil
}

// adaptConfig adds the user agent, the transport guard and the credential plugin policy to a client configuration. It
// is applied to every client, including the discovery client.
func (c *Config) adaptConfig(config *rest.Config) *rest.Config {
	config.UserAgent = c.userAgent
	cluster.Guard(config)
	if config.ExecProvider != nil {
		config.ExecProvider.PluginPolicy, _ = c.pluginPolicy() // logIn reports the error before any request is sent.
	}
	return config
}

// logIn runs the credential plugin, if there is one. It sets no timeout, because the plugin may wait for user input.
func (c *Config) logIn(ctx context.Context, config *rest.Config) error {
	if config.ExecProvider == nil {
		return nil
	}
	if _, err := c.pluginPolicy(); err != nil {
		return err
	}
	_, err := interrupt.Run(ctx, func() (struct{}, error) { return struct{}{}, cluster.FetchCredentials(ctx, config) })
	return err
}
