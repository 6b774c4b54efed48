package files

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// maxYAMLBytes limits the size of one YAML document. It is lower than maxFileBytes, because parsing YAML takes many
// times its size in memory.
const maxYAMLBytes = 256 << 20

// whitespaceNormalizer normalizes line endings, drops byte order marks and replaces no-break spaces. YAML does not
// treat a no-break space copied from a web page as indentation, and would make it part of the key that follows.
var whitespaceNormalizer = strings.NewReplacer("\u00a0", " ", "\r\n", "\n", "\r", "\n", "\ufeff", "")

// splitYAML iterates over the non-empty documents in a YAML stream. It stops after the first error.
func splitYAML(file string, text []byte, aliases *aliasBudget) iter.Seq2[document, error] {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(whitespaceNormalizer.Replace(string(text)))))
	return func(yield func(document, error) bool) {
		linesBefore := 0
		for {
			part, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			d := document{linesBefore: linesBefore}
			d.File = file
			if err == nil {
				err = d.parse(part, aliases)
			}
			if err != nil {
				yield(d, yamlError(err, linesBefore))
				return
			}
			if string(d.data) != "null" && !yield(d, nil) {
				return
			}
			linesBefore += bytes.Count(part, []byte("\n")) + 1 // The extra line is the "---", which the reader drops.
		}
	}
}

// parse parses a YAML document twice. The data comes from kubectl's parser, so that merge keys and scalars mean the
// same as they do to kubectl. That parser keeps no line numbers, and accepts a duplicate key or a second top-level
// value, so the document is first parsed into a yaml.v3 node tree, which is checked for those.
func (d *document) parse(text []byte, aliases *aliasBudget) (err error) {
	if len(text) > maxYAMLBytes {
		return fmt.Errorf("a document is larger than the limit of %d MiB; JSON may be larger", maxYAMLBytes>>20)
	}
	decoder := goyaml.NewDecoder(bytes.NewReader(text))
	var root, next goyaml.Node
	err = decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		d.data = []byte("null")
		return nil
	}
	if err != nil {
		return err
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
		return cmp.Or(err, fmt.Errorf(`line %d: a document starts without "---"`, next.Line))
	}
	d.node = root.Content[0]
	d.Line = d.linesBefore + d.node.Line
	if err := cmp.Or(aliases.charge(d.node), checkDuplicateKeys(d.node)); err != nil {
		return err
	}
	d.data, err = yaml.YAMLToJSON(text)
	return err
}

// checkDuplicateKeys returns an error for a duplicate key, whose last value would otherwise silently win. It allows a
// key that is repeated with the same scalar value.
func checkDuplicateKeys(node *goyaml.Node) error {
	values := map[string]*goyaml.Node{}
	for i := 0; node.Kind == goyaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		first := values[key.Value]
		values[key.Value] = value
		switch {
		case first == nil, key.Value == "<<", key.Kind != goyaml.ScalarNode:
		case first.Kind == goyaml.ScalarNode && value.Kind == goyaml.ScalarNode && first.Value == value.Value:
		case slices.Contains([]string{"apiVersion", "kind", "metadata"}, key.Value):
			return fmt.Errorf(`line %d: the key %q appears twice; put a line of "---" between objects`,
				key.Line, key.Value)
		default:
			return fmt.Errorf("line %d: the key %q appears twice", key.Line, key.Value)
		}
	}
	for _, inner := range node.Content {
		if err := checkDuplicateKeys(inner); err != nil {
			return err
		}
	}
	return nil
}

var lineInError = lazyregexp.New(`^line (\d+): `)

// yamlError rewords a parser error, and makes its line number relative to the file instead of to the document.
func yamlError(err error, linesBefore int) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	line := 1
	if match := lineInError().FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = message[len(match[0]):]
	}
	switch {
	case errors.Is(err, errAliases):
		return fmt.Errorf("YAML line %d: %w", linesBefore+line, errAliases)
	case strings.HasPrefix(message, "invalid map key"):
		message = `a map is used as a key, like "{{ name }}" in a template that was not rendered`
	case strings.Contains(message, "cannot start any token"):
		message += "; YAML does not allow a tab in indentation"
	}
	return fmt.Errorf("YAML line %d: %s", linesBefore+line, message)
}

const (
	// maxAliasBytes limits how much YAML aliases may expand the whole input. The parser limits the number and the
	// nesting of aliases in one document, but not their size.
	maxAliasBytes = 16 << 20
	// nodeBytes is added to the length of each value, because a short value takes more space in memory than in the
	// file.
	nodeBytes = 8
)

var errAliases = fmt.Errorf("aliases add more than the limit of %d MiB to the input", maxAliasBytes>>20)

// aliasBudget counts the bytes that aliases have added so far.
type aliasBudget int

// charge adds the expanded size of all aliases in a document to the count, and returns an error if that exceeds the
// limit.
func (b *aliasBudget) charge(document *goyaml.Node) error {
	b.expandedSize(document, map[*goyaml.Node]int{})
	if *b > maxAliasBytes {
		return fmt.Errorf("line %d: %w", document.Line, errAliases)
	}
	return nil
}

// expandedSize returns the size of a tree with its aliases expanded, capped just above the limit. It also adds the size
// of each alias to b.
func (b *aliasBudget) expandedSize(node *goyaml.Node, anchors map[*goyaml.Node]int) int {
	const over = maxAliasBytes + 1
	if node.Kind == goyaml.AliasNode {
		// An alias inside its own anchor has no size yet, and would expand forever.
		added := cmp.Or(anchors[node.Alias], over)
		*b = min(*b+aliasBudget(added), over)
		return added
	}
	size := min(len(node.Value)+nodeBytes, over)
	for _, inner := range node.Content {
		size = min(size+b.expandedSize(inner, anchors), over)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
