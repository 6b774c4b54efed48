package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
)

const maxListDepth = 8

var errNotObjects = errors.New("it is not a snapshot or Kubernetes objects in YAML or JSON")

// AddDocuments reads a stream of JSON values or YAML documents that does not come from a file, such as pasted text.
func (c *Collector) AddDocuments(text []byte) error { return c.addText("", text) }

// addText reads all documents in a file's text. It returns errNotObjects if there are documents but none is a
// Kubernetes object.
func (c *Collector) addText(file string, text []byte) error {
	objectsBefore := c.objects
	documents := 0
	for d, err := range split(file, text, &c.aliases) {
		if err == nil {
			err = c.addDocument(d)
		}
		documents++
		if err != nil {
			return err
		}
	}
	if documents > 0 && c.objects == objectsBefore {
		return errNotObjects
	}
	return nil
}

func (c *Collector) addDocument(d document) error {
	objectsBefore := c.objects
	err := c.addValue(d.withLineNumbers(), metav1.TypeMeta{}, 0)
	if err == nil && c.objects == objectsBefore {
		c.summary.Unrelated++
	}
	return err
}

// object is a document with a kind.
type object struct {
	document
	metav1.TypeMeta
}

// present decodes to true if a JSON field exists, whatever its value.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// addValue reads one object or a list of objects. The items of a typed list, such as a PodList, inherit their kind from
// the list.
func (c *Collector) addValue(d document, inherited metav1.TypeMeta, depth int) error {
	if d.data[0] == '[' {
		var items []json.RawMessage
		if err := json.Unmarshal(d.data, &items); err != nil {
			return err
		}
		return c.addItems(d, items, inherited, depth)
	}
	var header struct {
		metav1.TypeMeta
		Metadata present `json:"metadata"`
		Spec     present `json:"spec"`
		Items    present `json:"items"`
	}
	// A value that does not decode is treated as having no kind.
	_ = kjson.UnmarshalCaseSensitivePreserveInts(d.data, &header)
	o := object{d, metav1.TypeMeta{
		APIVersion: cmp.Or(header.APIVersion, inherited.APIVersion), Kind: cmp.Or(header.Kind, inherited.Kind),
	}}
	itemKind, isList := strings.CutSuffix(o.Kind, "List")
	switch {
	case o.Kind == "" && bool(header.Items): // This is a list whose last lines, including its kind, were cut off.
		return c.addList(o, "", depth)
	case o.Kind == "":
		return c.addKindless(d)
	case strings.HasPrefix(o.APIVersion, "cpuwhy/"):
		c.objects++
		return c.addSaved(o.TypeMeta, d.data)
	case isList && bool(header.Items):
		c.objects++
		return c.addList(o, itemKind, depth)
	case o.APIVersion == "" && !bool(header.Metadata || header.Spec):
		// A kind alone does not make an object: a chart's values file can have a "kind" setting.
		return nil
	}
	c.objects++
	return c.addObject(o)
}

func (c *Collector) addList(o object, itemKind string, depth int) error {
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(o.data, &list); err != nil && o.Kind != "" {
		return o.failure(o.Kind, rewordDecodeError(err))
	}

	return c.addItems(o.below("items"), list.Items, metav1.TypeMeta{APIVersion: o.APIVersion, Kind: itemKind}, depth)
}

func (c *Collector) addItems(list document, items []json.RawMessage, inherited metav1.TypeMeta, depth int) error {
	if depth >= maxListDepth {
		return fmt.Errorf("its lists are nested deeper than the limit of %d", maxListDepth)
	}
	for i, data := range items {
		item := list.below(strconv.Itoa(i))
		item.data = data
		if err := c.addValue(item, inherited, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// addKindless handles a document without a kind. Like kubectl, it returns an error if the document otherwise looks like
// a manifest. A stray spec that may create pods is reported as a gap, and anything else is ignored.
func (c *Collector) addKindless(d document) error {
	var fields struct {
		APIVersion, Metadata present
		Spec                 json.RawMessage
	}
	// This decoder ignores case, so it also notices a manifest whose keys are capitalized, such as "Kind:".
	_ = json.Unmarshal(d.data, &fields)
	switch {
	case bool(fields.APIVersion) && (bool(fields.Metadata) || fields.Spec != nil):
		return d.failure("an object", errors.New(`it has no "kind"`))
	case mayCreatePods(fields.Spec):
		c.objects++
		c.addNotChecked("a spec", d.Place, "it has no apiVersion and no kind",
			`If it is part of the object before it, remove the "---" between them.`)
	}
	return nil
}

// failure adds the object's name to an error, and also the line if the document comes from a file.
func (d document) failure(name string, err error) error {
	if d.File == "" {
		return fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Errorf("line %d: %s: %w", d.Line, name, err)
}
