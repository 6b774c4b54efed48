package files

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// placeholder is a JSON string that a tool such as Flux, envsubst or a pipeline has yet to fill in.
const placeholder = `"(?:[^"\\]|\\.)*?(?:\$[{(A-Za-z_]|\{\{|#\{|\(\()(?:[^"\\]|\\.)*"|"(?:__\w+__|<[\w .-]+>)"`

var (
	// placeholderField has the key as its first group.
	placeholderField = lazyregexp.New(`"([\w./-]+)"\s*:\s*(?:` + placeholder + `)`)
	// decidingKey is a field or a quota's key whose value an answer rests on.
	decidingKey = lazyregexp.New(`(?i)^((\w+\.)?(cpu|memory|pods)|count/pods|\w*(replica|utilization)\w*|averageValue|` +
		`resources|requests|limits|containers|template|spec|metrics)$`)
	nameKey = lazyregexp.New(`(?i)(name|namespace|kind|container|image)$`)
)

// addDespitePlaceholders is for an object that has failed to be read. If an answer would rest on a field that is not
// filled in, the object is a gap. Otherwise it is read again without such fields.
func (c *Collector) addDespitePlaceholders(o object, failure error) error {
	if key := decidingPlaceholder(o, failure); key != "" {
		c.notChecked(o.Kind+" "+o.name(), o.Place, "its "+key+" is a placeholder", "Fill that in first.")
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

// decidingPlaceholder names a field that an answer rests on and that is not filled in. It is empty if there is none.
func decidingPlaceholder(o object, failure error) string {
	for _, field := range placeholderField().FindAllSubmatch(o.data, -1) {
		key := string(field[1])
		if decidingKey().MatchString(key) {
			return key
		}
		// A label's value is text, so it fails only where a selector is made of it.
		if strings.Contains(failure.Error(), "selector") && strings.Contains(failure.Error(), key) {
			return "selector"
		}
	}
	return ""
}
