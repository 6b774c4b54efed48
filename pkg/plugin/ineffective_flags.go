package plugin

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

// givenValue is empty for a flag that was not given, that was set to false, or that the command lacks.
func givenValue(cmd *cobra.Command, name string) string {
	if f := cmd.Flag(name); f != nil && f.Changed && f.Value.String() != "false" {
		return f.Value.String()
	}
	return ""
}

// refuseIneffectiveFlags returns an error for a flag that would have no effect beside the others.
func refuseIneffectiveFlags(cmd *cobra.Command) error {
	given := func(name string) bool { return givenValue(cmd, name) != "" }
	format, whatIf := givenValue(cmd, "output"), cmd.Flags().Changed("what-if")
	offline := slices.ContainsFunc([]string{"filename", "kustomize", "demo"}, given)
	isView := (format == "" || format == "wide") && !given("no-headers")
	const needsCluster = "needs a cluster; a file keeps what --save wrote"
	for _, rule := range []struct {
		flag        string
		ineffective bool
		because     string
	}{
		{"interval", !given("watch"), "needs -w"},
		{"tune", given("no-headers"), "has no rows for --no-headers; use -o json"},
		{"tune", format == "sarif", "has no place in -o sarif, which holds only findings; use -o json"},
		{"sort-by", whatIf && isView, "has no list to order in the view of --what-if; add --no-headers or -o json"},
		{"sort-by", given("tune"), "has no list to order with --tune"},
		{"alert-percent", !offline && !given("since") && !given("tune"), "needs --since"},
		{"sample", offline, needsCluster},
		{"kubelet", offline && givenValue(cmd, "kubelet") == "always", needsCluster},
		{"insecure-forward-token", offline, needsCluster},
		{"prometheus", offline, needsCluster},
		{"prometheus-config", offline, needsCluster},
		{"prometheus-header", offline, needsCluster},
		{"prometheus-match", offline, needsCluster},
		{"prometheus-token-file", offline, needsCluster},
	} {
		if rule.ineffective && given(rule.flag) {
			return fmt.Errorf("--%s %s", rule.flag, rule.because)
		}
	}
	return nil
}
