package files

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	goyaml "go.yaml.in/yaml/v2"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const (
	// maxYAMLBytes is lower than a file's limit, because parsing YAML takes many times its size in memory.
	maxYAMLBytes = 256 << 20
	// maxAliasBytes is what aliases may add to a document. The parser bounds their number and the nesting, but
	// not their size.
	maxAliasBytes = 16 << 20
)

func splitYAML(text []byte) ([]json.RawMessage, error) {
	var documents []json.RawMessage
	// A no-break space from a web page is not white space to YAML, which would read the key after it as another key.
	text = []byte(strings.NewReplacer("\u00a0", " ", "\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(text)))
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for number := 1; ; number++ {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil {
			err = checkSize(document)
		}
		if err == nil {
			// Strict, because objects joined without "---" would otherwise silently become the last one.
			document, err = yaml.YAMLToJSONStrict(document)
		}
		if err != nil {
			return nil, yamlError(number, err)
		}
		if string(document) != "null" {
			documents = append(documents, document)
		}
	}
}

func yamlError(document int, err error) error {
	lines := strings.Split(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n"), "\n")
	message := strings.TrimSpace(lines[0])
	if strings.Contains(message, `key "apiVersion" already set`) {
		message += `; put a line of "---" between objects`
	}
	if strings.Contains(message, "cannot start any token") {
		message += "; YAML does not allow a tab in indentation"
	}
	return fmt.Errorf("YAML document %d: %s", document, message)
}

var alias = regexp.MustCompile(`[\s\[{,]\*[\w-]+[\s\]},]`)

func checkSize(document []byte) error {
	if len(document) > maxYAMLBytes {
		return fmt.Errorf("it is larger than the limit of %d MiB; JSON may be larger", maxYAMLBytes>>20)
	}
	if !bytes.Contains(document, []byte("*")) || !alias.Match(document) {
		return nil
	}
	var tree any // an alias shares its text here, and is copied only on the way to JSON
	if err := goyaml.Unmarshal(document, &tree); err != nil {
		return err
	}
	if textBytes(tree) > len(document)+maxAliasBytes {
		return fmt.Errorf("its aliases add more than the limit of %d MiB", maxAliasBytes>>20)
	}
	return nil
}

func textBytes(node any) (size int) {
	switch node := node.(type) {
	case string:
		return len(node)
	case []any:
		for _, item := range node {
			size += textBytes(item)
		}
	case map[any]any:
		for key, value := range node {
			size += textBytes(key) + textBytes(value)
		}
	}
	return size
}
