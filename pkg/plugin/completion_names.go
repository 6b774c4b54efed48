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

// completer lists the names to offer. It reads them from the source that is selected by the flags typed so far.
type completer struct {
	*options
	source.Finder
}

func (g *globals) newCompleter(cmd *cobra.Command) *completer {
	o := newOptions(g)
	flags := cmd.Flags()
	o.demo, _ = flags.GetBool("demo") // A command that lacks these flags gets zero values, and reads the cluster.
	o.selection.allNamespaces, _ = flags.GetBool("all-namespaces")
	o.input.Recursive, _ = flags.GetBool("recursive")
	o.input.Kustomization, _ = flags.GetString("kustomize")
	paths, _ := flags.GetStringArray("filename")
	o.input.Paths = slices.Compact(paths) // Each path appears twice, because cobra parses the flags twice.
	return &completer{o, o.source()}
}

// readsStdin reports whether the source is standard input. Completion must not read that, as it is the user's terminal.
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
		names, _ := from.names(ctx, kind) // If the names cannot be listed, the types are still worth offering.
		return namesOrTypes(names, word), nil
	}
}

// suggestAnything completes the root command's NAME, TYPE/NAME and TYPE NAME. It offers pods and nodes only if no
// workload or HPA matches, because there can be thousands of them.
func suggestAnything(ctx context.Context, from *completer, args []string, word string) ([]string, error) {
	if typed, _, hasType := strings.Cut(word, "/"); hasType {
		return from.namesOfType(ctx, typed, typed+"/")
	}
	if len(args) > 0 && isBuiltInType(args[0]) {
		return from.namesOfType(ctx, args[0], "")
	}
	kinds := slices.DeleteFunc(slices.Clone(snapshot.WorkloadKinds), func(k snapshot.BuiltIn) bool {
		return k.Kind == "ReplicaSet" // A ReplicaSet's name only repeats its Deployment's name, with a hash.
	})
	names := from.namesOfEach(ctx, append(kinds, snapshot.HPAKind)...)
	if word != "" && !anyStartsWith(names, word) {
		names = from.namesOfEach(ctx, snapshot.PodKind, snapshot.NodeKind)
	}
	return namesOrTypes(names, word), nil
}

func anyStartsWith(names []string, word string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, word) })
}

// namesOrTypes returns the names if any of them matches the word, and otherwise prefixes such as "deployment/".
// Offering both would make the list too long.
func namesOrTypes(names []string, word string) []string {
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

// namesOfEach lists the names of several kinds in parallel. It skips a kind that cannot be listed.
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
