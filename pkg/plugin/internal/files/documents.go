package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const maxListDepth = 8

var errNotObjects = errors.New("it is not a snapshot or Kubernetes objects in YAML or JSON")

// AddDocuments reads a stream of JSON values or of YAML documents.
func (c *Collector) AddDocuments(text []byte) error {
	documents, err := splitDocuments(unfenced(text))
	if err != nil {
		return err
	}
	for i, document := range documents {
		if err := c.addDocument(document, metav1.TypeMeta{}, 0); err != nil {
			if len(documents) > 1 {
				return fmt.Errorf("document %d: %w", i+1, err)
			}
			return err
		}
	}
	return nil
}

// unfenced takes off the Markdown fence that comes along when a block is copied from a chat.
func unfenced(text []byte) []byte {
	inside, fenced := bytes.CutPrefix(bytes.TrimSpace(text), []byte("```"))
	if !fenced {
		return text
	}
	_, inside, _ = bytes.Cut(inside, []byte("\n"))
	return bytes.TrimSuffix(inside, []byte("```"))
}

// splitDocuments returns each document as JSON.
func splitDocuments(text []byte) ([]json.RawMessage, error) {
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) == 0 || trimmed[0] != '{' && trimmed[0] != '[' {
		return splitYAML(text)
	}
	if json.Valid(trimmed) {
		return []json.RawMessage{trimmed}, nil
	}
	documents, err := splitJSON(text)
	if err != nil && !bytes.HasPrefix(bytes.TrimSpace(trimmed[1:]), []byte(`"`)) {
		return splitYAML(text) // YAML's flow style also opens with a brace
	}
	return documents, err
}

func splitJSON(text []byte) ([]json.RawMessage, error) {
	var documents []json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		var document json.RawMessage
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("the JSON is cut off")
		case err != nil:
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				before := text[:min(syntax.Offset, int64(len(text)))]
				return nil, fmt.Errorf("JSON line %d: %w", 1+bytes.Count(before, []byte("\n")), err)
			}
			return nil, err
		}
		documents = append(documents, document)
	}
}

// addDocument reads one object, or a list of them. The items of a typed list take their kind from it.
func (c *Collector) addDocument(document json.RawMessage, inherited metav1.TypeMeta, depth int) error {
	if depth > maxListDepth {
		return fmt.Errorf("it has lists within lists, more than the limit of %d deep", maxListDepth)
	}
	var header metav1.TypeMeta
	var list struct{ Items []json.RawMessage }
	if document[0] == '[' {
		if err := json.Unmarshal(document, &list.Items); err != nil {
			return err
		}
	} else {
		if json.Unmarshal(document, &header) != nil {
			return errNotObjects
		}
		header.APIVersion = cmp.Or(header.APIVersion, inherited.APIVersion)
		header.Kind = cmp.Or(header.Kind, inherited.Kind)
		itemKind, isList := strings.CutSuffix(header.Kind, "List")
		switch {
		case header.Kind == "":
			return fmt.Errorf("%w: it has no kind", errNotObjects)
		case strings.HasPrefix(header.APIVersion, "cpuwhy/"):
			return c.addSaved(header, document)
		case !isList:
			return c.addObject(header, document)
		}
		if err := json.Unmarshal(document, &list); err != nil {
			return fmt.Errorf("%s: %w", header.Kind, plainly(err))
		}
		header.Kind = itemKind
	}
	for _, item := range list.Items {
		if err := c.addDocument(item, header, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *Collector) addSaved(header metav1.TypeMeta, document json.RawMessage) error {
	switch {
	case header.Kind != snapshot.Kind:
		return fmt.Errorf("it is a %s, which is output; -f reads the file that --save writes", header.Kind)
	case header.APIVersion != snapshot.APIVersion:
		return fmt.Errorf("it is a snapshot of format %s and this release reads %s; upgrade the plugin",
			header.APIVersion, snapshot.APIVersion)
	case c.saved != nil:
		return errors.New("it is a second snapshot; give one at a time")
	}
	c.saved = &snapshot.Snapshot{}
	if err := json.Unmarshal(document, c.saved); err != nil {
		return plainly(err)
	}
	if err := c.saved.Validate(); err != nil {
		return err
	}
	for i := 1; i < len(c.saved.Pods); i++ {
		c.saved.Pods[i].ShareWith(c.saved.Pods[i-1])
	}
	return nil
}

// plainly rewords a decoding error without Go's type names.
func plainly(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a %s", mismatch.Field, strings.Replace(mismatch.Value, "object", "map", 1))
	}
	if parse, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("the time %q is not in the API's form, like 2026-03-01T12:00:00Z", parse.Value)
	}
	if strings.Contains(err.Error(), "quantit") {
		return errors.New("a quantity is not valid; write it like 250m, 0.25 or 2")
	}
	return err
}
