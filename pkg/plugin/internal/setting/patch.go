package setting

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// HPAPatch returns the JSON merge patch that applies the change to an HPA's replica range and stabilization windows.
func (c Change) HPAPatch() json.RawMessage {
	var root patchNode
	for _, s := range c.changed() {
		if s.patchPath == nil {
			continue
		}
		node := root.child("spec")
		for _, key := range s.patchPath {
			node = node.child(key)
		}
		node.number = s.number(&c)
	}
	return json.RawMessage(root.String())
}

// patchNode is a number or a JSON object. Unlike a map, it keeps its keys in the order in which they were added, which
// is their order in the HPA's spec.
type patchNode struct {
	key, number string
	children    []*patchNode
}

// child returns the member with that key, and first adds it if there is none.
func (n *patchNode) child(key string) *patchNode {
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	added := &patchNode{key: key}
	n.children = append(n.children, added)
	return added
}

func (n *patchNode) String() string {
	if n.number != "" {
		return n.number
	}
	members := slicex.Map(n.children, func(child *patchNode) string { return fmt.Sprintf("%q:%s", child.key, child) })
	return "{" + strings.Join(members, ",") + "}"
}
