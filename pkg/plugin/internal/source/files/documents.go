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

// AddDocuments reads a stream of JSON values or of YAML documents that is in no file.
func (c *Collector) AddDocuments(text []byte) error { return c.addText("", text) }

// addText returns errNotObjects if there are documents, and none is an object.
func (c *Collector) addText(file string, text []byte) error {
	objects, documents := c.objects, 0
	for d, err := range split(file, text, &c.aliases) {
		if err == nil {
			err = c.addDocument(d)
		}
		if documents++; err != nil {
			return err
		}
	}
	if documents > 0 && c.objects == objects {
		return errNotObjects
	}
	return nil
}

func (c *Collector) addDocument(d document) error {
	objects := c.objects
	err := c.addValue(d.located(), metav1.TypeMeta{}, 0)
	if err == nil && c.objects == objects {
		c.account.Unrelated++
	}
	return err
}

// object is a document with a kind.
type object struct {
	document
	metav1.TypeMeta
}

// present is whether a field is there, whatever its shape.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// addValue reads one object, or a list of them. The items of a typed list take their kind from it.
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
	_ = kjson.UnmarshalCaseSensitivePreserveInts(d.data, &header) // what has another shape has no kind
	o := object{d, metav1.TypeMeta{
		APIVersion: cmp.Or(header.APIVersion, inherited.APIVersion), Kind: cmp.Or(header.Kind, inherited.Kind),
	}}
	itemKind, isList := strings.CutSuffix(o.Kind, "List")
	switch {
	case o.Kind == "" && bool(header.Items): // a list whose last lines, with its kind, were cut off
		return c.addList(o, "", depth)
	case o.Kind == "":
		return c.addKindless(d)
	case strings.HasPrefix(o.APIVersion, "cpuwhy/"):
		c.objects++
		return c.addSaved(o.TypeMeta, d.data)
	case isList && bool(header.Items):
		c.objects++
		return c.addList(o, itemKind, depth)
	case o.APIVersion == "" && !bool(header.Metadata || header.Spec): // a chart's values may choose a kind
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
		return o.failure(o.Kind, plainly(err))
	}

	return c.addItems(o.below("items"), list.Items, metav1.TypeMeta{APIVersion: o.APIVersion, Kind: itemKind}, depth)
}

func (c *Collector) addItems(list document, items []json.RawMessage, inherited metav1.TypeMeta, depth int) error {
	if depth >= maxListDepth {
		return fmt.Errorf("it has lists within lists, more than the limit of %d deep", maxListDepth)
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

// addKindless refuses a manifest that lacks its kind, as kubectl does. Anything else is no manifest, or part of one.
func (c *Collector) addKindless(d document) error {
	var fields struct {
		APIVersion, Metadata present
		Spec                 json.RawMessage
	}
	_ = json.Unmarshal(d.data, &fields) // in any case, so that "Kind:" is noticed
	switch {
	case bool(fields.APIVersion) && (bool(fields.Metadata) || fields.Spec != nil):
		return d.failure("an object", errors.New(`it has no "kind"`))
	case mayMakePods(fields.Spec):
		c.objects++
		c.notChecked("a spec", d.Place, "it has no apiVersion and no kind",
			`If it is part of the object before it, remove the "---" between them.`)
	}
	return nil
}

// failure names the line and the object.
func (d document) failure(name string, err error) error {
	if d.File == "" {
		return fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Errorf("line %d: %s: %w", d.Line, name, err)
}
