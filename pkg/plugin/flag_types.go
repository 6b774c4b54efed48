package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// choice is a flag value that must be one of a fixed set of words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

// choiceFlag adds a flag that takes one of the allowed words, with shell completion. Its default is the current *value.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	c := choice[T]{value: value}
	for _, word := range allowed {
		c.allowed = append(c.allowed, string(word))
	}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(c.allowed, ", "))
	complete := cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return "string" }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = T(word)
	return nil
}

// cpuAmount is a flag value for an amount of CPU. The amount stays nil if the flag is not given.
type cpuAmount struct{ millicores **int64 }

func addCPUFlag(cmd *cobra.Command, millicores **int64, name, usage string) {
	cmd.Flags().Var(cpuAmount{millicores}, name, usage)
}

func (cpuAmount) Type() string { return "quantity" }

func (cpuAmount) String() string { return "" }

func (a cpuAmount) Set(text string) error {
	millicores := cpu.Parse(text)
	*a.millicores = millicores
	if millicores == nil || *millicores == 0 {
		return errors.New("give an amount of CPU above zero, like 3 or 250m")
	}
	return nil
}

// whatIfFlag is the value of --what-if. If the flag is repeated, its settings add up to one change.
type whatIfFlag struct{ change **setting.Change }

func (whatIfFlag) Type() string { return "settings" }

func (whatIfFlag) String() string { return "" }

func (f whatIfFlag) Set(text string) error {
	if *f.change == nil {
		*f.change = &setting.Change{}
	}
	return (*f.change).Parse(text)
}

// ignoreFlag is the value of --ignore. If the flag is repeated, its ids add up.
type ignoreFlag struct {
	ids    *snapshot.Ignores
	checks *check.Registry
}

func (ignoreFlag) Type() string { return "ids" }

func (f ignoreFlag) String() string { return strings.Join(*f.ids, ",") }

func (f ignoreFlag) Set(listed string) error {
	ids := snapshot.ParseIgnores(listed)
	*f.ids = append(*f.ids, ids...)
	return f.checks.ValidateIDs(ids)
}

// versionFlag is the value of --kubernetes-version. It holds the N of 1.N.
type versionFlag int

func (*versionFlag) Type() string { return "version" }

func (*versionFlag) String() string { return "" }

// oldestMinor is the oldest supported minor version of Kubernetes. It introduced the HPA's spec.behavior.
const oldestMinor = 18

func (f *versionFlag) Set(version string) error {
	minor, known := snapshot.MinorOf(version)
	if !known {
		return errors.New("write it like 1.33, or v1.33.2")
	}
	if minor < oldestMinor {
		return fmt.Errorf("the oldest supported version is 1.%d", oldestMinor)
	}
	*f = versionFlag(minor)
	return nil
}
