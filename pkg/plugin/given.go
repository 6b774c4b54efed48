package plugin

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// addGivenFlags are those that say how any facts are to be judged.
func addGivenFlags(cmd *cobra.Command, given *snapshot.Given) {
	cmd.Flags().Var((*ignoreFlag)(&given.Ignores), "ignore",
		"Findings that neither show nor fail, like no-request; also the annotation "+snapshot.IgnoreAnnotation)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("ignore",
		cobra.FixedCompletions(check.IDs(), cobra.ShellCompDirectiveNoFileComp)))
	cmd.Flags().Var((*versionFlag)(&given.Minor), "kubernetes-version",
		fmt.Sprintf("Whose rules apply to files and pastes; else a snapshot's own, or 1.%d", snapshot.NewestMinor))
}

// ignoreFlag may be given more than once.
type ignoreFlag snapshot.Ignores

func (*ignoreFlag) Type() string { return "ids" }

func (f *ignoreFlag) String() string { return strings.Join(*f, ",") }

func (f *ignoreFlag) Set(listed string) error {
	ids := snapshot.ParseIgnores(listed)
	*f = append(*f, ids...)
	return knownIDs(ids)
}

func knownIDs(ids snapshot.Ignores) error {
	for _, id := range ids {
		if check.Named(id) == nil {
			return snapshot.NotFound("finding", snapshot.Key{Name: id}, check.IDs())
		}
	}
	return nil
}

// checkAnnotations is for files, where a slip can be mended at once. On a cluster it is a gap.
func checkAnnotations(facts *snapshot.Snapshot) error {
	if facts.Input == nil {
		return nil
	}
	for _, i := range facts.Ignoring() {
		if err := knownIDs(i.Ignores); err != nil {
			place := facts.Input.Written[i.ID()].Place
			return fmt.Errorf("%s: %s on %s: %s", place, snapshot.IgnoreAnnotation, i.Ref, err.Error())
		}
	}
	return nil
}

// versionFlag is the N of 1.N.
type versionFlag int

func (*versionFlag) Type() string { return "version" }

func (*versionFlag) String() string { return "" }

// oldestMinor is the first Kubernetes 1.N with the HPA's behavior.
const oldestMinor = 18

func (f *versionFlag) Set(version string) error {
	minor, known := snapshot.MinorOf(version)
	if !known {
		return errors.New("write it like 1.33, or v1.33.2")
	} else if minor < oldestMinor {
		return fmt.Errorf("the rules are known from 1.%d", oldestMinor)
	}
	*f = versionFlag(minor)
	return nil
}

// rulesNotice is empty unless a version was given.
func rulesNotice(given snapshot.Given) string {
	if given.Minor == 0 {
		return ""
	}
	return fmt.Sprintf("By the rules of Kubernetes 1.%d.", min(given.Minor, snapshot.NewestMinor))
}
