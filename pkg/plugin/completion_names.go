package plugin

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

var namespaceKind = snapshot.BuiltIn{Version: "v1", Kind: "Namespace", Plural: "namespaces"}

// sourceBeingTyped is the source that the flags so far select, so that names come from where the command will look.
func (g *globals) sourceBeingTyped(cmd *cobra.Command) *source {
	from := &source{globals: g}
	from.demo, _ = cmd.Flags().GetBool("demo") // a command without these flags reads the cluster
	from.everywhere, _ = cmd.Flags().GetBool("all-namespaces")
	from.input.Recursive, _ = cmd.Flags().GetBool("recursive")
	from.input.Kustomization, _ = cmd.Flags().GetString("kustomize")
	from.input.Paths, _ = cmd.Flags().GetStringArray("filename")
	from.input.Paths = slices.Compact(from.input.Paths) // cobra parses the flags twice
	return from
}

func suggestNames(kind snapshot.BuiltIn) suggester {
	return func(ctx context.Context, from *source, _ []string, _ string) ([]string, error) {
		return from.names(ctx, kind)
	}
}

// suggestTargets completes NAME and TYPE/NAME.
func suggestTargets(kind snapshot.BuiltIn) suggester {
	return func(ctx context.Context, from *source, _ []string, word string) ([]string, error) {
		if typed, _, hasType := strings.Cut(word, "/"); hasType {
			return from.namesOfType(ctx, typed, typed+"/")
		}
		names, _ := from.names(ctx, kind) // the types are still worth offering
		return orTypes(names, word), nil
	}
}

// suggestAnything completes the root's NAME, TYPE/NAME and TYPE NAME. Pods and nodes, which can be thousands,
// are offered only where no workload or HPA matches.
func suggestAnything(ctx context.Context, from *source, args []string, word string) ([]string, error) {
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

func (s *source) namesOfType(ctx context.Context, typed, prefix string) ([]string, error) {
	kind, known := builtInType(typed)
	if !known {
		return nil, nil
	}
	names, err := s.names(ctx, kind)
	for i := range names {
		names[i] = prefix + names[i]
	}
	return names, err
}

// namesOfEach leaves out a kind that cannot be listed.
func (s *source) namesOfEach(ctx context.Context, kinds ...snapshot.BuiltIn) []string {
	if !s.live() {
		_, _ = s.readNamedFiles(ctx) // once, before the lists share it; each of them gets any error
	}
	names := make([][]string, len(kinds))
	var lists sync.WaitGroup
	for i, kind := range kinds {
		lists.Go(func() { names[i], _ = s.names(ctx, kind) })
	}
	lists.Wait()
	return slices.Concat(names...)
}

func (s *source) names(ctx context.Context, kind snapshot.BuiltIn) ([]string, error) {
	var namespace string
	if kind != snapshot.NodeKind && kind != namespaceKind && !s.everywhere {
		var err error
		if namespace, err = s.namespace(); err != nil {
			return nil, err
		}
	}
	if s.live() {
		client, err := s.connect(ctx)
		if err != nil {
			return nil, err
		}
		return client.ListNames(ctx, kind, namespace)
	}
	facts, err := s.readNamedFiles(ctx)
	if err != nil {
		return nil, err
	}
	return namesIn(facts, kind, namespace), nil
}

// readNamedFiles leaves standard input alone: during completion it is the user's terminal.
func (s *source) readNamedFiles(ctx context.Context) (*snapshot.Snapshot, error) {
	if slices.Contains(s.input.Paths, files.Stdin) {
		return &snapshot.Snapshot{}, nil
	}
	return s.readFiles(ctx)
}

func namesIn(facts *snapshot.Snapshot, kind snapshot.BuiltIn, namespace string) []string {
	var names []string
	add := func(ofKind, inNamespace, name string) {
		switch {
		case kind == namespaceKind:
			names = append(names, inNamespace)
		case kind.Kind == ofKind && (namespace == "" || namespace == inNamespace):
			names = append(names, name)
		}
	}
	for _, pod := range facts.Pods {
		add(snapshot.PodKind.Kind, pod.Namespace, pod.Name)
	}
	for _, hpa := range facts.HPAs {
		add(snapshot.HPAKind.Kind, hpa.Namespace, hpa.Name)
	}
	for _, workload := range facts.Workloads {
		add(workload.Kind, workload.Namespace, workload.Name)
	}
	for _, service := range facts.Services {
		add(snapshot.ServiceKind.Kind, service.Namespace, service.Name)
	}
	for _, node := range facts.Nodes {
		add(snapshot.NodeKind.Kind, "", node.Name)
	}
	return names
}

// suggestContainers completes -c from the pods or workloads named so far.
func suggestContainers(ctx context.Context, from *source, args []string, _ string) ([]string, error) {
	if len(args) == 0 {
		return nil, nil
	}
	q, err := new(selection).query(snapshot.PodKind, joinType(args, isBuiltInType), from)
	if err != nil {
		return nil, err
	}
	found, err := from.podSpecs(ctx, q)
	var names []string
	for _, pod := range found.Pods {
		for _, container := range pod.Containers {
			names = append(names, container.Name)
		}
	}
	return names, err
}

func (s *source) podSpecs(ctx context.Context, q snapshot.Query) (snapshot.Found, error) {
	if s.live() {
		client, err := s.connect(ctx)
		if err != nil {
			return snapshot.Found{}, err
		}
		return client.FindPodSpecs(ctx, q)
	}
	facts, err := s.readNamedFiles(ctx)
	if err != nil {
		return snapshot.Found{}, err
	}
	return snapshot.NewIndex(facts).FindPods(q)
}
