package plugin

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// completer finds the names to offer in the source that the flags typed so far select.
type completer struct {
	*options
	source.Finder
}

func (g *globals) newCompleter(cmd *cobra.Command) *completer {
	o := newOptions(g)
	flags := cmd.Flags()
	o.demo, _ = flags.GetBool("demo") // A command without these flags reads the cluster.
	o.selection.allNamespaces, _ = flags.GetBool("all-namespaces")
	o.input.Recursive, _ = flags.GetBool("recursive")
	o.input.Kustomization, _ = flags.GetString("kustomize")
	paths, _ := flags.GetStringArray("filename")
	o.input.Paths = slices.Compact(paths) // cobra parses the flags twice.
	return &completer{o, o.source()}
}

// readsStdin reports whether the source is standard input, which during completion is the user's terminal.
func (c *completer) readsStdin() bool { return slices.Contains(c.input.Paths, files.Stdin) }

func (c *completer) names(ctx context.Context, kind snapshot.BuiltIn) ([]string, error) {
	if c.readsStdin() {
		return nil, nil
	}
	if kind == snapshot.NodeKind || kind == source.NamespaceKind || c.selection.allNamespaces {
		return c.Names(ctx, kind, "")
	}
	namespace, err := c.Namespace()
	if err != nil {
		return nil, err
	}
	return c.Names(ctx, kind, namespace)
}

func suggestNames(kind snapshot.BuiltIn) suggester {
	return func(ctx context.Context, from *completer, _ []string, _ string) ([]string, error) {
		return from.names(ctx, kind)
	}
}

// suggestTargets completes NAME and TYPE/NAME.
func suggestTargets(kind snapshot.BuiltIn) suggester {
	return func(ctx context.Context, from *completer, _ []string, word string) ([]string, error) {
		if typed, _, hasType := strings.Cut(word, "/"); hasType {
			return from.namesOfType(ctx, typed, typed+"/")
		}
		names, _ := from.names(ctx, kind) // the types are still worth offering
		return orTypes(names, word), nil
	}
}

// suggestAnything completes the root's NAME, TYPE/NAME and TYPE NAME. Pods and nodes, which can be thousands,
// are offered only where no workload or HPA matches.
func suggestAnything(ctx context.Context, from *completer, args []string, word string) ([]string, error) {
	if typed, _, hasType := strings.Cut(word, "/"); hasType {
		return from.namesOfType(ctx, typed, typed+"/")
	} else if len(args) > 0 && isBuiltInType(args[0]) {
		return from.namesOfType(ctx, args[0], "")
	}
	kinds := slices.DeleteFunc(slices.Clone(snapshot.WorkloadKinds), func(k snapshot.BuiltIn) bool {
		return k.Kind == "ReplicaSet" // its name is its Deployment's with a hash
	})
	names := from.namesOfEach(ctx, append(kinds, snapshot.HPAKind)...)
	if word != "" && !anyStartsWith(names, word) {
		names = from.namesOfEach(ctx, snapshot.PodKind, snapshot.NodeKind)
	}
	return orTypes(names, word), nil
}

func anyStartsWith(names []string, word string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, word) })
}

// orTypes offers types only where no name matches, to keep the list short.
func orTypes(names []string, word string) []string {
	if word == "" || anyStartsWith(names, word) {
		return names
	}
	types := []string{snapshot.ServiceKind.Short + "/"}
	for _, workload := range snapshot.WorkloadKinds {
		types = append(types, strings.ToLower(workload.Kind)+"/")
	}
	return types
}

func (c *completer) namesOfType(ctx context.Context, typed, prefix string) ([]string, error) {
	kind, known := builtInType(typed)
	if !known {
		return nil, nil
	}
	names, err := c.names(ctx, kind)
	for i := range names {
		names[i] = prefix + names[i]
	}
	return names, err
}

// namesOfEach leaves out a kind that cannot be listed.
func (c *completer) namesOfEach(ctx context.Context, kinds ...snapshot.BuiltIn) []string {
	names := make([][]string, len(kinds))
	var lists sync.WaitGroup
	for i, kind := range kinds {
		lists.Go(func() { names[i], _ = c.names(ctx, kind) })
	}
	lists.Wait()
	return slices.Concat(names...)
}

// suggestContainers completes -c from the pods or workloads named so far.
func suggestContainers(ctx context.Context, from *completer, args []string, _ string) ([]string, error) {
	if len(args) == 0 || from.readsStdin() {
		return nil, nil
	}
	q, err := new(selection).query(snapshot.PodKind, joinType(args, isBuiltInType), from)
	if err != nil {
		return nil, err
	}
	found, err := from.PodSpecs(ctx, q)
	var names []string
	for _, pod := range found.Pods {
		for _, container := range pod.Containers {
			names = append(names, container.Name)
		}
	}
	return names, err
}
