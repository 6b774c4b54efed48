package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// addNameLookup lets the root command take names as arguments. The root then finds out what kind of object they name,
// and answers as the pod, hpa or node command would. It therefore accepts the flags of all three commands.
func addNameLookup(root *cobra.Command, g *globals) {
	o := newOptions(g)
	o.addPodFlags(root)
	o.addBudgetFlag(root)
	orders := []string{"name", "cpu", "request", "limit", "target", "throttling", "replicas"}
	choiceFlag(root, &o.request.SortBy, "sort-by", "Order a list", orders...)
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = !slices.Contains(rootHelpFlags, f.Name) })

	root.Args = cobra.ArbitraryArgs
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && !hasQueryFlags(cmd) {
			return cmd.Help()
		}
		args = takeGlobbed(&o.input, args)
		kind, q, err := o.resolve(cmd.Context(), args)
		if err != nil {
			err = o.source().Connection().AddToError(cmp.Or(cmd.Context().Err(), err))
			return withCommandHint(cmd, args, err)
		}
		if err := checkFlagsFor(cmd, kind); err != nil {
			return err
		}
		return o.run(cmd.Context(), kind, q)
	}
}

// rootHelpFlags are the flags that the root command's help shows. Its other flags work, but are hidden.
var rootHelpFlags = []string{
	"all-namespaces", "demo", "filename", "output", "processes", "prometheus", "save", "since", "since-time", "tune",
	"until", "watch", "what-if",
}

// hasQueryFlags reports whether the user gave -n, or any flag that is not a connection flag. Without arguments, such a
// flag asks about the pods of a namespace.
func hasQueryFlags(cmd *cobra.Command) (found bool) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		found = found || f.Name == "namespace" || cmd.PersistentFlags().Lookup(f.Name) == nil
	})
	return found
}

// checkFlagsFor returns an error if the user gave a flag, or a value of --sort-by, that the command for this kind does
// not accept. The root command would otherwise ignore it silently.
func checkFlagsFor(root *cobra.Command, kind snapshot.BuiltIn) (err error) {
	command, _, err := root.Find([]string{strings.ToLower(kind.Kind)})
	if err != nil {
		return err
	}
	root.Flags().Visit(func(given *pflag.Flag) {
		own := command.Flag(given.Name)
		switch {
		case err != nil, given.Name == "all-namespaces":
		case own == nil:
			err = fmt.Errorf("that name is handled by %q, which has no --%s", command.CommandPath(), given.Name)
		case given.Name == "sort-by":
			if err = own.Value.Set(given.Value.String()); err != nil {
				err = fmt.Errorf("--sort-by: %w", err)
			}
		}
	})
	return err
}

// kindsWithCommand are the kinds that have their own subcommand. The pod command handles workloads and Services.
var kindsWithCommand = []snapshot.BuiltIn{snapshot.PodKind, snapshot.HPAKind, snapshot.NodeKind}

// commandFor returns the kind whose command handles a TYPE. The result isOwn is false if the TYPE has no command of its
// own, and so falls to the pod command.
func commandFor(typed string) (kind snapshot.BuiltIn, isOwn bool) {
	if i := slices.IndexFunc(kindsWithCommand, func(k snapshot.BuiltIn) bool { return k.Named(typed) }); i >= 0 {
		return kindsWithCommand[i], true
	}
	return snapshot.PodKind, false
}

// resolve turns arguments of the forms NAME, TYPE/NAME and TYPE NAME into the kind to answer about, and a query.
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
		kind, isOwn = commandFor(target.Type)
		if isOwn {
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
		kinds[kind] = true
		targets = append(targets, located...)
	}
	if len(kinds) > 1 {
		return kind, q, errors.New("HPAs, nodes and workloads have different views; ask for one kind at a time")
	}
	return kind, q.WithTargets(targets), nil
}

func builtInType(typed string) (snapshot.BuiltIn, bool) {
	kinds := slices.Concat(kindsWithCommand, snapshot.WorkloadKinds, []snapshot.BuiltIn{snapshot.ServiceKind})
	for _, kind := range kinds {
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

// joinType rewrites arguments such as "deploy a b" as "deploy/a deploy/b". It returns other arguments unchanged.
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

// withCommandHint adds a hint to an error of the root command if the first argument looks like a mistyped subcommand,
// or is a TYPE without a name.
func withCommandHint(root *cobra.Command, args []string, err error) error {
	if len(args) == 0 || errors.Is(err, context.Canceled) {
		return err
	}
	if command := nearestCommand(root, strings.ToLower(args[0])); command != "" {
		return fmt.Errorf("%q is not a command; did you mean %q? As a name: %w", args[0], command, err)
	}
	if len(args) == 1 && isBuiltInType(args[0]) && errors.Is(err, snapshot.ErrNotFound) {
		return fmt.Errorf(`give a name after %[1]q, like %[1]s/api; "kubectl cpuwhy pod" shows them all`, args[0])
	}
	return err
}

// nearestCommand returns the subcommand that the word is probably a typo or an abbreviation of, or an empty string. It
// is stricter than cobra's suggestions, which would take the name "api" for "hpa".
func nearestCommand(root *cobra.Command, typed string) string {
	sortedLetters := func(word string) string { return string(slices.Sorted(slices.Values([]rune(word)))) }
	for _, command := range root.Commands() {
		name := command.Name()
		maxEdits := 1
		if len(name) > 5 || sortedLetters(name) == sortedLetters(typed) {
			maxEdits = 2
		}
		isAbbreviation := len(typed) > 2 && strings.HasPrefix(name, typed)
		if !command.Hidden && (isAbbreviation || levenshtein.ComputeDistance(typed, name) <= maxEdits) {
			return name
		}
	}
	return ""
}
