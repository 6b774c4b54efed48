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

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

// choiceFlag registers a choice whose default is the present value, and completes it in the shell.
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

// cpuAmount is a flag that takes an amount of CPU. It stays nil without the flag.
type cpuAmount struct{ millicores **int64 }

func addCPUFlag(cmd *cobra.Command, millicores **int64, name, usage string) {
	cmd.Flags().Var(cpuAmount{millicores}, name, usage)
}

func (cpuAmount) Type() string { return "quantity" }

func (cpuAmount) String() string { return "" }

func (a cpuAmount) Set(text string) error {
	if *a.millicores = cpu.Parse(text); *a.millicores == nil || **a.millicores == 0 {
		return errors.New("give an amount of CPU above zero, like 3 or 250m")
	}
	return nil
}

// whatIfFlag may be given more than once.
type whatIfFlag struct{ change **setting.Change }

func (whatIfFlag) Type() string { return "settings" }

func (whatIfFlag) String() string { return "" }

func (f whatIfFlag) Set(text string) error {
	if *f.change == nil {
		*f.change = &setting.Change{}
	}
	return (*f.change).Parse(text)
}

// ignoreFlag may be given more than once.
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
