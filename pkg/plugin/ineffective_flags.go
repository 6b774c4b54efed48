package plugin

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
)

const needsCluster = "needs a cluster; a file has only what --save wrote"

// flagRule rejects a flag that would have no effect in combination with the other flags. If the flag was given and
// ineffective is true, the error is the flag's name followed by because.
type flagRule struct {
	flag        string
	ineffective bool
	because     string
}

// givenFlags looks up the flags that the user gave to a command.
type givenFlags struct{ cmd *cobra.Command }

// value returns a flag's value. It returns an empty string if the flag was not given, was set to false, or does not
// exist in the command.
func (g givenFlags) value(name string) string {
	if f := g.cmd.Flag(name); f != nil && f.Changed && f.Value.String() != "false" {
		return f.Value.String()
	}
	return ""
}

func (g givenFlags) has(name string) bool { return g.value(name) != "" }

// offlineFlagAnnotation is the annotation of a command in which another flag than -f replaces the cluster. Its value is
// that flag's name.
const offlineFlagAnnotation = "cpuwhy/offline-flag"

// offline reports whether the command reads files or the demo instead of a cluster.
func (g givenFlags) offline() bool {
	if flag := g.cmd.Annotations[offlineFlagAnnotation]; flag != "" {
		return g.has(flag)
	}
	return g.has("filename") || g.has("kustomize") || g.has("demo")
}

// refuseIneffectiveFlags returns an error for the first rule that a flag breaks.
func refuseIneffectiveFlags(cmd *cobra.Command, features []feature) error {
	given := givenFlags{cmd}
	var rules []flagRule
	readsHistory := slices.ContainsFunc(windowFlags, cmd.Flags().Changed)
	for _, f := range features {
		if f.flagRules != nil {
			rules = append(rules, f.flagRules(given)...)
		}
		readsHistory = readsHistory || slices.ContainsFunc(f.historyFlags, given.has)
	}
	for _, rule := range append(coreFlagRules(given, readsHistory), rules...) {
		if rule.ineffective && given.has(rule.flag) {
			return fmt.Errorf("--%s %s", rule.flag, rule.because)
		}
	}
	return nil
}

func coreFlagRules(given givenFlags, readsHistory bool) []flagRule {
	format, offline := given.value("output"), given.offline()
	isDocument := output.IsDocument(format)
	isView := (format == "" || format == "wide" || isDocument) && !given.has("no-headers")
	isWhatIfView := isView && given.cmd.Flags().Changed("what-if")
	rules := []flagRule{
		{"watch", isDocument, "cannot go with -o " + format + ", which is one document"},
		{"no-headers", isDocument, "cannot go with -o " + format + ", which is a whole view"},
		{"interval", !given.has("watch"), "needs -w"},
		{"sort-by", isWhatIfView, "has no list to order in the view of --what-if; add --no-headers or -o json"},
		{"alert-percent", !offline && !readsHistory, "needs --since"},
		{"sample", offline, needsCluster},
		{"kubelet", offline && given.value("kubelet") == "always", needsCluster},
	}
	for _, flag := range prometheusFlags {
		rules = append(rules, flagRule{flag, offline, needsCluster})
	}
	return rules
}
