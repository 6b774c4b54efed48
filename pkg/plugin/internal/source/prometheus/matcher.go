package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// Matcher selects series by one label.
type Matcher struct{ Label, Operator, Value string }

var matcherSyntax = lazyregexp.New(`^("[^"\\]+"|[a-zA-Z_][\w./-]*)\s*(=~|!~|!=|=)\s*(.*)$`)

// ParseMatcher parses a label matcher such as cluster=prod or k8s.cluster.name="prod". The label and the value may each
// be quoted.
func ParseMatcher(text string) (Matcher, error) {
	match := matcherSyntax().FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Matcher{}, fmt.Errorf("%q is not a label matcher, like cluster=prod", text)
	}
	return Matcher{unquoted(match[1]), match[2], unquoted(match[3])}, nil
}

func unquoted(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text
}

// String returns the matcher in the syntax of --prometheus-match.
func (m Matcher) String() string { return m.Label + m.Operator + strconv.Quote(m.Value) }

// hasPlainLabel reports whether the label's name is valid in every store without quoting or escaping.
func (m Matcher) hasPlainLabel() bool { return model.LegacyValidation.IsValidLabelName(m.Label) }

var needsEscaping = lazyregexp.New(`[^\w.]`)

// matchers returns the store's matchers in the syntax that it accepts. Prometheus 3 and Mimir need quotes around a
// label name that has a dot, whereas older releases of VictoriaMetrics reject such quotes.
func (s *Store) matchers() (all selector) {
	for _, m := range s.Matchers {
		switch {
		case m.hasPlainLabel():
		case s.unquotedLabels:
			m.Label = needsEscaping().ReplaceAllString(m.Label, `\$0`)
		default:
			m.Label = strconv.Quote(m.Label)
		}
		all = append(all, m.String())
	}
	return all
}

// detectLabelSyntax sends one test query to find out whether the store accepts quoted label names, if any matcher needs
// them. It ignores errors other than a syntax error, which the next query will report.
func (s *Store) detectLabelSyntax(ctx context.Context, now time.Time) {
	needsQuotes := func(m Matcher) bool { return !m.hasPlainLabel() }
	if s.syntaxKnown || !slices.ContainsFunc(s.Matchers, needsQuotes) {
		return
	}
	_, _, err := s.query(ctx, "count("+s.matchers().of("up")+")", now)
	r, refused := errors.AsType[*statusError](err)
	s.unquotedLabels = refused && (r.code == http.StatusBadRequest || r.code == http.StatusUnprocessableEntity)
	s.syntaxKnown = true
}
