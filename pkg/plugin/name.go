package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// acceptNames makes the root find what its arguments name, and run the matching command on it. The root takes the flags of every command that a name may lead to.
func acceptNames(root *cobra.Command, g *globals) {
	o := newOptions(g)
	o.addPodFlags(root)
	o.addBudgetFlag(root)
	orders := []string{"name", "cpu", "request", "limit", "target", "throttling", "replicas"}
	choiceFlag(root, &o.request.SortBy, "sort-by", "Order a list", orders...)
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = !slices.Contains(everydayFlags, f.Name) })

	root.Args = cobra.ArbitraryArgs
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && !selectsPods(cmd) {
			return cmd.Help()
		}
		args = o.takeGlobbed(args)
		kind, q, err := o.resolve(cmd.Context(), args)
		if err != nil {
			err = o.source().Connection().AddressError(cmp.Or(cmd.Context().Err(), err))
			return withCommandHint(cmd, args, err)
		}
		if err := checkFlags(cmd, kind); err != nil {
			return err
		}
		return o.run(cmd.Context(), kind, q)
	}
}

var everydayFlags = []string{"all-namespaces", "demo", "output", "since", "watch", "what-if"}

// selectsPods reports whether any flag asks a question. Those that only say how to connect do not.
func selectsPods(cmd *cobra.Command) (selects bool) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		selects = selects || f.Name == "namespace" || cmd.PersistentFlags().Lookup(f.Name) == nil
	})
	return selects
}

// checkFlags refuses a flag that the matching command lacks, which would otherwise do nothing unseen.
func checkFlags(root *cobra.Command, kind snapshot.BuiltIn) (err error) {
	command, _, err := root.Find([]string{strings.ToLower(kind.Kind)})
	if err != nil {
		return err
	}
	root.Flags().Visit(func(given *pflag.Flag) {
		switch own := command.Flag(given.Name); {
		case err != nil, given.Name == "all-namespaces":
		case own == nil:
			err = fmt.Errorf("that name leads to %q, which has no --%s", command.CommandPath(), given.Name)
		case given.Name == "sort-by":
			if err = own.Value.Set(given.Value.String()); err != nil {
				err = fmt.Errorf("--sort-by: %w", err)
			}
		}
	})
	return err
}

// ownCommands are the kinds that have one. A workload or a Service goes to that of pods.
var ownCommands = []snapshot.BuiltIn{snapshot.PodKind, snapshot.HPAKind, snapshot.NodeKind}

// commandFor finds the command for a TYPE, or for a kind.
func commandFor(typed string) (kind snapshot.BuiltIn, isOwn bool) {
	if i := slices.IndexFunc(ownCommands, func(k snapshot.BuiltIn) bool { return k.Named(typed) }); i >= 0 {
		return ownCommands[i], true
	}
	return snapshot.PodKind, false
}

// resolve turns NAME, TYPE/NAME and TYPE NAME into a command's kind and its query.
func (o *options) resolve(ctx context.Context, args []string) (kind snapshot.BuiltIn, q snapshot.Query, err error) {
	if err := cmp.Or(o.validateSource(), o.printer.Validate()); err != nil {
		return kind, q, err
	}
	args = joinType(args, func(typed string) bool { return isBuiltInType(typed) || o.source().Serves(ctx, typed) })
	if q, err = o.selection.query(snapshot.PodKind, args, o.source()); err != nil {
		return kind, q, err
	}
	var targets []snapshot.Target
	kinds := map[snapshot.BuiltIn]bool{}
	kind = snapshot.PodKind
	for i, target := range q.Targets {
		var isOwn bool
		if kind, isOwn = commandFor(target.Type); isOwn {
			target.Type = ""
		}
		located := []snapshot.Target{target}
		if !strings.Contains(args[i], "/") {
			objects, err := o.source().Lookup(ctx, q.Namespace, target.Name)
			if err != nil {
				return kind, q, err
			}
			kind, _ = commandFor(objects[0].Kind)
			located = snapshot.Targets(objects)
		}
		kinds[kind], targets = true, append(targets, located...)
	}
	if len(kinds) > 1 {
		return kind, q, errors.New("HPAs, nodes and workloads have different views; ask for one kind at a time")
	}
	return kind, q.At(targets), nil
}

func builtInType(typed string) (snapshot.BuiltIn, bool) {
	for _, kind := range slices.Concat(ownCommands, snapshot.WorkloadKinds, []snapshot.BuiltIn{snapshot.ServiceKind}) {
		if kind.Named(typed) {
			return kind, true
		}
	}
	return snapshot.BuiltIn{}, false
}

func isBuiltInType(typed string) bool {
	_, known := builtInType(typed)
	return known
}

// joinType rewrites TYPE NAME... as TYPE/NAME...
func joinType(args []string, isType func(string) bool) []string {
	if len(args) < 2 || strings.Contains(strings.Join(args, ""), "/") || !isType(args[0]) {
		return args
	}
	var joined []string
	for _, name := range args[1:] {
		joined = append(joined, args[0]+"/"+name)
	}
	return joined
}
