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

// ParseMatcher reads cluster=prod or k8s.cluster.name="prod". Either side may be in quotes.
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

// String is the matcher as --prometheus-match takes it.
func (m Matcher) String() string { return m.Label + m.Operator + strconv.Quote(m.Value) }

// hasPlainLabel reports whether every store takes the label's name as it is.
func (m Matcher) hasPlainLabel() bool { return model.LegacyValidation.IsValidLabelName(m.Label) }

var notInABareName = lazyregexp.New(`[^\w.]`)

// matchers are the store's in its own syntax. Prometheus 3 and Mimir want a name with a dot in quotes, and older
// releases of VictoriaMetrics want it without.
func (s *Store) matchers() (all selector) {
	for _, m := range s.Matchers {
		switch {
		case m.hasPlainLabel():
		case s.bareNames:
			m.Label = notInABareName().ReplaceAllString(m.Label, `\$0`)
		default:
			m.Label = strconv.Quote(m.Label)
		}
		all = append(all, m.String())
	}
	return all
}

// learnSyntax tries the quotes once, if a matcher needs them. Any other failure is left for the next query to report.
func (s *Store) learnSyntax(ctx context.Context, now time.Time) {
	needsQuotes := func(m Matcher) bool { return !m.hasPlainLabel() }
	if s.syntaxKnown || !slices.ContainsFunc(s.Matchers, needsQuotes) {
		return
	}
	_, _, err := s.query(ctx, "count("+s.matchers().of("up")+")", now)
	r, refused := errors.AsType[*refusal](err)
	s.bareNames = refused && (r.code == http.StatusBadRequest || r.code == http.StatusUnprocessableEntity)
	s.syntaxKnown = true
}
