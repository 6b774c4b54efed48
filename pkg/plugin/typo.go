package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// withCommandHint adds to the failure of a bare name what else its first word may have been meant as.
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

// nearestCommand is stricter than cobra's suggestions, which would take the name "api" for "hpa".
func nearestCommand(root *cobra.Command, typed string) string {
	letters := func(word string) string { return string(slices.Sorted(slices.Values([]rune(word)))) }
	for _, command := range root.Commands() {
		name := command.Name()
		slips := 1
		if len(name) > 5 || letters(name) == letters(typed) {
			slips = 2
		}
		shortened := len(typed) > 2 && strings.HasPrefix(name, typed)
		if !command.Hidden && (shortened || levenshtein.ComputeDistance(typed, name) <= slips) {
			return name
		}
	}
	return ""
}
