package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
)

// completionTimeout limits how long the shell waits for completions, including the time that credential helpers take.
const completionTimeout = 2 * time.Second

// suggester returns the candidates for the word that is being typed. It need not filter them by that word.
type suggester func(ctx context.Context, from *completer, args []string, word string) ([]string, error)

// addCompletions registers shell completion for arguments and flags. It finds commands and flags by name, so it must be
// called after all of them have been added.
func addCompletions(root *cobra.Command, g *globals) {
	arguments := map[string]suggester{
		"pod":  suggestTargets(snapshot.PodKind),
		"hpa":  suggestTargets(snapshot.HPAKind),
		"node": suggestNames(snapshot.NodeKind),
	}
	flags := map[string]suggester{
		"namespace": suggestNames(source.NamespaceKind),
		"container": suggestContainers,
		"context":   suggestFromKubeconfig(func(c api.Config) map[string]*api.Context { return c.Contexts }),
		"cluster":   suggestFromKubeconfig(func(c api.Config) map[string]*api.Cluster { return c.Clusters }),
		"user":      suggestFromKubeconfig(func(c api.Config) map[string]*api.AuthInfo { return c.AuthInfos }),
	}
	register := func(cmd *cobra.Command, own *pflag.FlagSet) {
		own.VisitAll(func(f *pflag.Flag) {
			if _, done := cmd.GetFlagCompletionFunc(f.Name); done || takesPath(f.Name) {
				return
			}
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(f.Name, g.completion(flags[f.Name], false)))
		})
	}
	register(root, root.PersistentFlags())
	register(root, root.Flags())
	root.ValidArgsFunction = g.completion(suggestAnything, true)
	for _, cmd := range root.Commands() {
		register(cmd, cmd.Flags())
		if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !strings.Contains(cmd.Use, "FILE") {
			cmd.ValidArgsFunction = g.completion(arguments[cmd.Name()], true)
		}
	}

	// Most of the root's flags are hidden from help. Unhide them here, because cobra does not complete hidden flags.
	prepare := root.PersistentPreRunE
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Name() == cobra.ShellCompRequestCmd {
			for _, flags := range []*pflag.FlagSet{root.PersistentFlags(), root.Flags()} {
				flags.VisitAll(func(f *pflag.Flag) { f.Hidden = false })
			}
		}
		return prepare(cmd, args)
	}
}

// takesPath reports whether a flag's value is a path. Such a flag needs no completion function, because the shell
// offers files by default.
func takesPath(flag string) bool {
	switch flag {
	case "filename", "kustomize", "save", "prometheus-token-file",
		"kubeconfig", "cache-dir", "certificate-authority", "client-certificate", "client-key":
		return true
	}
	return false
}

// completion turns a suggester, which may be nil, into a cobra completion function. With skipGiven it leaves out the
// names that are already among the arguments. It ignores errors, since printing one would garble the command line.
func (g *globals) completion(suggest suggester, skipGiven bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
		directive := cobra.ShellCompDirectiveNoFileComp
		if suggest == nil {
			return nil, directive
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		from := g.newCompleter(cmd)
		names, _ := interrupt.Run(ctx, func() ([]string, error) { return suggest(ctx, from, args, word) })
		names = slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, word) || !isShellSafe(name) || skipGiven && slices.Contains(args, name)
		})
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "/") }) {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		slices.Sort(names)
		return slices.Compact(names), directive
	}
}

// isShellSafe reports whether a name is free of shell syntax. Some completion scripts expand the words they are given.
func isShellSafe(name string) bool {
	const shellSyntax = " \t\n\"'`$\\;&|<>(){}[]*?!"
	printable := name != "" && name == report.Printable(name)
	return printable && !strings.HasPrefix(name, ":") && !strings.ContainsAny(name, shellSyntax)
}

func suggestFromKubeconfig[T any](section func(api.Config) map[string]T) suggester {
	return func(_ context.Context, from *completer, _ []string, _ string) ([]string, error) {
		config, err := from.kubeconfig.Raw()
		return slices.Collect(maps.Keys(section(config))), err
	}
}
