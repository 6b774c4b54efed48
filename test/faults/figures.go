package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// figures are a report's numbers by their JSON path, in which an entry of a list goes by its name.
type figures map[string]float64

func figuresOf(report string, stable *regexp.Regexp) figures {
	found := figures{}
	var walk func(path string, node any)
	walk = func(path string, node any) {
		switch node := node.(type) {
		case float64:
			if stable.MatchString(path) {
				found[path] = node
			}
		case []any:
			for _, item := range node {
				walk(path, item)
			}
		case map[string]any:
			name, _ := node["name"].(string)
			for key, value := range node {
				walk(path+"/"+name+"/"+key, value)
			}
		}
	}
	var tree any
	_ = json.Unmarshal([]byte(report), &tree) // no figures if it is not JSON
	walk("", tree)
	return found
}

func (f figures) without(suffix string) figures {
	rest := maps.Clone(f)
	maps.DeleteFunc(rest, func(path string, _ float64) bool { return strings.HasSuffix(path, suffix) })
	return rest
}

// check allows no wrong figure, and an absent one only if the report says why.
func (f figures) check(want figures, mayLack bool) error {
	for _, path := range slices.Sorted(maps.Keys(want)) {
		switch figure, present := f[path]; {
		case present && figure != want[path]:
			return fmt.Errorf("%s is %v, not %v", path, figure, want[path])
		case !present && !mayLack:
			return fmt.Errorf("%s is absent without a gap", path)
		}
	}
	return nil
}
