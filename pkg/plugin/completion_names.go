package plugin

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/files"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var namespaceKind = snapshot.BuiltIn{Version: "v1", Kind: "Namespace", Plural: "namespaces"}

// sourceBeingTyped is the source that the flags so far select, so that names come from where the command will look.
func (g *globals) sourceBeingTyped(cmd *cobra.Command) *source {
	from := &source{globals: g}
	from.demo, _ = cmd.Flags().GetBool("demo") // a command without these flags reads the cluster
	from.filenames, _ = cmd.Flags().GetStringArray("filename")
	from.filenames = slices.Compact(from.filenames) // cobra parses the flags twice
	return from
}

func suggestNames(kind snapshot.BuiltIn) suggester {
	return func(ctx context.Context, from *source, _ []string, _ string) ([]string, error) {
		return from.names(ctx, kind)
	}
}

// suggestTargets completes NAME and TYPE/NAME. Types are offered only where no name matches, to keep the list short.
func suggestTargets(kind snapshot.BuiltIn) suggester {
	return func(ctx context.Context, from *source, _ []string, word string) ([]string, error) {
		typed, _, hasType := strings.Cut(word, "/")
		if !hasType {
			names, err := from.names(ctx, kind)
			matches := func(name string) bool { return strings.HasPrefix(name, word) }
			if word == "" || slices.ContainsFunc(names, matches) {
				return names, err
			}
			for _, workload := range snapshot.WorkloadKinds {
				names = append(names, strings.ToLower(workload.Kind)+"/")
			}
			return names, nil
		}
		typedKind, known := snapshot.BuiltInNamed(typed)
		if kind.Named(typed) {
			typedKind, known = kind, true
		}
		if !known {
			return nil, nil
		}
		names, err := from.names(ctx, typedKind)
		for i := range names {
			names[i] = typed + "/" + names[i]
		}
		return names, err
	}
}

func (s *source) names(ctx context.Context, kind snapshot.BuiltIn) ([]string, error) {
	var namespace string
	if kind != snapshot.NodeKind && kind != namespaceKind {
		var err error
		if namespace, err = s.namespace(); err != nil {
			return nil, err
		}
	}
	if s.live() {
		client, err := s.connect()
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
	if slices.Contains(s.filenames, files.Stdin) {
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
	q, err := new(selection).query(snapshot.PodKind, args, from)
	if err != nil {
		return nil, err
	}
	pods, err := from.podSpecs(ctx, q)
	var names []string
	for _, pod := range pods {
		for _, container := range pod.Containers {
			names = append(names, container.Name)
		}
	}
	return names, err
}

func (s *source) podSpecs(ctx context.Context, q snapshot.Query) ([]*snapshot.Pod, error) {
	if s.live() {
		client, err := s.connect()
		if err != nil {
			return nil, err
		}
		return client.FindPodSpecs(ctx, q)
	}
	facts, err := s.readNamedFiles(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.NewIndex(facts).FindPods(q)
}
