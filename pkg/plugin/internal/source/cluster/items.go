package cluster

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// unread is the protobuf fields of a message that nothing here uses, by number. A nil entry is the whole field,
// unless isNeeded finds something in it.
type unread map[protowire.Number]unread

var (
	// unreadOfContainer is from the image to the probes.
	unreadOfContainer = unread{
		2: nil, 3: nil, 4: nil, 6: nil, 7: nil, 9: nil, 10: nil, 11: nil, 12: nil, 13: nil, 15: nil, 19: nil, 22: nil,
	}
	// unreadOfStatus is the image, the mounts and the user.
	unreadOfStatus = unread{6: nil, 7: nil, 12: nil, 13: nil}

	// unreadOfPod is most of its bytes: managedFields, volumes, and what containers run.
	unreadOfPod = unread{
		1: {17: nil},
		2: {1: nil, 2: unreadOfContainer, 20: unreadOfContainer},
		3: {8: unreadOfStatus, 10: unreadOfStatus},
	}
)

// eachField calls visit with each field of a message: all of its bytes, and its content if it is a message or a string.
func eachField(message []byte, visit func(number protowire.Number, field, content []byte) error) error {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return ErrUnexpectedAnswer
		}
		var content []byte
		if kind == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(message[protowire.SizeTag(number):])
		}
		if err := visit(number, message[:length], content); err != nil {
			return err
		}
		message = message[length:]
	}
	return nil
}

const (
	// lastArgumentField is a container's env, which comes after its command and args. It spares searching the rest.
	lastArgumentField = 7
	// managedFieldsField is in an object's metadata. Each entry ends in its subresource.
	managedFieldsField = 17
)

// isNeeded reports whether a field that is mostly unread names a runtime's setting, or records a resize.
func isNeeded(number protowire.Number, content []byte) bool {
	if number > lastArgumentField {
		return number == managedFieldsField && bytes.HasSuffix(content, []byte("resize"))
	}
	return bytes.Contains(content, []byte(snapshot.GoMaxProcs)) ||
		bytes.Contains(content, []byte(snapshot.ProcessorCount))
}

// appendWithout appends a message less its unread fields, which spares decoding them.
func appendWithout(to, message []byte, skip unread) ([]byte, error) {
	err := eachField(message, func(number protowire.Number, field, content []byte) (err error) {
		switch inner, listed := skip[number]; {
		case !listed, inner == nil && isNeeded(number, content):
			to = append(to, field...)
		case inner != nil:
			to = protowire.AppendTag(to, number, protowire.BytesType)
			start := len(to)
			to, err = appendWithout(to, content, inner)
			var size [binary.MaxVarintLen64]byte
			to = slices.Insert(to, start, protowire.AppendVarint(size[:0], uint64(len(to)-start))...)
		}
		return err
	})
	return to, err
}

// page is one page of a list, with its items not yet decoded.
type page struct {
	next       string
	items      [][]byte
	isProtobuf bool
	body       *bytes.Buffer
}

func splitPage(body *bytes.Buffer, kind string) (page, error) {
	p := page{body: body}
	var header runtime.TypeMeta
	var meta metav1.ListMeta
	var err error
	if envelope, isProtobuf := bytes.CutPrefix(body.Bytes(), protobufPrefix); isProtobuf {
		// The envelope has the kind and then the list, which has its metadata and then the items.
		p.isProtobuf, err = true, eachField(envelope, func(number protowire.Number, _, content []byte) error {
			if number == 1 {
				return header.Unmarshal(content)
			} else if number != 2 {
				return nil
			}
			return eachField(content, func(number protowire.Number, _, content []byte) error {
				if number == 1 {
					return meta.Unmarshal(content)
				}
				p.items = append(p.items, content)
				return nil
			})
		})
	} else {
		var list struct {
			Kind string
			jsonList[json.RawMessage]
		}
		err = json.Unmarshal(body.Bytes(), &list)
		header.Kind, meta = list.Kind, list.Metadata
		for _, item := range list.Items {
			p.items = append(p.items, item)
		}
	}
	if p.next = meta.Continue; err != nil || header.Kind != kind {
		return p, ErrUnexpectedAnswer
	}
	return p, nil
}

// reset empties an item for the next. A pod keeps the room of its largest lists, of which no fact holds a part.
func reset[T any](item *T) {
	pod, isPod := any(item).(*corev1.Pod)
	if !isPod {
		*item = *new(T)
		return
	}
	spec, status := pod.Spec, pod.Status
	*pod = corev1.Pod{}
	pod.Spec.Containers, pod.Spec.Tolerations = emptied(spec.Containers), emptied(spec.Tolerations)
	pod.Status.Conditions, pod.Status.ContainerStatuses = emptied(status.Conditions), emptied(status.ContainerStatuses)
}

// emptied clears the elements too, because JSON is decoded over what is there.
func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// listItems is list for the kinds that come in thousands. It holds one decoded item at a time, and fetches
// the next page while it decodes this one.
func listItems[T any, Item interface {
	*T
	protobufMessage
}](ctx context.Context, c *Client, r resource, in Scope, skip unread, each func(Item)) error {
	group, ctx := errgroup.WithContext(ctx)
	pages, spare := make(chan page), make(chan *bytes.Buffer, 2)
	spare <- &bytes.Buffer{}
	spare <- &bytes.Buffer{}
	group.Go(func() error {
		defer close(pages)
		return eachPage(in, func(query url.Values) (string, error) {
			body := <-spare
			if err := c.fetchInto(ctx, body, r.path(in.Namespace), query, acceptProtobuf); err != nil {
				return "", err
			}
			p, err := splitPage(body, r.kind+"List")
			if err != nil {
				return "", err
			}
			select {
			case pages <- p:
				return p.next, nil
			case <-ctx.Done():
				return "", ctx.Err()
			}
		})
	})
	group.Go(func() (err error) {
		var pruned []byte
		item := Item(new(T))
		for p := range pages {
			for _, encoded := range p.items {
				if reset[T](item); !p.isProtobuf {
					err = quantity.Decode(encoded, item, json.Unmarshal)
				} else if pruned, err = appendWithout(pruned[:0], encoded, skip); err == nil {
					err = item.Unmarshal(pruned)
				}
				if err != nil {
					spare <- p.body
					return ErrUnexpectedAnswer
				}
				each(item)
			}
			spare <- p.body
		}
		return nil
	})
	return group.Wait()
}
