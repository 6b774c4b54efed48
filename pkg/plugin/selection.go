package plugin

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
)

// selection holds the flags that select the objects for a command.
type selection struct {
	// clusterWide is true for a kind that is not namespaced.
	clusterWide   bool
	allNamespaces bool
	labels        string
	fields        string
}

func (s *selection) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
	s.addSelectorFlags(cmd)
}

func (s *selection) addSelectorFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&s.labels, "selector", "l", "", "Select by label, like app=api")
	cmd.Flags().StringVar(&s.fields, "field-selector", "", "Select by field, like metadata.name=api")
}

// query builds the query from the flags and the arguments of a command about objects of one kind.
func (s *selection) query(kind snapshot.BuiltIn, args []string, from source.Finder) (q snapshot.Query, err error) {
	if len(args) > 0 && (s.labels != "" || s.fields != "") {
		return q, errors.New("give names or a selector, not both")
	}
	if q.Labels, err = labels.Parse(s.labels); err != nil {
		return q, fmt.Errorf("invalid label selector %q: %w", s.labels, err)
	}
	if q.Fields, err = fields.ParseSelector(s.fields); err != nil {
		return q, fmt.Errorf("invalid field selector: %w", err)
	}
	for _, arg := range args {
		target, err := parseTarget(kind, arg)
		if err != nil {
			return q, err
		}
		q.Targets = append(q.Targets, target)
	}
	if !s.allNamespaces && !s.clusterWide {
		q.Namespace, err = from.Namespace()
	}
	return q, err
}

func parseTarget(kind snapshot.BuiltIn, arg string) (snapshot.Target, error) {
	typed, name, hasType := strings.Cut(arg, "/")
	if !hasType {
		typed, name = kind.Plural, arg
	}
	if typed == "" || name == "" || strings.ContainsAny(name, "/,=! ") {
		return snapshot.Target{}, fmt.Errorf("%q is not a NAME or a TYPE/NAME, like deploy/api", arg)
	}
	if kind.Named(typed) {
		typed = ""
	}
	return snapshot.Target{Type: typed, Name: name}, nil
}
