package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// source is where the facts come from: a cluster, files or the demo.
type source struct {
	*globals
	input    files.Input
	given    snapshot.Given
	demo     bool
	savePath string
	// everywhere is -A, while names are being completed.
	everywhere bool

	// loaded is the files, which are read once, because standard input cannot be read again.
	loaded  *snapshot.Snapshot
	loadErr error
}

func (s *source) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	addInputFlags(flags, &s.input)
	addGivenFlags(cmd, &s.given)
	flags.BoolVar(&s.demo, "demo", false, "Read the built-in snapshot in place of a cluster")
	flags.StringVar(&s.savePath, "save", "", "Also write the snapshot to this `file`, for -f")
}

func (s *source) live() bool { return !s.demo && !s.fromFiles() }

func (s *source) validate() error {
	if s.savePath == files.Stdin {
		return errors.New("--save needs a file name")
	}
	if err := s.validateInput(); err != nil || s.savePath == "" {
		return err
	}
	return s.checkSave()
}

// namespace is where to look when -A is not given. Files are read whole unless -n narrows them.
func (s *source) namespace() (string, error) {
	if !s.live() {
		return *s.kube.Namespace, nil
	}
	namespace, _, err := s.kube.ToRawKubeConfigLoader().Namespace()
	return namespace, configError(err)
}

// clusterRead is one command's way to read a cluster.
type clusterRead func(*cluster.Client) (*snapshot.Snapshot, error)

// read takes the facts from files, or else from the cluster.
func (s *source) read(ctx context.Context, fromCluster clusterRead) (*snapshot.Snapshot, error) {
	if !s.live() {
		return s.readFiles(ctx)
	}
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return fromCluster(client)
}

// interruptible returns on an interrupt, and leaves the work to end with the process. Not all work takes a context.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

var errNoCluster = errors.New(
	"no cluster is configured; set KUBECONFIG or --kubeconfig, read files with -f, or try --demo")

// quotedLogin finds an address with a password in an error. That is one that does not parse.
var quotedLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(url|host|parse).*".*:.*@`) })

func configError(err error) error {
	switch {
	case err == nil:
		return nil
	case clientcmd.IsEmptyConfig(err), errors.Is(err, clientcmd.ErrEmptyConfig):
		return errNoCluster
	case quotedLogin().MatchString(err.Error()):
		return errors.New("the address of the server or its proxy is no URL; " +
			"in a password, write special characters like %2F")
	}
	return fmt.Errorf("cannot use the kubeconfig: %w", err)
}

func (g *globals) connect(ctx context.Context) (*cluster.Client, error) {
	raw, err := g.kube.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, configError(err)
	}
	config, err := g.kube.ToRESTConfig()
	if err != nil {
		return nil, configError(err)
	}
	contextName := cmp.Or(*g.kube.Context, raw.CurrentContext)
	// With nothing configured, client-go falls back to localhost:8080.
	if config.Host == clientcmd.ClusterDefaults.Server && *g.kube.APIServer == "" && raw.Contexts[contextName] == nil {
		if len(raw.Contexts) > 0 {
			return nil, errors.New("the kubeconfig has no current context; choose one with --context")
		}
		return nil, errNoCluster
	}
	if err := g.logIn(ctx, config); err != nil {
		return nil, err
	}
	client, err := cluster.New(cluster.Config{
		REST:     config,
		Context:  contextName,
		Mapper:   g.kube.ToRESTMapper,
		Progress: g.progress.show,
	})
	return client, configError(err)
}

// readOptions has the surroundings read anyway for a what-if, and for a file, on which one may be tried later.
func (s *source) readOptions(o analysis.Options, p past) cluster.Options {
	options := cluster.Options{NodeRoom: o.WhatIf != nil || o.Tune, Past: p.since != ""}
	// The history is read last, and may show trouble that the cluster does not.
	if o.WhatIf == nil && s.savePath == "" && !p.wanted() {
		options.Troubled = analysis.Troubled
	}
	return options
}

// notice says that the figures are not live, so that nobody acts on old ones.
func (s *source) notice(facts *snapshot.Snapshot, answer *report.Report) string {
	captured := facts.CapturedAt.UTC().Format(time.DateTime)
	switch {
	case slices.ContainsFunc(answer.Timelines, func(t report.Timeline) bool { return t.Simulated }):
		return "Demo: pods from a real test cluster, not yours, with a simulated history."
	case s.demo:
		return "Demo: a snapshot saved from a real test cluster, not yours."
	case s.live() || facts.CapturedAt.IsZero():
		return ""
	case facts.Context != "":
		return report.Printable(fmt.Sprintf("From a file: context %s at %s UTC.", facts.Context, captured))
	}
	return "From a file: as of " + captured + " UTC."
}
