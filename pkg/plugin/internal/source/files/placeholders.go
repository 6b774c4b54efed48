package files

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// placeholder matches a JSON string with a variable that Flux, envsubst or a CI pipeline has not yet substituted.
const placeholder = `"(?:[^"\\]|\\.)*?(?:\$[{(A-Za-z_]|\{\{|#\{|\(\()(?:[^"\\]|\\.)*"|"(?:__\w+__|<[\w .-]+>)"`

var (
	// placeholderField matches a field whose value is a placeholder. Its first group is the key.
	placeholderField = lazyregexp.New(`"([\w./-]+)"\s*:\s*(?:` + placeholder + `)`)
	// essentialKey matches the fields and the quota keys whose values the analysis depends on.
	essentialKey = lazyregexp.New(`(?i)^((\w+\.)?(cpu|memory|pods)|count/pods|\w*(replica|utilization)\w*|` +
		`averageValue|resources|requests|limits|containers|template|spec|metrics)$`)
	// nameKey matches the fields that hold a name, where a placeholder can be kept as it is.
	nameKey = lazyregexp.New(`(?i)(name|namespace|kind|container|image)$`)
)

// addDespitePlaceholders handles an object that failed to decode and that contains placeholders. If a placeholder is in
// an essential field, the object is reported as a gap. Otherwise it is read again without the fields that have
// placeholders.
func (c *Collector) addDespitePlaceholders(o object, failure error) error {
	if key := essentialPlaceholder(o, failure); key != "" {
		c.addNotChecked(o.Kind+" "+o.name(), o.Place, "its "+key+" is a placeholder", "Fill that in first.")
		return nil
	}
	o.data = placeholderField().ReplaceAllFunc(o.data, func(field []byte) []byte {
		key := placeholderField().FindSubmatch(field)[1]
		if nameKey().Match(key) {
			return field
		}
		return []byte(`"` + string(key) + `":null`)
	})
	return c.convert(o)
}

// essentialPlaceholder returns the name of an essential field whose value is a placeholder, or "" if there is none.
func essentialPlaceholder(o object, failure error) string {
	for _, field := range placeholderField().FindAllSubmatch(o.data, -1) {
		key := string(field[1])
		if essentialKey().MatchString(key) {
			return key
		}
		// A label's value is a string, so a placeholder there causes an error only if the label is part of a selector.
		if strings.Contains(failure.Error(), "selector") && strings.Contains(failure.Error(), key) {
			return "selector"
		}
	}
	return ""
}
