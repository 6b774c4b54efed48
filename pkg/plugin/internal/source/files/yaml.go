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

// maxYAMLBytes is lower than a file's limit, because parsing YAML takes many times its size in memory.
const maxYAMLBytes = 256 << 20

// plainSpaces mends line ends. A no-break space from a web page is not white space to YAML, which would read the key
// after it as another key.
var plainSpaces = strings.NewReplacer("\u00a0", " ", "\r\n", "\n", "\r", "\n", "\ufeff", "")

// splitYAML leaves out the empty documents, and ends with the first error.
func splitYAML(file string, text []byte, aliases *aliasBudget) iter.Seq2[document, error] {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(plainSpaces.Replace(string(text)))))
	return func(yield func(document, error) bool) {
		for linesBefore := 0; ; {
			part, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			d := document{linesBefore: linesBefore}
			if d.File = file; err == nil {
				err = d.parse(part, aliases)
			}
			if err != nil {
				yield(d, yamlError(err, linesBefore))
				return
			}
			if string(d.data) != "null" && !yield(d, nil) {
				return
			}
			linesBefore += bytes.Count(part, []byte("\n")) + 1 // the reader drops the separator
		}
	}
}

// parse takes the value from kubectl's parser, so that merge keys and scalars mean what they do there. That one
// keeps no lines, and lets a repeated key or a second value pass, so the tree of another is looked at first.
func (d *document) parse(text []byte, aliases *aliasBudget) (err error) {
	if len(text) > maxYAMLBytes {
		return fmt.Errorf("a document is larger than the limit of %d MiB; JSON may be larger", maxYAMLBytes>>20)
	}
	decoder := goyaml.NewDecoder(bytes.NewReader(text))
	var root, next goyaml.Node
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		d.data = []byte("null")
		return nil
	} else if err != nil {
		return err
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
		return cmp.Or(err, fmt.Errorf(`line %d: a document starts without "---"`, next.Line))
	}
	d.node = root.Content[0]
	d.Line = d.linesBefore + d.node.Line
	if err := cmp.Or(aliases.charge(d.node), repeatedKey(d.node)); err != nil {
		return err
	}
	d.data, err = yaml.YAMLToJSON(text)
	return err
}

// repeatedKey finds one whose last value would silently win. The same word twice loses nothing.
func repeatedKey(node *goyaml.Node) error {
	values := map[string]*goyaml.Node{}
	for i := 0; node.Kind == goyaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		first := values[key.Value]
		switch values[key.Value] = value; {
		case first == nil, key.Value == "<<", key.Kind != goyaml.ScalarNode:
		case first.Kind == goyaml.ScalarNode && value.Kind == goyaml.ScalarNode && first.Value == value.Value:
		case slices.Contains([]string{"apiVersion", "kind", "metadata"}, key.Value):
			return fmt.Errorf(`line %d: the key %q is there twice; put a line of "---" between objects`,
				key.Line, key.Value)
		default:
			return fmt.Errorf("line %d: the key %q is there twice", key.Line, key.Value)
		}
	}
	for _, inner := range node.Content {
		if err := repeatedKey(inner); err != nil {
			return err
		}
	}
	return nil
}

var lineInError = lazyregexp.New(`^line (\d+): `)

// yamlError counts the line from the top of the file.
func yamlError(err error, linesBefore int) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if match := lineInError().FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = message[len(match[0]):]
	}
	switch {
	case errors.Is(err, errAliases):
		return fmt.Errorf("YAML line %d: %w", linesBefore+line, errAliases)
	case strings.HasPrefix(message, "invalid map key"):
		message = `a map stands as a key, as "{{ name }}" does in a template that was not rendered`
	case strings.Contains(message, "cannot start any token"):
		message += "; YAML does not allow a tab in indentation"
	}
	return fmt.Errorf("YAML line %d: %s", linesBefore+line, message)
}
