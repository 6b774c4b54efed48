package files

import (
	"cmp"
	"fmt"

	goyaml "go.yaml.in/yaml/v3"
)

const (
	// maxAliasBytes is what aliases may add to the whole input. The parser bounds their number in one document, and
	// the nesting, but not their size.
	maxAliasBytes = 16 << 20
	// nodeBytes is charged for each value beside its text, because a short one costs more to hold than to write.
	nodeBytes = 8
)

var errAliases = fmt.Errorf("aliases add more than the limit of %d MiB to the input", maxAliasBytes>>20)

// aliasBudget counts the bytes that aliases have added so far.
type aliasBudget int

// charge takes a document's aliases from the budget, wherever they stand.
func (b *aliasBudget) charge(document *goyaml.Node) error {
	if b.size(document, map[*goyaml.Node]int{}); *b > maxAliasBytes {
		return fmt.Errorf("line %d: %w", document.Line, errAliases)
	}
	return nil
}

// size is that of a tree with its aliases written out. It stops just above the limit.
func (b *aliasBudget) size(node *goyaml.Node, anchors map[*goyaml.Node]int) int {
	const over = maxAliasBytes + 1
	if node.Kind == goyaml.AliasNode {
		added := cmp.Or(anchors[node.Alias], over) // within its own anchor it never ends
		*b = min(*b+aliasBudget(added), over)
		return added
	}
	size := min(len(node.Value)+nodeBytes, over)
	for _, inner := range node.Content {
		size = min(size+b.size(inner, anchors), over)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
