package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// figures maps the JSON path of each number in a report to its value. In a path, a list entry is identified by its name
// and not by its index.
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
	_ = json.Unmarshal([]byte(report), &tree) // Output that is not JSON has no figures.
	walk("", tree)
	return found
}

func (f figures) without(suffix string) figures {
	rest := maps.Clone(f)
	maps.DeleteFunc(rest, func(path string, _ float64) bool { return strings.HasSuffix(path, suffix) })
	return rest
}

// check returns an error if a figure differs from the wanted value. A missing figure is an error too, unless
// mayBeAbsent is true because the report explains the absence.
func (f figures) check(want figures, mayBeAbsent bool) error {
	for _, path := range slices.Sorted(maps.Keys(want)) {
		figure, present := f[path]
		switch {
		case present && figure != want[path]:
			return fmt.Errorf("%s is %v, not %v", path, figure, want[path])
		case !present && !mayBeAbsent:
			return fmt.Errorf("%s is absent without a gap", path)
		}
	}
	return nil
}
